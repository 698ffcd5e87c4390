"""Failures that the user can act on. Each message names the file, the fault and the remedy."""

import errno


class AvalignError(Exception):
    """Base class. The command line prints these as one line, without a traceback."""


class UsageError(AvalignError):
    """Options that are unknown, missing or contradictory."""


class MediaError(AvalignError):
    """A recording that cannot be decoded, or lacks the stream that the job needs."""


class TextError(AvalignError):
    """A transcript that cannot be read, or written in the model's alphabet."""


class AlignmentError(AvalignError):
    """Text and sound that do not belong together."""


class CorpusError(AvalignError):
    """A corpus or noise folder that is not laid out as expected."""


class StoreError(AvalignError):
    """A prepared store that is missing, damaged or unfit for the job."""


class ModelError(AvalignError):
    """A model that cannot be fetched, loaded or run on this input."""


class Stopped(AvalignError):
    """A job that was told to stop, and can be resumed. The rest of its sweep is not begun."""

    @classmethod
    def early(cls, folder: object) -> "Stopped":
        return cls(f"{folder}: stopped early; run the same command to resume")


def is_full_disk(error: BaseException | None) -> bool:
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def explain(error: AvalignError | OSError) -> str:
    """The line to show. The system's own errors name no remedy."""
    if not (isinstance(error, OSError) and is_full_disk(error)):
        return str(error)
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror}; make room, and run the same command again to go on"
