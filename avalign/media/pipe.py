"""Bytes from a pipe, taken as they come so that a microphone never waits for the model."""

import io
import os
import threading
import time
from collections import deque
from typing import Any

from avalign.timeline import Seconds

_MOST_WAITING_BYTES = 16 << 20
_READ_BYTES = 1 << 16
_POLL_S = 0.1


class Pipe(io.RawIOBase):
    """A thread reads `descriptor`, and `read` returns as soon as there is anything.

    Bytes are stamped with how long the writer had kept the thread waiting since its first byte.
    For a live source that is the time of day, and for a recording next to nothing.
    """

    def __init__(self, descriptor: int) -> None:
        self.written_s: Seconds = 0.0
        """The stamp of the bytes that were read last."""
        self._newest_s: Seconds = 0.0
        self._last_wanted_s: Seconds | None = None
        self._waiting: deque[tuple[Seconds, memoryview]] = deque()
        self._waiting_bytes = 0
        self._has_ended = False
        self._changed = threading.Condition()
        threading.Thread(target=self._collect, args=(descriptor,), daemon=True).start()

    @property
    def backlog_s(self) -> Seconds:
        """How long the writer took over the bytes that wait to be read."""
        return self._newest_s - self.written_s

    def end(self) -> None:
        """End after the bytes that have arrived. A signal handler may call this."""
        self._last_wanted_s = self._newest_s

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._changed:
            while not (self._waiting or self._has_ended or self._last_wanted_s is not None):
                self._changed.wait(_POLL_S)  # A signal can't cut a wait short on Windows.
            if not self._waiting or self._is_past_the_end(self._waiting[0][0]):
                return 0
            self.written_s, data = self._waiting.popleft()
            count = min(len(buffer), len(data))
            buffer[:count] = data[:count]
            if count < len(data):
                self._waiting.appendleft((self.written_s, data[count:]))
            self._waiting_bytes -= count
            self._changed.notify_all()
            return count

    def _is_past_the_end(self, stamp_s: Seconds) -> bool:
        return self._last_wanted_s is not None and stamp_s > self._last_wanted_s

    def _collect(self, descriptor: int) -> None:
        try:
            # Not sys.stdin's own reader, whose lock would be held while Python shuts down.
            data, stamp_s = os.read(descriptor, _READ_BYTES), 0.0
            while data:
                self._keep(stamp_s, data)
                began_s = time.monotonic()
                data = os.read(descriptor, _READ_BYTES)
                stamp_s += time.monotonic() - began_s
        finally:
            with self._changed:
                self._has_ended = True
                self._changed.notify_all()

    def _keep(self, stamp_s: Seconds, data: bytes) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting_bytes < _MOST_WAITING_BYTES)
            self._waiting.append((stamp_s, memoryview(data)))
            self._waiting_bytes += len(data)
            self._newest_s = stamp_s
            self._changed.notify_all()
