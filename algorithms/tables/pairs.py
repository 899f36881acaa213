"""Both coordinates in one cell: as WKT, such as POINT (11.06 50.96), or as a bare pair, such as (50.96, 11.06)."""

from __future__ import annotations

import re
from math import isfinite
from typing import Any

from .numbers import is_coordinate, number_in

LONGEST_PAIR = 100  # characters

WKT = re.compile(
    r"\s*(?:SRID=(?P<srid>\d+);)?\s*POINT\s*Z?M?\s*\(\s*(?P<first>[^\s()]+)\s+(?P<second>[^\s()]+)(?P<more>[^()]*)\)\s*",
    re.IGNORECASE,
)
# The usual form, which needs no further check. Survey tools add a height and an accuracy.
PLAIN = re.compile(
    r"[(\[]?(?P<first>-?\d+\.\d+)(?P<between>, *| +|(?=-))(?P<second>-?\d+\.\d+)"
    r"(?P<more>(?:(?P=between)(?<!\d)-?\d+(?:\.\d+)?){0,2})[)\]]?",
    re.ASCII,
)
# Open-data portals put an address before it.
IN_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]\s*\Z")
# Tried in this order, so that a decimal comma stays in its number. The last two part angles at a hemisphere's letter.
BARE_PAIRS = [
    re.compile(rf"\s*(?P<first>\S.*?){between}(?P<second>\S.*?)\s*")
    for between in (r"\s*,\s+", r"\s*[;/|]\s*", r"\s+", ",", r"(?<=[NSEWO])\s*", r"\s+(?=[NSEWO])")
]

Pair = re.Match[str]  # with the groups `first` and `second`


def pair_in(cell: Any) -> Pair | None:
    """The two coordinates that the cell holds, in the order in which they are written."""
    if not isinstance(cell, str):
        return None
    if pair := PLAIN.fullmatch(cell) or WKT.fullmatch(cell):
        return pair
    brackets = IN_BRACKETS.search(cell)
    start, end = brackets.span(1) if brackets else (0, len(cell))
    if end - start > LONGEST_PAIR or (not brackets and is_coordinate(cell)):  # 45,5 is one number
        return None
    for pattern in BARE_PAIRS:
        pair = pattern.fullmatch(cell, start, end)
        if pair and is_coordinate(pair["first"]) and is_coordinate(pair["second"]):
            return pair
    return None


def has_x_first(pair: Pair, otherwise: bool | None = None) -> bool | None:
    """What the pair itself says of its order, as WKT or by a hemisphere's letter. `otherwise` if it says nothing."""
    if pair.re is WKT:
        return True
    if pair.re is PLAIN:
        return otherwise
    first, second = pair.group("first", "second")
    fits_x_first = isfinite(number_in(first, 0) + number_in(second, 1))
    fits_y_first = isfinite(number_in(first, 1) + number_in(second, 0))
    return otherwise if fits_x_first == fits_y_first else fits_x_first


def x_and_y(cell: Any, x_is_first: bool) -> tuple[str, str]:
    """The texts of the two coordinates; empty if the cell holds no pair. `x_is_first` holds unless it says more."""
    if not (pair := pair_in(cell)):
        return "", ""
    first, second = pair.group("first", "second")
    return (first, second) if has_x_first(pair, x_is_first) else (second, first)


def with_coordinates(pair: Pair, first: str, second: str) -> str:
    """The pair's cell, with other coordinates in it."""
    cell = pair.string
    between = cell[pair.end("first") : pair.start("second")]
    return cell[: pair.start("first")] + first + between + second + cell[pair.end("second") :]


def bare_form(pair: Pair) -> str:
    """A cell that is written like this one, without the address or the height that belong to its own row."""
    if pair.re is WKT:
        return f"SRID={pair['srid']};POINT (0 0)" if pair["srid"] else "POINT (0 0)"
    if pair.re is PLAIN:
        return pair.string[: pair.start("more")] + pair.string[pair.end("more") :]
    brackets = IN_BRACKETS.search(pair.string)
    return brackets[0] if brackets else pair.string
