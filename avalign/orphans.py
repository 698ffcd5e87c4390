"""Child processes that end when their parent does."""

import multiprocessing
import os
import signal
import threading

_GRACE_S = 30


def exit_with_parent() -> None:
    """A killed parent cannot stop its children, who would work on, or wait for ever."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def stop_when_input_ends() -> None:
    """For a subprocess whose parent holds its input open. SIGTERM lets it save its work first."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


def outlast_sigterm(_worker: int) -> None:
    """For a loader's workers: Slurm signals them too, and their parent has yet to save its work."""

    def exit_later(*_: object) -> None:
        timer = threading.Timer(_GRACE_S, os._exit, [0])
        timer.daemon = True
        timer.start()

    signal.signal(signal.SIGTERM, exit_later)
