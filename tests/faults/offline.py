"""Cutting this process off from the network."""

import socket
from contextlib import contextmanager
from unittest.mock import patch


@contextmanager
def offline():
    """Fails at its end if anything tried to connect, even if that fell back on a cache."""
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("this test has no network")

    with (
        patch.object(socket, "getaddrinfo", refuse),
        patch.object(socket.socket, "connect", refuse),
    ):
        yield
    assert not attempts
