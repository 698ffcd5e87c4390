"""Which live engine suits a model."""

from avalign.errors import ModelError
from avalign.face.mouths import ensure_available
from avalign.inference.live import LiveEngine
from avalign.inference.live_listeners import HubListener, TrainedListener
from avalign.inference.live_trained import TrainedEngine, can_stream
from avalign.inference.live_windows import WindowedEngine
from avalign.inference.recogniser import Recogniser
from avalign.inference.trained import TrainedRecogniser
from avalign.models.gated_whisper import GatedWhisper

_WHISPER = (
    "Whisper hears 30 s at a time and times no words of its own, so it cannot stream; "
    "use a CTC model such as the default, or `avalign transcribe`"
)


def start_engine(recogniser: Recogniser) -> LiveEngine:
    """A new stream. One recogniser may serve many."""
    if isinstance(recogniser, TrainedRecogniser):
        return _trained_engine(recogniser)

    # Our own models do without the transformers library, which is slow to import.
    from avalign.inference.hub_ctc import HubRecogniser
    from avalign.inference.live_wav2vec2 import ReusingListener, can_reuse_frames

    if not isinstance(recogniser, HubRecogniser):
        raise ModelError(f"{recogniser.name}: {_WHISPER}")
    listener = ReusingListener if can_reuse_frames(recogniser) else HubListener
    return WindowedEngine(listener(recogniser), recogniser.vocabulary)


def why_blind(recogniser: Recogniser) -> str | None:
    """Why a model that reads lips can't be given any here."""
    if not (isinstance(recogniser, TrainedRecogniser) and recogniser.reads_lips):
        return None
    try:
        ensure_available(recogniser.card.crop)
    except ModelError as error:
        return str(error)
    return None


def _trained_engine(recogniser: TrainedRecogniser) -> LiveEngine:
    if isinstance(recogniser.network, GatedWhisper):
        raise ModelError(f"{recogniser.name}: {_WHISPER}")
    if recogniser.card.network.audio is None:
        raise ModelError(
            f"{recogniser.name}: only reads lips, and a stream goes by its sound; "
            "use `avalign transcribe`"
        )
    if not recogniser.card.ctc_trained:
        raise ModelError(
            f"{recogniser.name}: was trained without CTC, which streaming needs to time its words; "
            "use `avalign transcribe`"
        )
    if can_stream(recogniser):
        return TrainedEngine(recogniser)
    return WindowedEngine(TrainedListener(recogniser), recogniser.vocabulary)
