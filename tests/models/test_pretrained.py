import json
import shutil
from dataclasses import replace

import pytest
import torch
import transformers

from avalign.data.collation import collate
from avalign.data.example import Lips
from avalign.errors import ModelError
from avalign.face.settings import CropSettings
from avalign.models.backbone import ClosedGate
from avalign.models.folder import ModelCard, load_model, save_model
from avalign.models.settings import PretrainedAudio
from avalign.models.whisper_scorer import whisper_texts
from avalign.records import Span
from avalign.text.tokenizers import Tokenizer
from avalign.training.losses import _by_ear
from avalign.workflows.backbones import pretrained_network
from tests.inference.tiny_hub_models import LETTERS, save_ctc_model
from tests.models.networks import SETTINGS, example
from tests.models.tiny_whisper import save_whisper

EXAMPLES = [example(1.0, seed=1), example(0.613, fps=30, seed=2)]
INPUTS = collate(EXAMPLES, SETTINGS.video)
OUR_TOKENS = Tokenizer.of_letters("abc")
PRE_NORM = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}

pytestmark = pytest.mark.usefixtures("without_gradients")


@pytest.fixture
def without_gradients():
    with torch.no_grad():
        yield


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    root = tmp_path_factory.mktemp("sources")
    return {"wav2vec2": save_ctc_model(root / "ctc"), "whisper": save_whisper(root / "whisper")}


def gated(family, source, **changes):
    audio = PretrainedAudio(family, str(source))
    settings = replace(SETTINGS, audio=audio, decoder=None, frame_ms=20, **changes)
    torch.manual_seed(0)
    tokenizer, network = pretrained_network(settings, OUR_TOKENS)
    return tokenizer, network.eval()


def open_gates(network):
    for gate in (module for module in network.modules() if isinstance(module, ClosedGate)):
        gate.opening.fill_(0.5)
    return network


def scores(network, inputs):
    encoding = network(inputs)
    if network.settings.audio.family == "wav2vec2":
        return network.ctc_log_probs(encoding)
    tokens = torch.tensor([network.whisper_tokens.labels("bin blue", None)] * len(inputs.sound))
    return network.write(tokens, network.remember(encoding))[0]


def assert_equals_transformers_ctc(source, atol):
    tokenizer, network = gated("wav2vec2", source)
    theirs = transformers.AutoModelForCTC.from_pretrained(source).double()
    processor = transformers.Wav2Vec2Processor.from_pretrained(source)
    pieces = ["<pad>", "|", *(piece.upper() for piece in tokenizer.pieces[2:])]
    rows = processor.tokenizer.convert_tokens_to_ids(pieces)
    for each, ours in zip(EXAMPLES, scores(network, INPUTS), strict=True):
        values = processor(each.sound, sampling_rate=16_000, return_tensors="pt").input_values
        expected = theirs(values.double()).logits[0][:, rows].softmax(-1).float()
        torch.testing.assert_close(ours[: len(expected)].exp(), expected, atol=atol, rtol=0)


def assert_equals_transformers_whisper(source):
    _, network = gated("whisper", source)
    theirs = transformers.WhisperForConditionalGeneration.from_pretrained(source)
    features = transformers.AutoFeatureExtractor.from_pretrained(source)
    heard = features([e.sound for e in EXAMPLES], sampling_rate=16_000, return_tensors="pt")
    tokens = torch.tensor([network.whisper_tokens.labels("bin blue", None)] * 2)
    expected = theirs(heard.input_features, decoder_input_ids=tokens).logits
    torch.testing.assert_close(scores(network, INPUTS), expected, atol=1e-4, rtol=1e-5)
    return network, theirs, heard.input_features


@pytest.mark.parametrize(
    "options",
    [{}, PRE_NORM, {"kind": "hubert"}, {"kind": "unispeech-sat"}, {"tokens": LETTERS[::-1]}],
    ids=["base", "large", "hubert", "unispeech", "blank last"],
)
def test_an_untrained_gated_wav2vec2_is_its_pretrained_model(tmp_path, options):
    assert_equals_transformers_ctc(save_ctc_model(tmp_path, **options), atol=1e-5)


def test_an_untrained_gated_whisper_is_its_pretrained_model_and_writes_its_text(sources):
    network, theirs, features = assert_equals_transformers_whisper(sources["whisper"])
    marks = network.whisper_tokens
    written = [*marks.prompt, marks.no_timestamps]
    for _ in range(50 // 4 + 8):
        logits = theirs(features[:1], decoder_input_ids=torch.tensor([written])).logits[0, -1]
        logits[[3, 4]] = -torch.inf
        written.append(int(logits[: marks.end].argmax()))
    assert whisper_texts(network, network(INPUTS), beam=1)[0] == marks.decode(written)


def test_the_published_models_are_unchanged_too(real_data):
    assert_equals_transformers_ctc("facebook/wav2vec2-base-960h", atol=1e-4)
    network, *_ = assert_equals_transformers_whisper("openai/whisper-tiny")
    tokenizer = transformers.AutoTokenizer.from_pretrained("openai/whisper-tiny")
    labels = network.whisper_tokens.labels("bin blue", Span(0.5, 1.24))
    assert tokenizer.decode(labels, decode_with_timestamps=True) == (
        "<|startoftranscript|><|en|><|transcribe|><|0.50|> bin blue<|1.24|><|endoftext|>"
    )


@pytest.mark.parametrize("family", ["wav2vec2", "whisper"])
def test_open_gates_let_in_an_utterances_own_video_and_nothing_else(sources, family):
    closed = scores(gated(family, sources[family])[1], INPUTS)
    network = open_gates(gated(family, sources[family])[1])
    faceless = replace(EXAMPLES[0], lips=Lips.absent())
    mixed = scores(network, collate([faceless, EXAMPLES[1]], SETTINGS.video))
    alone = scores(network, collate(EXAMPLES[1:], SETTINGS.video))[0]
    torch.testing.assert_close(mixed[0], closed[0])
    torch.testing.assert_close(mixed[1, : len(alone)], alone, atol=1e-4, rtol=0)
    assert not torch.allclose(mixed[1], closed[1], atol=1e-2)


def test_a_beam_gives_whisper_the_same_texts_in_a_batch_as_alone(sources):
    network = open_gates(gated("whisper", sources["whisper"])[1])
    alone = [whisper_texts(network, network(collate([e], SETTINGS.video)), 3) for e in EXAMPLES]
    assert whisper_texts(network, network(INPUTS), 3) == [text for [text] in alone]


@pytest.mark.parametrize("family", ["wav2vec2", "whisper"])
def test_a_saved_model_needs_no_source_and_ignores_code_that_it_names(sources, family, tmp_path):
    source = shutil.copytree(sources[family], tmp_path / "source")
    tokenizer, network = gated(family, source)
    card = ModelCard(network.settings, tokenizer, CropSettings(), "english-1", True, 3.0)
    save_model(tmp_path / "run", card, open_gates(network))
    expected = scores(network, INPUTS)
    shutil.rmtree(source)
    backbone = json.loads((tmp_path / "run/backbone.json").read_text())
    backbone["config"] |= {
        "attn_implementation": "someone/kernel",
        "auto_map": {"AutoModel": "x.Y"},
    }
    (tmp_path / "run/backbone.json").write_text(json.dumps(backbone))
    torch.testing.assert_close(scores(load_model(tmp_path / "run")[1], INPUTS), expected)


def test_an_encoder_without_a_head_learns_our_tokens(sources, tmp_path):
    shutil.copytree(sources["wav2vec2"], tmp_path, dirs_exist_ok=True)
    transformers.AutoModel.from_pretrained(sources["wav2vec2"]).save_pretrained(tmp_path)
    tokenizer, network = gated("wav2vec2", tmp_path)
    assert tokenizer == OUR_TOKENS
    assert scores(network, INPUTS).shape == (2, 50, len(OUR_TOKENS))


def test_a_model_of_the_other_family_is_refused(sources):
    with pytest.raises(ModelError, match="is a whisper model; expected wav2vec2"):
        gated("wav2vec2", sources["whisper"])


@pytest.mark.parametrize("video", [SETTINGS.video, None], ids=["with lips", "without"])
def test_wav2vec2_has_a_loss_by_ear_only_beside_lips(sources, video):
    _, network = gated("wav2vec2", sources["wav2vec2"], video=video)
    encoding = network(collate(EXAMPLES, video))
    assert (_by_ear(network, encoding) is None) == (video is None)
