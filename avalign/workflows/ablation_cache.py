"""A model's outcomes, each computed once and kept under all that it depends on."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cache, lru_cache, partial
from pathlib import Path

import torch

from avalign.data.batching import batches_by_duration
from avalign.data.conditions import SILENCE, Condition
from avalign.data.fingerprints import fingerprint
from avalign.data.stimuli import Stimuli
from avalign.data.store import Entry
from avalign.data.video_conditions import ABSENT
from avalign.files import file_digest
from avalign.inference.recogniser import Recogniser
from avalign.inference.search import DecodeSettings
from avalign.inference.trained import TrainedRecogniser
from avalign.models.gated_whisper import LEAST_BATCHED_S, WINDOW_S
from avalign.progress import console, with_progress
from avalign.scoring.study import Kind, Outcome
from avalign.scoring.word_times import UNTIMED_ERROR_MS
from avalign.text.normaliser import NORMALISER
from avalign.timeline import SAMPLE_RATE
from avalign.workflows.forks import in_forks
from avalign.workflows.hypotheses import Trial

CACHE_FOLDER = "cache"

_BATCH_S = 150
_SMALL_MODEL_PARAMETERS = 5_000_000
_MOST_PROCESSES = 8


class CachedModel:
    """Each test set has a file, which grows by a line per utterance: a kill loses little."""

    def __init__(
        self,
        model: Recogniser,
        stimuli: Stimuli,
        decode: DecodeSettings,
        word_times: bool,
        out: Path,
    ) -> None:
        self.model, self.kind = model, _kind(model)
        self._stimuli, self._decode, self._word_times = stimuli, decode, word_times
        self.folder = out / CACHE_FOLDER / fingerprint(_own_code(), *_contents(model))
        is_whisper = isinstance(model, TrainedRecogniser) and model.is_whisper
        self._least_s, longest_s = (LEAST_BATCHED_S, WINDOW_S) if is_whisper else (0.0, math.inf)
        self._audible = {e.id: e for e in stimuli.prepared if e.samples / SAMPLE_RATE <= longest_s}

    def perceived(self, draw: Condition) -> Condition:
        """The draw without the stream that this model lacks."""
        sound = SILENCE if self.kind == "lips only" else draw.sound
        return Condition(sound, ABSENT if self.kind == "audio only" else draw.video)

    def compute(self, draws: Sequence[Condition], name: str, jobs: int | None) -> None:
        """Add to the cache whatever it lacks of these draws."""
        stimuli = self._stimuli
        needed = list(dict.fromkeys(map(self.perceived, draws)))
        wanted = {stimuli.contents[entry.id] for entry in self._audible.values()}
        lacking = {draw: wanted - self._saved(draw).keys() for draw in needed}
        done = sum(not each for each in lacking.values())
        console.print(f"Scoring {name} on {len(needed)} test sets, of which {done} are cached")
        if count := len(stimuli.prepared) - len(self._audible):
            console.print(f"Utterances over Whisper's {WINDOW_S:g} s count as deletions: {count}")

        batches = self._batches()

        # Only the latest is kept, with its encodings of the video.
        @lru_cache(maxsize=1)
        def trial(number: int) -> Trial:
            return Trial(self.model, stimuli, batches[number], self._decode, self._word_times)

        def attempt(number: int, due: list[Condition]) -> dict[Condition, dict[str, Outcome]]:
            contents = [stimuli.contents[entry.id] for entry in batches[number]]
            outcomes = zip(due, trial(number).outcomes(due), strict=True)
            return {draw: dict(zip(contents, each, strict=True)) for draw, each in outcomes}

        tasks = []
        for number, batch in enumerate(batches):
            by_sound = defaultdict(list)
            for draw in needed:
                if any(stimuli.contents[entry.id] in lacking[draw] for entry in batch):
                    by_sound[draw.sound].append(draw)
            tasks += [partial(attempt, number, due) for due in by_sound.values()]
        with in_forks(tasks, _processes_for(self.model, jobs)) as results:
            for result in with_progress(results, name, len(tasks)):
                for draw, outcomes in result.items():
                    self._save(draw, outcomes)

    def outcomes(self, draw: Condition) -> list[Outcome]:
        """One for every entry. A clip that was not prepared or heard has no words and no times."""
        saved, contents = self._saved(self.perceived(draw)), self._stimuli.contents
        return [
            saved[contents[entry.id]]
            if entry.id in self._audible
            else Outcome("", [UNTIMED_ERROR_MS] * 2 * len(entry.reference_words) * self._word_times)
            for entry in self._stimuli.entries
        ]

    def _batches(self) -> list[list[Entry]]:
        entries = list(self._audible.values())
        durations_s = [max(entry.samples / SAMPLE_RATE, self._least_s) for entry in entries]
        return [[entries[n] for n in batch] for batch in batches_by_duration(durations_s, _BATCH_S)]

    def _path(self, draw: Condition) -> Path:
        settings = self._decode.contents, self._word_times, NORMALISER
        return self.folder / f"{fingerprint(self._stimuli.fingerprint(draw), settings)}.jsonl"

    def _saved(self, draw: Condition) -> dict[str, Outcome]:
        path, saved = self._path(draw), {}
        for line in path.read_bytes().split(b"\n") if path.exists() else []:
            # A line that a kill cut short is simply computed again.
            with suppress(ValueError, TypeError):
                content, fields = json.loads(line)
                saved[content] = Outcome(**fields)
        return saved

    def _save(self, draw: Condition, outcomes: dict[str, Outcome]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._path(draw).open("a", encoding="utf-8") as file:
            file.write("".join("\n" + json.dumps([c, asdict(o)]) for c, o in outcomes.items()))


def _processes_for(model: Recogniser, jobs: int | None) -> int:
    """A large model uses the threads well, and its batches would multiply in memory."""
    if not (isinstance(model, TrainedRecogniser) and model.device.type == "cpu"):
        return 1
    is_small = sum(each.numel() for each in model.network.parameters()) < _SMALL_MODEL_PARAMETERS
    return jobs or (min(torch.get_num_threads(), _MOST_PROCESSES) if is_small else 1)


@cache
def _own_code() -> str:
    """A checkout changes without a new version, and its old results must not pass for new."""
    return fingerprint(*map(file_digest, sorted(Path(__file__).parents[1].rglob("*.py"))))


def _kind(model: Recogniser) -> Kind:
    if not (isinstance(model, TrainedRecogniser) and model.reads_lips):
        return "audio only"
    return "audio-visual" if model.card.network.audio else "lips only"


def _contents(model: Recogniser) -> list[object]:
    """What makes this model itself, wherever it lies and whatever it is called."""
    if isinstance(model, TrainedRecogniser):
        weights = [value.cpu().numpy() for value in model.network.state_dict().values()]
        return [asdict(model.card), *weights]

    from avalign.inference.hub_files import model_folder

    files = sorted(path for path in model_folder(model.name).iterdir() if path.is_file())
    return [(path.name, file_digest(path)) for path in files]
