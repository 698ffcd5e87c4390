"""A damaged store or model gets our own error, and a stranger's model runs no code."""

import json
import pickle
import shutil
from copy import deepcopy
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
import torch

import avalign
from avalign.cli.main import main
from avalign.data.store import Store
from avalign.errors import ModelError, StoreError
from avalign.workflows.ablate import _training_config
from tests.inference.tiny_hub_models import save_ctc_model

FORMATS = Path(__file__).parents[1] / "formats"


def with_one_wrong_value(document, place=()):
    """The document again and again, each time with a value of the right type but no sense."""
    value = reduce(getitem, place, document)
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value))[:1]:
            yield from with_one_wrong_value(document, (*place, key))
        return
    for wrong in {int: [0, -3, 7], float: [-1.0], str: ["{"]}.get(type(value), []):
        changed = deepcopy(document)
        reduce(getitem, place[:-1], changed)[place[-1]] = wrong
        yield f"{place}={wrong}", json.dumps(changed) + "\n"


def escapes(path, use, expected):
    """The wrong values in the JSON file `path` for which `use` raises another error."""
    found, refused = [], 0
    for change, text in with_one_wrong_value(json.loads(path.read_text())):
        path.write_text(text)
        try:
            use(path.parent)
        except expected as error:
            refused += 1
            assert str(path.parent) in str(error), change
        except Exception as error:
            found.append(f"{change}: {error!r}"[:150])
    assert refused
    return "\n".join(found)


def read_all(folder):
    store = Store(folder)
    return [store.example(entry) for entry in store.entries]


@pytest.fixture
def store(tmp_path):
    return shutil.copytree(FORMATS / "store_1", tmp_path / "store")


@pytest.mark.parametrize("name", ["store.json", "index.jsonl"])
def test_a_store_with_a_wrong_value(store, name):
    assert not escapes(store / name, read_all, StoreError)


@pytest.mark.filterwarnings("ignore:Initializing zero-element")
def test_a_model_with_a_wrong_value(tmp_path):
    model = shutil.copytree(FORMATS / "model_1", tmp_path / "model")
    assert not escapes(model / "avalign.json", avalign.load, ModelError)


@pytest.mark.parametrize("name", sorted(path.name for path in FORMATS.glob("store_1/*")))
def test_a_store_that_was_not_copied_whole_names_the_file(store, name):
    whole = (store / name).read_bytes()
    (store / name).write_bytes(whole[: len(whole) // 2])
    with pytest.raises(StoreError, match=name):
        read_all(store)
    (store / name).unlink()
    with pytest.raises(StoreError, match=name):
        read_all(store)


class Marker:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def marker(tmp_path):
    marker = Marker(tmp_path / "ran")
    pickle.loads(pickle.dumps(marker))
    marker.path.unlink()
    yield marker
    assert not marker.path.exists()


def test_pickled_weights_run_no_code(marker, tmp_path):
    folder = save_ctc_model(tmp_path / "model")
    (folder / "model.safetensors").unlink()
    torch.save({"lm_head.weight": marker}, folder / "pytorch_model.bin")
    with pytest.raises(ModelError):
        avalign.load(folder)


def test_a_tokenizer_or_feature_extractor_cannot_bring_its_own_code(marker, tmp_path):
    folder = save_ctc_model(tmp_path / "model")
    (folder / "own.py").write_text(f"open({str(marker.path)!r}, 'w').close()")
    own = {
        "tokenizer_config.json": {"AutoTokenizer": ["own.Own", None]},
        "preprocessor_config.json": {"AutoFeatureExtractor": "own.Own"},
        "config.json": {"AutoModelForCTC": "own.Own"},
    }
    for name, classes in own.items():
        settings = json.loads((folder / name).read_text())
        settings |= {"auto_map": classes, "trust_remote_code": True}
        (folder / name).write_text(json.dumps(settings))
    assert avalign.load(folder).vocabulary.spell("a") == [4]


def test_a_run_that_is_resumed_or_ablated_runs_no_code(
    marker, tiny_audio_run, synthetic_store, tmp_path, capsys
):
    run = shutil.copytree(tiny_audio_run, tmp_path / "run")
    (run / "training.json").unlink()
    torch.save({"callbacks": marker}, run / "last.ckpt")
    train = ["train", "experiment=tiny", "model.video=null", f"store={synthetic_store}"]
    assert main([*train, f"out={run}"]) == 1
    assert "last.ckpt: damaged" in capsys.readouterr().err

    (run / "config.yaml").write_text(f"!!python/object/apply:builtins.open [{marker.path}, w]")
    assert main([*train, f"out={run}"]) == 1
    assert _training_config(str(run)) == {}
