"""Pipes for tests, written as a recorder writes them."""

import os
import struct
import threading
from contextlib import contextmanager, suppress

import numpy as np


def open_ended_wav(sound, rate=16_000, stated_bytes=0xFFFFFFFF):
    size = struct.pack("<I", stated_bytes)
    layout = struct.pack("<IHHIIHH", 16, 1, 1, rate, 2 * rate, 2, 16)
    samples = (np.asarray(sound) * 32767).astype("<i2").tobytes()
    return b"RIFF" + size + b"WAVEfmt " + layout + b"data" + size + samples


@contextmanager
def piped(data, *, stays_open=False):
    """The descriptor to read `data` from."""
    reading, writing = os.pipe()
    is_over = threading.Event()

    def write():
        with suppress(BrokenPipeError), os.fdopen(writing, "wb") as pipe:
            pipe.write(data)
            pipe.flush()
            is_over.wait(None if stays_open else 0)

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    try:
        yield reading
    finally:
        is_over.set()
        writer.join()
