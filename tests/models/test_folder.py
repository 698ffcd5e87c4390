import json
import shutil
import subprocess
import sys

import pytest

from avalign.errors import ModelError
from avalign.models.folder import load_model


@pytest.fixture
def run(tiny_av_run, tmp_path):
    return shutil.copytree(tiny_av_run, tmp_path / "run")


def edit_card(run, change):
    card = json.loads((run / "avalign.json").read_text())
    change(card)
    (run / "avalign.json").write_text(json.dumps(card))


def test_loading_needs_neither_hydra_nor_lightning_nor_opencv(tiny_av_run):
    script = (
        f"import sys, avalign; avalign.load({str(tiny_av_run)!r}); "
        "print(sorted({'hydra', 'omegaconf', 'lightning', 'cv2'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_a_newer_format_is_refused(run):
    edit_card(run, lambda card: card.update(format=99))
    with pytest.raises(ModelError, match="upgrade avalign"):
        load_model(run)


def test_a_folder_cannot_name_code_to_run(run):
    edit_card(run, lambda card: card["network"]["fusion"].update(name="os.system"))
    with pytest.raises(ModelError, match="is not among"):
        load_model(run)


@pytest.mark.parametrize("name", ["avalign.json", "weights.safetensors"])
def test_a_file_that_was_cut_short_is_named(run, name):
    (run / name).write_bytes((run / name).read_bytes()[:200])
    with pytest.raises(ModelError, match=f"{name}.*damaged"):
        load_model(run)


def test_a_model_of_another_normaliser_is_refused(run):
    edit_card(run, lambda card: card.update(normaliser="english-2"))
    with pytest.raises(ModelError, match=r"'english-2'.*upgrade avalign"):
        load_model(run)


def test_a_damaged_tokenizer_is_found_on_loading(run):
    edit_card(run, lambda card: card["tokenizer"]["pieces"].__setitem__(-1, "?"))
    with pytest.raises(ModelError, match="cannot be built"):
        load_model(run)
