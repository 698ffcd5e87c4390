"""A download that breaks off is never taken for a whole one."""

import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from avalign.corpora.grid_download import download_grid
from avalign.errors import AvalignError
from avalign.face import finders
from tests.faults.disk import contents, filling_up, restore, states_of

with zipfile.ZipFile(_archive := io.BytesIO(), "w") as members:
    members.writestr("s1/bbaf2n.mpg", "video" * 20)
ARCHIVE = _archive.getvalue()


class Flaky(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", str(len(ARCHIVE)))
        self.end_headers()
        self.wfile.write(ARCHIVE[:100] if self.server.hangs_up else ARCHIVE)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Flaky) as server:
        server.hangs_up = False
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(params=["grid", "face model"])
def download(request, server, tmp_path, monkeypatch):
    url = f"http://127.0.0.1:{server.server_port}"
    if request.param == "grid":
        return lambda: download_grid(tmp_path, url)
    monkeypatch.setattr(finders, "MODEL_URL", f"{url}/model")
    monkeypatch.setattr(finders, "MODEL_SHA256", hashlib.sha256(ARCHIVE).hexdigest())
    monkeypatch.setattr("pooch.os_cache", lambda _: tmp_path)
    monkeypatch.delenv("AVALIGN_FACE_MODEL", raising=False)
    return finders.face_model


def test_a_lost_connection_leaves_nothing_and_a_rerun_completes(download, server, tmp_path):
    server.hangs_up = True
    with pytest.raises(AvalignError, match=r"could not (fetch|be downloaded)"):
        download()
    assert contents(tmp_path) == {}
    server.hangs_up = False
    download()
    assert ARCHIVE in contents(tmp_path).values()


@pytest.mark.parametrize("download", ["grid"], indirect=True)
def test_a_rerun_completes_after_a_kill_at_any_point(download, tmp_path):
    states = states_of(tmp_path, download)
    unbroken = contents(tmp_path)
    assert states
    for state in states:
        restore(tmp_path, state)
        download()
        assert contents(tmp_path) == unbroken, list(state)


def test_a_full_disk_is_not_blamed_on_the_network(download, tmp_path):
    with filling_up(tmp_path, lambda _: True), pytest.raises(OSError, match="No space left"):
        download()
