"""The Python API takes each model by its name, or already loaded."""

from pathlib import Path
from typing import TYPE_CHECKING

from avalign.errors import UsageError
from avalign.inference import loading
from avalign.inference.recogniser import Recogniser
from avalign.text import languages

if TYPE_CHECKING:
    from avalign.correction.corrector import Corrector


def recogniser_for(model: str | Path | Recogniser | None, language: str, device: str) -> Recogniser:
    if model is None or isinstance(model, str | Path):
        return loading.load(model, language=language, device=device)
    return model


def corrector_for(corrector: "str | Path | Corrector", language: str, device: str) -> "Corrector":
    if languages.language(language).code != "en":
        raise UsageError(f"a corrector knows English only; leave it out for language {language}")
    if not isinstance(corrector, str | Path):
        return corrector

    # It imports the transformers library, which is slow, and which our own models do without.
    from avalign.inference.correctors import load_corrector

    return load_corrector(corrector, device=device)
