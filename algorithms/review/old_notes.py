"""Telling a typed fix from a proposed one by the record's note, where a review has no OUT_ORIGIN."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from math import isclose, nan

# How a note quotes the fix that the detector proposed: as a pair, or as the one coordinate that changes.
NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
QUOTED_PAIR = re.compile(rf"\(({NUMBER}), ({NUMBER})\)")
QUOTED_COORDINATE = re.compile(rf": \w+ ({NUMBER}) ")
QUOTED_PRECISION = 1e-7  # a note gives eight digits


def is_proposed(x: float, y: float, notes: Iterable[str], place: Sequence[float] = (nan, nan)) -> bool:
    """Whether one of the notes of a record at this place quotes this fix. If none does, the user typed it."""
    for note in notes:
        if pairs := QUOTED_PAIR.findall(note):
            # Several are repairs for the user to choose from.
            if len(pairs) == 1 and _is_quoted(x, pairs[0][0]) and _is_quoted(y, pairs[0][1]):
                return True
        elif any(_is_quoted(x, quoted) or _is_quoted(y, quoted) for quoted in QUOTED_COORDINATE.findall(note)):
            # Such a repair keeps the digits of both. If the place has those of neither, it has changed since.
            return _has_same_digits(x, place[0]) == _has_same_digits(y, place[1])
    return False


def _has_same_digits(first: float, second: float) -> bool:
    return f"{abs(first):.6e}".partition("e")[0] == f"{abs(second):.6e}".partition("e")[0]


def _is_quoted(value: float, quoted: str) -> bool:
    return isclose(value, float(quoted), rel_tol=QUOTED_PRECISION)
