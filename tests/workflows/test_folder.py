import csv

from avalign.workflows.folder import run_folder
from avalign.workflows.folder_sources import find_sources
from avalign.workflows.folder_summary import Summary


def measure(source):
    return {"share": 1 / source.media.stat().st_size}


def test_processes_go_on_past_an_unexpected_fault(tmp_path):
    for name, size in [("a.wav", 2), ("b.wav", 0), ("c.wav", 4), ("._c.wav", 1)]:
        (tmp_path / name).write_bytes(bytes(size))
    out = tmp_path / "out"
    sources = find_sources(tmp_path, out)

    status = run_folder(measure, sources, Summary(out, ["share", "reason"]), jobs=2)

    rows = list(csv.reader((out / "summary.csv").read_text().splitlines()))
    assert status == 3
    assert [row[:3] for row in rows[1:]] == [
        ["a.wav", "done", "0.5"],
        ["b.wav", "failed", ""],
        ["c.wav", "done", "0.25"],
    ]
    assert "ZeroDivisionError" in rows[2][3]


def test_the_plainest_transcript_is_chosen_and_outputs_are_not_sources(tmp_path):
    (tmp_path / "out").mkdir()
    for name in ["a.mp4", "a.json", "a.srt", "a.txt", "b.mp3", "b.TextGrid", "out/c.wav"]:
        (tmp_path / name).touch()

    sources = find_sources(tmp_path, tmp_path / "out")

    assert [(s.name, s.text.name) for s in sources] == [("a", "a.txt"), ("b", "b.TextGrid")]


def test_linked_folders_are_entered_once_and_other_names_of_known_formats_count(tmp_path):
    for name in ["in/book.m4b", "in/camera.MTS", "in/.old/a.wav", "disk/b.wav", "disk/b.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "in/linked").symlink_to(tmp_path / "disk")
    (tmp_path / "disk/back").symlink_to(tmp_path / "in")

    sources = find_sources(tmp_path / "in", tmp_path / "out")

    assert [source.file for source in sources] == ["book.m4b", "camera.MTS", "linked/b.wav"]
    assert sources[-1].text == tmp_path / "in/linked/b.txt"
