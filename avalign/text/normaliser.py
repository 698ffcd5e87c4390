"""The one spelling in which training labels, references and hypotheses are compared."""

import re
import unicodedata

from num2words import num2words

NORMALISER = "english-1"
"""Recorded with models and scores. Any change to `normalise` needs a new name."""

_UNSPOKEN = re.compile(r"\{[^{}]*\}|\[[^\[\]]*\]|\((?:laugh|applause|music|cough|inaudible)\w*\)")
_NUMBER = re.compile(
    r"(?P<currency>[$£€])?(?P<whole>[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)"
    r"(?:\.(?P<fraction>[0-9]+)|(?P<ordinal>st|nd|rd|th)\b|(?P<plural>'?s)\b)?"
)
_NOT_PLAIN = re.compile(r"[^a-z' ]")
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}
_SYMBOLS = str.maketrans({"’": "'", "‘": "'", "%": " percent ", "&": " and "})
_LONGEST_CARDINAL = 15


def normalise(text: str) -> str:
    """Lower-case words, with numbers spelled out and without punctuation or marks like {NS}."""
    text = unicodedata.normalize("NFKC", text).lower().translate(_SYMBOLS)
    text = _NUMBER.sub(lambda number: f" {_spell(number)} ", _UNSPOKEN.sub(" ", text))
    kept = _NOT_PLAIN.sub(
        lambda odd: odd[0] if unicodedata.category(odd[0])[0] in "LM" else " ", text
    )
    return " ".join(filter(None, (word.strip("'") for word in kept.split())))


def _spell(number: re.Match[str]) -> str:
    whole = number["whole"]
    digits = whole.replace(",", "")
    if len(digits) > _LONGEST_CARDINAL or (len(digits) > 1 and digits[0] == "0"):
        spoken = _digit_by_digit(digits)
    elif number["ordinal"]:
        spoken = num2words(int(digits), to="ordinal")
    elif number[0].rstrip("'s") == digits and 1100 <= int(digits) < 2100:
        spoken = num2words(int(digits), to="year")
    else:
        spoken = num2words(int(digits))
    if number["fraction"]:
        spoken += " point " + _digit_by_digit(number["fraction"])
    if number["plural"]:
        spoken = spoken[:-1] + "ies" if spoken.endswith("y") else spoken + "s"
    if number["currency"]:
        spoken += f" {_CURRENCIES[number['currency']]}{'' if spoken == 'one' else 's'}"
    return spoken


def _digit_by_digit(digits: str) -> str:
    return " ".join(num2words(int(digit)) for digit in digits)
