"""The whole of `avalign prepare`, beside MediaPipe on every full frame in as many processes.

The 1080p video is a GRID clip, enlarged, with a camera's grain and a streaming service's bit rate.
"""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from avalign.face.finders import face_model
from avalign.media.audio import read_audio
from avalign.media.video import read_frames
from avalign.timeline import SAMPLE_RATE
from avalign.workflows.processes import usable_cores
from tools.benchmark.costs import AVALIGN, HERE, Row, Setting, whole_process

PEER = "MediaPipe's video mode"
CLIPS, HD_S = 100, 60
FPS, CLIP_S = 25, 3
HD_BIT_RATE = 5_000_000


def compare(setting: Setting) -> Iterator[Row]:
    videos = sorted(setting.data.glob("grid/s*/*.mp[4g]"))
    videos = videos[:: max(len(videos) // CLIPS, 1)][:CLIPS]
    grid, hd = setting.scratch / "grid", setting.scratch / "hd"
    for video in videos:
        (grid / video.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(video, grid / video.parent.name)
    yield _both_sides(f"Preparing {len(videos)} GRID clips", "grid", grid, setting.peer_python)
    hd.mkdir()
    (hd / "talk.txt").write_text("a talk")
    _write_hd(videos[0], hd / "talk.mkv")
    yield _both_sides(f"Preparing {HD_S} s of 1080p", "folder", hd, setting.peer_python)


def _both_sides(job: str, corpus: str, root: Path, peer_python: Path) -> Row:
    store, crops, jobs = root.with_suffix(".store"), root.with_suffix(".crops"), usable_cores()
    crops.mkdir()
    options = f"corpus={corpus}", f"corpus.root={root}", f"store={store}", f"jobs={jobs}"
    ours = whole_process(*AVALIGN, "prepare", *options)
    script, videos = HERE / "preparing_peer.py", root.rglob("*.m??")
    peer = whole_process(peer_python, script, face_model(), crops, jobs, *videos)
    coverage = json.loads((store / "report.json").read_text())["face_coverage"]
    if abs(coverage - float(peer.printed)) > 0.01:
        sys.exit(f"{job}: a face in {coverage:.1%} of frames, against {float(peer.printed):.1%}")
    return Row(job, PEER, ours, peer)


def _write_hd(clip: Path, path: Path) -> None:
    """One clip over and over. It is encoded once, which takes a twentieth of the time."""
    with av.open(path, "w") as container:
        options = {"preset": "veryfast"}
        video = container.add_stream("libx264", FPS, options, width=1920, height=1080)
        video.bit_rate = HD_BIT_RATE
        audio = container.add_stream("pcm_f32le", SAMPLE_RATE, layout="mono")
        packets = [p for frame in (*_enlarged(clip), None) for p in video.encode(frame)]
        heard = np.resize(read_audio(clip)[:], (1, CLIP_S * SAMPLE_RATE))
        for start_s in range(0, HD_S, CLIP_S):
            for packet in packets:
                again = av.Packet(bytes(packet))
                again.stream, again.time_base = video, packet.time_base
                again.pts, again.dts = packet.pts + start_s * FPS, packet.dts + start_s * FPS
                again.is_keyframe = packet.is_keyframe
                container.mux(again)
            sound = av.AudioFrame.from_ndarray(heard, "flt", "mono")
            sound.sample_rate, sound.pts = SAMPLE_RATE, start_s * SAMPLE_RATE
            container.mux(audio.encode(sound))


def _enlarged(clip: Path) -> list[av.VideoFrame]:
    import cv2

    grain = np.random.default_rng(0).integers(12, size=(1080 + CLIP_S * FPS, 1920, 3), dtype="u1")
    frames = []
    for frame in read_frames(clip):
        wide = np.pad(frame.rgb(), ((0, 0), (76, 76), (0, 0)), "edge")
        picture = cv2.add(cv2.resize(wide, (1920, 1080)), grain[frame.index :][:1080])
        frames.append(av.VideoFrame.from_ndarray(picture, "rgb24").reformat(format="yuv420p"))
    return frames
