"""Mouth crops from MediaPipe on every full frame. Needs only mediapipe==0.10.32 and av.

    python preparing_peer.py FACE_MODEL OUT PROCESSES VIDEO...

It is given every advantage: the video mode, which is the faster; one landmarker for each process;
decoding on threads for HD, as avalign has; and no sound, smoothing or search for small faces.
"""

import math
import sys
from functools import cache, partial
from itertools import count
from multiprocessing import Pool
from pathlib import Path

import av
import cv2
import mediapipe as mp
import numpy as np

CROP_PIXELS = 96
EYES, INNER_LIPS = (33, 263), (13, 14)
CLOCK_MS = count(0, 40)


@cache
def landmarker(model: str) -> object:
    vision = mp.tasks.vision
    options = vision.FaceLandmarkerOptions(
        mp.tasks.BaseOptions(model_asset_path=model),
        running_mode=vision.RunningMode.VIDEO,
        output_face_blendshapes=True,
    )
    return vision.FaceLandmarker.create_from_options(options)


def mouth(model: str, picture: np.ndarray) -> tuple[np.ndarray, tuple[float, float]] | None:
    """The crop, with the gap between the lips and the jaw's drop."""
    image = mp.Image(mp.ImageFormat.SRGB, picture)
    result = landmarker(model).detect_for_video(image, next(CLOCK_MS))
    if not result.face_landmarks:
        return None
    mesh, (height, width) = result.face_landmarks[0], picture.shape[:2]
    right, left, upper, lower = ((mesh[n].x * width, mesh[n].y * height) for n in EYES + INNER_LIPS)
    eye_width = math.dist(right, left)
    cut = cv2.getRectSubPix(picture, (round(1.35 * eye_width),) * 2, upper)
    grey = cv2.cvtColor(cut, cv2.COLOR_RGB2GRAY)
    jaw = next(shape for shape in result.face_blendshapes[0] if shape.category_name == "jawOpen")
    crop = cv2.resize(grey, (CROP_PIXELS, CROP_PIXELS), interpolation=cv2.INTER_AREA)
    return crop, (math.dist(upper, lower) / eye_width, jaw.score)


def prepare(model: str, out: Path, number: int, video: str) -> tuple[int, int]:
    """The number of frames with a face, and of all frames."""
    with av.open(video) as container:
        stream = container.streams.video[0]
        if stream.height >= 720:
            stream.thread_type = "AUTO"
        pictures = (frame.to_ndarray(format="rgb24") for frame in container.decode(stream))
        mouths = [mouth(model, np.ascontiguousarray(picture)) for picture in pictures]
    found = list(filter(None, mouths))
    np.savez(out / f"{number}.npz", *zip(*found, strict=True))
    return len(found), len(mouths)


def main() -> None:
    model, out, processes, *videos = sys.argv[1:]
    with Pool(min(int(processes), len(videos))) as pool:
        counts = pool.starmap(partial(prepare, model, Path(out)), enumerate(videos), chunksize=1)
    found, frames = np.sum(counts, axis=0)
    print(found / frames)


if __name__ == "__main__":
    main()
