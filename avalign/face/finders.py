"""Getting a face finder: its libraries, and its model, which is downloaded once."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from avalign.errors import ModelError, is_full_disk
from avalign.face.cascade import Cascade
from avalign.face.landmarker import Landmarker
from avalign.face.settings import CropSettings, Detector
from avalign.face.sighting import Finder

MODEL_URL = (
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/"
    "face_landmarker.task"
)
MODEL_SHA256 = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff"
_BY_HAND = f"save {MODEL_URL} and set AVALIGN_FACE_MODEL to its path"
_WITHOUT_MEDIAPIPE = "a corpus can be prepared without it, with face=opencv"


def ensure_available(settings: CropSettings) -> None:
    """Raise now the `ModelError` that cropping with `settings` would raise for every clip."""
    if settings.detector == "features":
        raise ModelError(
            "it learnt from visual features that were computed elsewhere, and cannot make them "
            "from a video"
        )
    _import_opencv()
    if settings.detector == "mediapipe":
        # The import is wasted where only workers track faces.
        if not find_spec("mediapipe"):
            _import_mediapipe()
        face_model()


def open_finder(detector: Detector) -> Finder:
    _import_opencv()
    if detector == "opencv":
        return Cascade()
    _import_mediapipe()
    return _landmarker(face_model(), os.getpid())


@cache
def _landmarker(model: Path, process: int) -> Landmarker:
    """One for each process: it takes as long to start as a short clip takes to track."""
    return Landmarker(model)


def face_model(*, download: bool = True) -> Path:
    """The file that AVALIGN_FACE_MODEL names, or else the one in the user's cache."""
    import pooch

    if named := os.environ.get("AVALIGN_FACE_MODEL"):
        path = Path(named).expanduser()
        if not path.is_file() or pooch.file_hash(str(path)) != MODEL_SHA256:
            found = "not the expected face model" if path.is_file() else "no such file"
            raise ModelError(
                f"{path} (AVALIGN_FACE_MODEL): {found}; unset the variable, or save {MODEL_URL} "
                f"there; {_WITHOUT_MEDIAPIPE}"
            )
        return path
    path = pooch.os_cache("avalign") / "face_landmarker.task"
    if not download and not path.is_file():
        raise ModelError(f"the face model has not been downloaded; {_BY_HAND}")
    try:
        return Path(pooch.retrieve(MODEL_URL, MODEL_SHA256, path.name, path.parent))
    except (OSError, ValueError) as error:
        if is_full_disk(error):
            raise
        fault = "its checksum is wrong" if type(error) is ValueError else type(error).__name__
        raise ModelError(
            f"the face model could not be downloaded ({fault}); {_BY_HAND}; {_WITHOUT_MEDIAPIPE}"
        ) from error


def _import_opencv() -> None:
    try:
        import_module("cv2")
    except ImportError as error:
        raise ModelError(
            f"OpenCV cannot be loaded ({error}); on Debian or Ubuntu, "
            "run `apt-get install libgl1 libglib2.0-0`"
        ) from error


def _import_mediapipe() -> None:
    try:
        with _pyplot_put_off():
            import_module("mediapipe")
    except (ImportError, OSError) as error:
        raise ModelError(
            f"MediaPipe cannot be loaded ({error}); it runs on x86-64 Linux, Arm macOS and "
            f"Windows; {_WITHOUT_MEDIAPIPE}"
        ) from error


@contextmanager
def _pyplot_put_off() -> Iterator[None]:
    """Most of MediaPipe's import is pyplot, for one drawing function. It gets it on first use."""
    if "matplotlib" in sys.modules:
        yield
        return
    package, pyplot = ModuleType("matplotlib"), _Later("matplotlib.pyplot")
    vars(package)["pyplot"] = pyplot
    sys.modules.update({package.__name__: package, pyplot.__name__: pyplot})
    try:
        yield
    finally:
        del sys.modules[package.__name__], sys.modules[pyplot.__name__]


class _Later(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(import_module(self.__name__), name)
