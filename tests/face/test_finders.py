import hashlib
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from avalign.errors import ModelError
from avalign.face import finders
from avalign.face.geometry import Square
from avalign.face.settings import CropSettings

MODEL = b"weights"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file that a loopback server gives as the face model."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(finders, "MODEL_URL", f"http://127.0.0.1:{server.server_port}/model")
        monkeypatch.setattr(finders, "MODEL_SHA256", hashlib.sha256(MODEL).hexdigest())
        monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("AVALIGN_FACE_MODEL", raising=False)
        yield tmp_path / "model"
        server.shutdown()


def test_the_model_is_downloaded_once_and_only_if_allowed(served):
    served.write_bytes(MODEL)
    with pytest.raises(ModelError, match="has not been downloaded"):
        finders.face_model(download=False)
    assert finders.face_model().read_bytes() == MODEL
    served.unlink()
    assert finders.face_model().read_bytes() == MODEL


def test_a_download_with_the_wrong_checksum_is_not_kept(served, tmp_path):
    served.write_bytes(b"a login page")
    with pytest.raises(ModelError, match="checksum is wrong"):
        finders.face_model()
    assert list((tmp_path / "cache").iterdir()) == []


def test_a_failed_download_names_the_remedies(served):
    with pytest.raises(ModelError, match=r"AVALIGN_FACE_MODEL.*face=opencv"):
        finders.face_model()


def test_a_named_model_is_checked_and_never_replaced(served, tmp_path, monkeypatch):
    served.write_bytes(MODEL)
    monkeypatch.setenv("AVALIGN_FACE_MODEL", str(named := tmp_path / "mine.task"))
    with pytest.raises(ModelError, match="no such file"):
        finders.face_model()
    named.write_bytes(b"something else")
    with pytest.raises(ModelError, match="not the expected face model"):
        finders.face_model()
    named.write_bytes(MODEL)
    assert finders.face_model() == named


@pytest.mark.parametrize(("library", "remedy"), [("cv2", "libgl1"), ("mediapipe", "face=opencv")])
def test_a_library_that_cannot_be_loaded_names_the_remedy(served, monkeypatch, library, remedy):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ModelError, match=remedy):
        finders.ensure_available(CropSettings())


def test_the_cascade_needs_neither_mediapipe_nor_its_model(served, monkeypatch):
    monkeypatch.setitem(sys.modules, "mediapipe", None)
    finders.ensure_available(CropSettings("opencv"))
    finder = finders.open_finder("opencv")
    assert finder.find(np.zeros((50, 50, 3), np.uint8), Square(25, 25, 50)) is None


def test_mediapipe_gets_pyplot_only_when_it_draws_and_ends_in_silence(face_model):
    code = """if True:
        import sys
        from avalign.face.finders import open_finder
        open_finder("mediapipe")
        assert "matplotlib" not in sys.modules
        from mediapipe.tasks.python.vision.drawing_utils import plt
        assert plt.figure is sys.modules["matplotlib.pyplot"].figure
    """
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
