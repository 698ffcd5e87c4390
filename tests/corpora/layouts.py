"""Small corpora in the layouts that users bring."""

import numpy as np

from avalign.media.encode import write_sound, write_video


def write_mouth(video, sound, level=100, side=96, frames=20):
    """A silent video whose frame `n` has grey level `level + n`, and a steady sound beside it."""
    for path in (video, sound):
        path.parent.mkdir(parents=True, exist_ok=True)
    pictures = [np.full((side, side, 3), level + n, np.uint8) for n in range(frames)]
    write_video(video, pictures, None, fps=25, crf=0)
    write_sound(sound, np.full(640 * frames, level / 256, np.float32))


def write_auto_avsr(root, lists, *, dataset="lrs3", cut="seg16s", media=False):
    """`lists` has the clips of each subset, such as {"train": ["trainval/TALK/00001"]}."""
    (root / "labels").mkdir(parents=True, exist_ok=True)
    for subset, names in lists.items():
        rows = [f"{dataset},{dataset}_video_{cut}/{name}.mp4,20,41 7 902\n" for name in names]
        label = root / f"labels/{dataset}_{subset}_transcript_lengths_{cut}.csv"
        label.write_text("".join(rows))
        for name in names:
            text = root / f"{dataset}/{dataset}_text_{cut}/{name}.txt"
            text.parent.mkdir(parents=True, exist_ok=True)
            text.write_text(f"I SAY {name[-1]}")
            video = root / f"{dataset}/{dataset}_video_{cut}/{name}.mp4"
            if media:
                write_mouth(video, video.with_suffix(".wav"))


def write_av_hubert(root, lists, *, media=False):
    """Returns the folder of the lists."""
    folder = root / "433h_data"
    folder.mkdir(parents=True, exist_ok=True)
    for subset, names in lists.items():
        rows = [f"{n}\t{root}/video/{n}.mp4\t{root}/audio/{n}.wav\t20\t12800\n" for n in names]
        (folder / f"{subset}.tsv").write_text("".join(["/\n", *rows]))
        (folder / f"{subset}.wrd").write_text("".join(f"i say {name[-1]}\n" for name in names))
        for name in names if media else []:
            write_mouth(root / f"video/{name}.mp4", root / f"audio/{name}.wav")
    return folder
