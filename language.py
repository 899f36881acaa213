"""Text and numbers in the user's language, from whichever translator is handed in."""

import re
import unicodedata
from math import floor, log10
from typing import Callable

WORD = re.compile(r"[^\W_]+")

_translate: Callable[[str], str] = str


def set_translator(translate: Callable[[str], str]) -> None:
    global _translate
    _translate = translate


def tr(text: str) -> str:
    """Translate a string literal. `scripts/dev translate` collects these calls."""
    return _translate(text)


def number(value: float, digits: int = 4) -> str:
    """A number for reading: the whole part in full, and decimals up to `digits` significant ones."""
    size = abs(float(value))
    if 1e-6 < size < 1e15:
        decimals = max(0, digits - 1 - floor(log10(size)))
        text = f"{value:,.{decimals}f}".rstrip("0").rstrip(".") if decimals else f"{value:,.0f}"
    else:
        text = f"{value + 0.0:.{digits}g}"
    example = tr("1,234.5")
    return text.translate({ord(","): example[1], ord("."): example[-2]})


def shortened(text: str, most: int = 120) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def cut_to_bytes(text: str, count: int) -> str:
    """The longest start of the text that has no more bytes than this."""
    return text.encode()[:count].decode(errors="ignore")


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))


def folded(text: str) -> str:
    """Without case, accents or punctuation, so that "SAO-PAULO" and "São Paulo" are equal."""
    return " ".join(WORD.findall(without_accents(text).casefold()))
