"""Showing a stream's words: captions for a person, or JSON lines for a program."""

import json
import os
import sys
from collections.abc import Mapping
from typing import Protocol

from rich.cells import cell_len
from rich.console import Console
from rich.live import Live
from rich.text import Text

from avalign.alignment.spoken import PHRASE_PAUSE_S
from avalign.inference.live import Update
from avalign.progress import console
from avalign.records import Word
from avalign.timeline import Seconds

_WIDEST_COLUMNS = 100


class View(Protocol):
    @property
    def is_watched(self) -> bool:
        """False once nobody reads the output any more."""

    def show(self, update: Update, heard_s: Seconds) -> None: ...

    def remark(self, message: str) -> None:
        """Say something on stderr."""

    def close(self) -> None: ...


class JsonLines:
    def __init__(self) -> None:
        self.is_watched = True
        self._partial = ""

    def show(self, update: Update, heard_s: Seconds) -> None:
        emitted_s = round(heard_s, 3)
        for word in update.final:
            line = {"word": word.text, "start": word.start, "end": word.end, "emitted": emitted_s}
            self._print(line if word.raw is None else {**line, "raw": word.raw})
        partial = " ".join(word.text for word in update.provisional)
        if partial != self._partial:
            self._print({"partial": partial, "emitted": emitted_s})
        self._partial = partial

    def remark(self, message: str) -> None:
        console.print(message)

    def close(self) -> None:
        """Each line was flushed as it was written."""

    def _print(self, line: Mapping[str, object]) -> None:
        try:
            print(json.dumps(line), flush=True)
        except BrokenPipeError:
            self.is_watched = False
            # Or Python would fail once more as it exits, on what is left in the buffer.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class Captions:
    """Finished lines scroll away as plain text. The last is redrawn, with its guesses dimmed."""

    is_watched = True

    def __init__(self, terminal: Console) -> None:
        self._terminal = terminal
        self._live = Live(
            console=terminal,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._line: list[Word] = []
        self._shown = Text()

    def show(self, update: Update, heard_s: Seconds) -> None:
        for word in update.final:
            if self._starts_a_line(word):
                self._finish_line()
            self._line.append(word)
        if update.provisional and self._follows_a_pause(update.provisional[0]):
            self._finish_line()
        text = _caption(self._line, update.provisional)
        if text != self._shown:
            self._shown = text
            self._live.start()
            self._live.update(text, refresh=True)

    def remark(self, message: str) -> None:
        self._live.stop()
        console.print(message)
        self._shown = Text()

    def close(self) -> None:
        self._finish_line()
        self._live.stop()

    def _starts_a_line(self, word: Word) -> bool:
        columns = cell_len(_caption([*self._line, word]).plain)
        return columns > min(self._terminal.width, _WIDEST_COLUMNS) or self._follows_a_pause(word)

    def _follows_a_pause(self, word: Word) -> bool:
        end_s = self._line[-1].end if self._line else None
        return end_s is not None and (word.start or 0) - end_s >= PHRASE_PAUSE_S

    def _finish_line(self) -> None:
        if self._line:
            self._live.update("")
            self._terminal.print(_caption(self._line))
        self._line, self._shown = [], Text()


def _caption(final: list[Word], provisional: tuple[Word, ...] = ()) -> Text:
    words = [*final, *provisional]
    if not words:
        return Text()
    minutes, seconds = divmod(int(words[0].start or 0), 60)
    return Text.assemble(
        (f"{minutes:3}:{seconds:02} ", "cyan"),
        *(f" {word.text}" for word in final),
        *((f" {word.text}", "dim italic") for word in provisional),
    )
