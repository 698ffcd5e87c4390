"""Child processes that end when their parent does."""

import multiprocessing
import os
import threading


def exit_with_parent() -> None:
    """A killed parent cannot stop its children, who would work on, or wait for ever."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
