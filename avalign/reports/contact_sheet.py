"""A picture of a store's mouth crops, to check by eye before training."""

import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from avalign.data.example import Lips
from avalign.data.store import Entry, Store
from avalign.files import replacing

_ROWS, _WORST_ROWS, _COLUMNS = 16, 4, 14
_CELL, _CAPTION = 72, 16
_NO_FACE_COLOUR = "#b3261e"


def draw_contact_sheet(store: Store, path: Path) -> None:
    """A row of frames per utterance. The last rows are those with the most frames missing."""
    entries = _choose(store)
    row_height = _CELL + _CAPTION
    sheet = Image.new("RGB", (_COLUMNS * _CELL, max(len(entries), 1) * row_height), "white")
    pen = ImageDraw.Draw(sheet)
    if not entries:
        pen.text((4, 2), "This store has no video.", fill="black")
    for row, entry in enumerate(entries):
        lips, top = store.lips(entry), row * row_height
        caption = (
            f"{entry.id}  ({entry.split}, face in {lips.found.mean():.0%})  {entry.text[:120]}"
        )
        pen.text((4, top + 2), caption, fill="black")
        for column, frame in enumerate(np.linspace(0, len(lips) - 1, _COLUMNS).round().astype(int)):
            cell = Image.new("RGB", (_CELL, _CELL), _NO_FACE_COLOUR)
            if lips.found[frame]:
                cell = _picture(lips, frame)
            sheet.paste(cell, (column * _CELL, top + _CAPTION))
    with replacing(path) as scratch:
        sheet.save(scratch)


def _picture(lips: Lips, frame: int) -> Image.Image:
    """Features are drawn as a square of shades, against their own range over the clip."""
    if not lips.has_features:
        return Image.fromarray(lips.crops[frame]).resize((_CELL, _CELL))
    seen = lips.crops[lips.found]
    shades = (lips.crops[frame] - seen.min(axis=0)) / np.maximum(np.ptp(seen, axis=0), 1e-9)
    side = math.ceil(math.sqrt(len(shades)))
    square = np.pad(255 * shades, (0, side**2 - len(shades))).astype(np.uint8).reshape(side, side)
    return Image.fromarray(square).resize((_CELL, _CELL), Image.Resampling.NEAREST)


def _choose(store: Store) -> list[Entry]:
    missing = {e: 1 - store.rows("found", e).mean() for e in store.entries if e.frames}
    worst = [e for e in sorted(missing, key=missing.__getitem__)[-_WORST_ROWS:] if missing[e]]
    # One from each speaker first, since crops go wrong by speaker.
    rest = [entry for entry in missing if entry not in worst]
    by_speaker = list({entry.speaker: entry for entry in rest}.values())
    room = _ROWS - len(worst)
    spread = dict.fromkeys(_evenly(by_speaker, room) + _evenly(rest, room))
    return list(spread)[:room] + worst


def _evenly(entries: list[Entry], count: int) -> list[Entry]:
    return entries[:: max(len(entries) // count, 1)][:count]
