"""Looking inside a network, and cutting the clips that the report plays."""

import json
import tempfile
from contextlib import suppress
from dataclasses import asdict
from itertools import chain, zip_longest
from pathlib import Path

import jiwer
import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import TypeAdapter

from avalign.data.conditions import Condition, Sound
from avalign.data.fingerprints import fingerprint
from avalign.data.stimuli import Stimuli
from avalign.data.store import Entry
from avalign.files import write_text
from avalign.inference.trained import TrainedRecogniser
from avalign.media.encode import write_sound, write_video
from avalign.reports.exhibits import (
    ACTION_UNITS,
    ActionUnitFit,
    AttentionMap,
    Inspection,
    PlayableClip,
)
from avalign.scoring.study import Study
from avalign.workflows.ablation_exchange import constant_rate
from avalign.workflows.hypotheses import hear, see

_MOST_INSPECTED = 100
_PLAYBACK_PEAK = 0.7


def inspect(
    model: TrainedRecogniser, stimuli: Stimuli, noisy: Sound, cache: Path
) -> Inspection | None:
    """None if no utterance shows a face. The one that is drawn is of middling length."""
    entries = [e for e in stimuli.prepared if stimuli.store.lips(e).found.sum() > 1]
    if not (entries := entries[:_MOST_INSPECTED]):
        return None
    shown = sorted(entries, key=lambda entry: entry.samples)[len(entries) // 2]
    draws = list(dict.fromkeys([Condition(Sound()), Condition(noisy), Condition(noisy, "frozen")]))
    inputs = [(stimuli.contents[e.id], stimuli.store.lips(e).action_units) for e in entries]
    key = fingerprint(*chain(*inputs), *map(stimuli.fingerprint, draws))
    path = cache / f"inspection-{key}.json"
    with suppress(FileNotFoundError, ValueError):
        return TypeAdapter(Inspection).validate_python(json.loads(path.read_bytes()))

    maps = [
        _attention_map(model, stimuli, shown, draw) for draw in draws if model.card.network.audio
    ]
    fits = _action_unit_fits(model, stimuli, entries, shown)
    inspection = Inspection(shown.id, shown.reference_words, list(filter(None, maps)), fits)
    write_text(path, json.dumps(asdict(inspection)))
    return inspection


@torch.inference_mode()
def _attention_map(
    model: TrainedRecogniser, stimuli: Stimuli, entry: Entry, draw: Condition
) -> AttentionMap | None:
    example = stimuli.example(entry, draw)
    encoding = model.network.fuse(hear(model, [example.sound]), see(model, [example.lips]))
    if (weights := model.network.cross_attention(encoding)) is None:
        return None
    times_s = encoding.audio.times_s[0].tolist(), example.lips.times_s.tolist()
    return AttentionMap(f"{draw.sound}, video {draw.video}", *times_s, weights[0].tolist())


@torch.inference_mode()
def _action_unit_fits(
    model: TrainedRecogniser, stimuli: Stimuli, entries: list[Entry], shown: Entry
) -> list[ActionUnitFit]:
    pairs: dict[str, NDArray] = {}
    for entry in entries:
        lips = stimuli.store.lips(entry)
        if video := see(model, [lips]):
            predicted = model.network.action_unit_head(video.values)[0].cpu().numpy()
            pairs[entry.id] = np.where(lips.found[:, None], [lips.action_units, predicted], np.nan)
    frames = np.concatenate(list(pairs.values()), axis=1)
    times_s, fits = stimuli.store.lips(shown).times_s.tolist(), []
    for unit, name in enumerate(ACTION_UNITS):
        target, predicted = frames[:, np.isfinite(frames[0, :, unit]), unit]
        if len(target):
            varies = np.ptp(target) > 0 and np.ptp(predicted) > 0
            correlation = float(np.corrcoef(target, predicted)[0, 1]) if varies else None
            error = float(np.abs(target - predicted).mean())
            traces = pairs[shown.id][..., unit].tolist()
            fits.append(ActionUnitFit(name, correlation, error, times_s, *traces))
    return fits


def worst_clips(study: Study, stimuli: Stimuli, draw: Condition, count: int) -> list[PlayableClip]:
    """The models take turns to name their worst utterance: those with eyes, if there are any."""
    models = [m for m in study.models if m.kind == "audio-visual"] or study.models
    rankings = []
    for cell in filter(None, (model.at(study.focus, draw.video) for model in models)):
        rates = np.array(list(map(jiwer.cer, study.references, cell.hypotheses[0])))
        rankings.append([n for n in np.argsort(-rates, kind="stable").tolist() if rates[n]])
    numbers = dict.fromkeys(chain(*zip_longest(*rankings)))
    playable = [n for n in numbers if n is not None and stimuli.entries[n].samples]
    return [_clip(stimuli, number, draw) for number in playable[:count]]


def _clip(stimuli: Stimuli, number: int, draw: Condition) -> PlayableClip:
    entry = stimuli.entries[number]
    example = stimuli.example(entry, draw)
    sound = example.sound * (_PLAYBACK_PEAK / max(np.abs(example.sound).max(), 1e-6))
    with tempfile.TemporaryDirectory() as scratch:
        if not len(example.lips) or example.lips.has_features:
            write_sound(path := Path(scratch, "clip.mp3"), sound)
            return PlayableClip(entry.id, number, path.read_bytes(), "audio/mpeg")
        pictures, fps = constant_rate(example)
        write_video(path := Path(scratch, "clip.mp4"), pictures, sound, fps=fps)
        return PlayableClip(entry.id, number, path.read_bytes(), "video/mp4")
