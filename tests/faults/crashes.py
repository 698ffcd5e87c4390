"""A job that kills its worker. Each worker imports this module, so it stays light."""

import os
import signal

from avalign.data.preparation import prepare_clip


def die_on_the_first_clip(clip, **settings):
    if clip.id == "0":
        os.kill(os.getpid(), signal.SIGKILL)
    return prepare_clip(clip, **settings)
