"""What a corrector repairs, what it harms, and how long it takes. No score sees case or marks.

python tools/measure_corrector.py RUN --book BOOK.txt [--sentences 300]
python tools/measure_corrector.py RUN --speech LONG.flac [--speech FOLDER]

BOOK.txt is clean text that RUN never saw. Each recording has a transcript of its own name. A
folder's recordings are heard one by one offline, and end to end, a speaker at a time, in windows.
"""

import argparse
import time
from collections.abc import Sequence
from itertools import chain, groupby
from pathlib import Path

import numpy as np

import avalign
from avalign.correction.corrector import Corrector, correct_lines, stretches
from avalign.correction.lexicon import Lexicon
from avalign.correction.noise import NOISE_TYPES, bare, spoilt
from avalign.correction.pairs import clean_tokens
from avalign.correction.timed import correct_transcript
from avalign.correction.tokens import Token
from avalign.files import read_text
from avalign.inference.align import timed_transcript
from avalign.inference.correctors import load_corrector
from avalign.inference.recogniser import Recogniser
from avalign.inference.recording import open_recording
from avalign.media.audio import read_audio
from avalign.media.container import media_files
from avalign.scoring.error_rates import error_rates
from avalign.seeds import generator_for
from avalign.text.sentences import split_sentences
from avalign.timeline import SAMPLE_RATE

WINDOW_S, HOP_S = 5, 4
WORDS_PER_FAULT = 10
WORD_TYPES = [name for name in NOISE_TYPES if name != "overlap"]


def report(name: str, references: Sequence[str], raw: Sequence[str], new: Sequence[str]) -> None:
    before, after = (error_rates(references, texts).wer for texts in (raw, new))
    removed = f"{1 - after / before:.0%}" if before else ""
    print(f"| {name} | {before:.2f} | {after:.2f} | {removed} |", flush=True)


def written(lines: Sequence[Sequence[Token]]) -> list[str]:
    return [" ".join(map(str, line)) for line in lines]


def measure_book(corrector: Corrector, book: Path, count: int) -> None:
    tokens = clean_tokens(read_text(book), spoken=True)
    lexicon = Lexicon.of(token.word for token in tokens)
    sentences = [tokens[start:stop] for start, stop in split_sentences(list(map(str, tokens)))]
    chosen = [sentences[n] for n in generator_for("book").permutation(len(sentences))[:count]]
    print(f"{book.name}: {len(chosen)} sentences, {sum(map(len, chosen))} words")

    def row(name: str, clean: Sequence[Sequence[Token]], raw: Sequence[Sequence[Token]]) -> None:
        report(name, written(clean), written(raw), correct_lines(corrector, written(raw)))

    def corrupted(sentence: list[Token], types: Sequence[str], windows: bool) -> list[Token]:
        random = generator_for("book", *types, *sentence)
        faults = random.binomial(len(sentence), 1 / WORDS_PER_FAULT) if types else 0
        names = [types[n] for n in random.integers(len(types) or 1, size=faults)]
        return bare(spoilt(sentence, names + ["overlap"] * windows, lexicon, random))

    row("clean, as written", chosen, chosen)
    row("clean, without case or punctuation", chosen, list(map(bare, chosen)))
    row("all types", chosen, [corrupted(each, WORD_TYPES, True) for each in chosen])
    row("all but overlap", chosen, [corrupted(each, WORD_TYPES, False) for each in chosen])
    some = chosen[: len(chosen) // 3]
    row("overlap", some, [corrupted(each, [], True) for each in some])
    for name in WORD_TYPES:
        row(name, some, [corrupted(each, [name], False) for each in some])
    measure_dress(corrector, chosen)
    measure_latency(corrector, [token.word for token in tokens])


def measure_dress(corrector: Corrector, sentences: Sequence[Sequence[Token]]) -> None:
    """Five sentences to a line, so that their ends have to be found."""
    lines = [[*chain(*sentences[n : n + 5])] for n in range(0, len(sentences) // 2, 5)]
    restored = corrector.correct([[token.word for token in line] for line in lines])
    pairs = [
        (line[stretch.raw.start], Token.read(stretch.corrected[0]))
        for line, words in zip(lines, restored, strict=True)
        for stretch in stretches([token.word for token in line], words)
        if not stretch.is_edit
    ]
    for name, has in ("capitals", lambda t: t.case != "lower"), ("marks", lambda t: bool(t.mark)):
        true, found = np.array([(has(clean), has(new)) for clean, new in pairs]).T
        print(f"{name}: {found[true].mean():.0%} found, {true[found].mean():.0%} of those right")


def measure_latency(corrector: Corrector, words: list[str]) -> None:
    times_ms = []
    for start in range(0, 50 * 20, 20):
        began_s = time.process_time()
        corrector.correct([words[start : start + 20]])
        times_ms.append(1000 * (time.process_time() - began_s))
    began_s = time.process_time()
    corrector.correct([words[:2000]])
    print(
        f"CPU time for 20 words: median {np.median(times_ms):.0f} ms, "
        f"95th percentile {np.percentile(times_ms, 95):.0f} ms; "
        f"one long line: {len(words[:2000]) / (time.process_time() - began_s):.0f} words a second"
    )


def window_texts(model: Recogniser, sound: np.ndarray) -> list[str]:
    last = max(len(sound) - (WINDOW_S - HOP_S) * SAMPLE_RATE, 1)
    windows = (sound[n : n + WINDOW_S * SAMPLE_RATE] for n in range(0, last, HOP_S * SAMPLE_RATE))
    return [model.recognise(open_recording(each, sample_rate=SAMPLE_RATE))[0] for each in windows]


def without_overlap(texts: Sequence[str], slack: int) -> str:
    """Join texts at the longest run of words that ends one and starts the next.

    Up to `slack` words, which may have been cut, are passed over at each edge and dropped.
    """
    joined: list[str] = []
    for words in map(str.split, texts):
        runs = [
            (length, -end, -start)
            for length in range(1, 8)
            for end in range(slack + 1)
            for start in range(slack + 1)
            if len(run := words[start : start + length]) == length
            and run == joined[len(joined) - end - length : len(joined) - end]
        ]
        length, end, start = max(runs, default=(0, 0, 0))
        joined = joined[: len(joined) + end] + words[length - start :]
    return " ".join(joined)


def measure_windows(corrector: Corrector, model: Recogniser, paths: Sequence[Path]) -> None:
    speakers = [list(each) for _, each in groupby(paths, lambda path: path.stem.split("-")[0])]
    references = [" ".join(map(reference_of, each)) for each in speakers]
    sounds = (np.concatenate([read_audio(path)[:] for path in each]) for each in speakers)
    heard = [window_texts(model, sound) for sound in sounds]
    raw = list(map(" ".join, heard))
    report("windows, corrected", references, raw, correct_lines(corrector, raw))
    for slack, name in enumerate(["exact overlap removed", "overlap and cut words removed"]):
        report(f"windows, {name}", references, raw, [without_overlap(t, slack) for t in heard])


def measure_offline(corrector: Corrector, model: Recogniser, paths: Sequence[Path]) -> None:
    raw, checked = [], []
    for recording in map(open_recording, paths):
        text, emissions = model.recognise(recording)
        timed = timed_transcript(recording, text, model, emissions)
        raw.append(timed.text)
        checked.append(correct_transcript(timed, corrector, emissions, model.vocabulary).text)
    references = list(map(reference_of, paths))
    report("offline, corrected from the text alone", references, raw, correct_lines(corrector, raw))
    report("offline, checked against the sound", references, raw, checked)


def reference_of(path: Path) -> str:
    return " ".join(read_text(path.with_suffix(".txt")).split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corrector")
    parser.add_argument("--book", type=Path)
    parser.add_argument("--sentences", type=int, default=300)
    parser.add_argument("--speech", type=Path, action="append", default=[])
    options = parser.parse_args()
    corrector = load_corrector(options.corrector)
    print("| Text | WER before | After | Errors removed |\n|---|---|---|---|")
    if options.book:
        measure_book(corrector, options.book, options.sentences)
    for source in options.speech:
        print(source.name)
        model, paths = avalign.load(), media_files(source) if source.is_dir() else [source]
        measure_windows(corrector, model, paths)
        measure_offline(corrector, model, paths)


if __name__ == "__main__":
    main()
