import io
import sys

import pytest

from avalign.cli.main import main
from tests.correction.fakes import Swapper


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_text_file_gives_the_same_utf8_lines(tmp_path, monkeypatch, ending, encoding):
    swapper = Swapper({"the the": "the"})
    monkeypatch.setattr("avalign.inference.correctors.load_corrector", lambda *_, **__: swapper)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed := io.BytesIO(), "ascii"))
    path = tmp_path / "raw.txt"
    path.write_bytes(ending.join(["at the the café", "", "the", "the end"]).encode(encoding))
    assert main(["correct", "--model", "any", str(path)]) == 0
    assert printed.getvalue().decode() == "at the café\n\nthe\nthe end\n"
