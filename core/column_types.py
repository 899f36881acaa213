"""What the heading and the values of a table's column say about it, in QGIS and in Python alike."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..language import without_accents

DECIMAL_NUMBER = re.compile(r"\s*[-+]?\d*[.,]\d+\s*")
LONGEST_TEXT = 200  # characters; a longer one is a description


def heading_words(heading: str) -> list[str]:
    """Its words and numbers, however they are joined, without case or accents: "decimalLongitude_2" has three."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", without_accents(heading))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def holds_words(sample: Iterable[object]) -> bool:
    """Whether at least half of these values could name a place: short texts, or whole numbers such as postcodes.

    Empty texts do not count. The caller leaves out its own kind of missing value, such as NULL or NaN.
    """
    filled = [value for value in sample if not isinstance(value, str) or value]
    return 2 * sum(map(_is_word, filled)) >= len(filled)


def _is_word(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= LONGEST_TEXT and not DECIMAL_NUMBER.fullmatch(value)
    return type(value) is int or (isinstance(value, float) and value.is_integer())
