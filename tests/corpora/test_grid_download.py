import threading
import zipfile
from collections import Counter
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from avalign.corpora.grid import read_grid
from avalign.corpora.grid_download import download_grid
from avalign.errors import CorpusError


@pytest.fixture
def archive(tmp_path):
    """A folder with GRID's two archives in small, and the loopback address that serves it."""
    folder = tmp_path / "served"
    folder.mkdir()
    with zipfile.ZipFile(folder / "s1.zip", "w") as videos:
        videos.writestr("s1/bbaf2n.mpg", "video")
    with zipfile.ZipFile(folder / "alignments.zip", "w") as alignments:
        alignments.writestr("alignments/s1/bbaf2n.align", "0 25000 bin\n")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_download_is_a_corpus_with_our_splits_and_is_fetched_once(archive, tmp_path):
    folder, url = archive
    root = download_grid(tmp_path / "grid", url)
    clips = read_grid(root, seed=0).clips
    splits = [clip.utterances[0].split for clip in clips]
    assert Counter(splits) == {"train": 1, "val": 50, "test": 100}
    served = clips[splits.index("train")]
    assert served.media.read_text() == "video"
    assert served.utterances[0].words[0].end == 1.0
    for path in [*folder.iterdir(), *root.glob("*.zip")]:
        path.unlink()
    assert download_grid(root, url) == root


def test_a_broken_download_is_an_error_and_a_rerun_completes(archive, tmp_path):
    folder, url = archive
    whole = (folder / "alignments.zip").read_bytes()
    (folder / "alignments.zip").write_bytes(whole[:40])
    with pytest.raises(CorpusError, match=r"alignments\.zip"):
        download_grid(tmp_path / "grid", url)
    (folder / "alignments.zip").write_bytes(whole)
    assert (download_grid(tmp_path / "grid", url) / "alignments/s1/bbaf2n.align").exists()
