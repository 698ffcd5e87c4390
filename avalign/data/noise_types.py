"""Finding each named type of noise: in the user's folder, or made from the corpus."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from avalign.data.noise import Babble, Noise, RecordedNoise, WhiteNoise
from avalign.data.noise_folder import Side, folder_types
from avalign.data.store import TRAINING_SPLITS, Entry, Store
from avalign.errors import CorpusError

TALKER = "talker"

_Makers = dict[str, Callable[[], Noise] | None]


def choose_noises(
    root: Path | None, side: Side, names: Sequence[str] | None, weighted: Iterable[str] = ()
) -> _Makers:
    """A call that loads each named type, or None if it is to be made of the corpus's speech.

    With no `names`, training takes what `root` has, and testing every type.
    `weighted` are further names that must exist.
    """
    own: _Makers = {**folder_types(root, side)} if root else {"babble": None}
    made: _Makers = {"white": WhiteNoise, "corpus_babble": None}
    if side == "test":
        made[TALKER] = None
    known = own | {name: maker for name, maker in made.items() if name not in own}
    if names is None and side == "train":
        names = list(own)
    elif names is None:
        # Without a folder, babble is the corpus's already.
        distinct = (name for name in known if root or name != "corpus_babble")
        names = sorted(distinct, key=lambda name: name != "babble")
    # Babble has a weight by default, whether the folder has any or not.
    for name in [*names, *(name for name in weighted if name != "babble")]:
        if name not in known:
            place = f"with {root} the {side} noises" if root else "without noise.root there"
            raise CorpusError(f"no noise '{name}': {place} are {', '.join(known)}")
    return {name: known[name] for name in names}


def load_noises(
    root: Path | None,
    side: Side,
    names: Sequence[str] | None,
    store: Store,
    weighted: Iterable[str] = (),
) -> dict[str, Noise]:
    def corpus_babble() -> Noise:
        return Babble(RecordedNoise("babble", store.sounds(training_entries(store))))

    chosen = choose_noises(root, side, names, weighted)
    return {name: (make or corpus_babble)() for name, make in chosen.items()}


def has_training_speech(store: Store) -> bool:
    return any(map(_is_training_speech, store.entries))


def training_entries(store: Store) -> list[Entry]:
    if not has_training_speech(store):
        raise CorpusError(f"{store.folder}: has no training speech for babble; give noise.root=")
    return list(filter(_is_training_speech, store.entries))


def _is_training_speech(entry: Entry) -> bool:
    return entry.split in TRAINING_SPLITS and entry.samples > 0
