"""One coordinate as people write it: a number, or an angle with minutes, seconds and a hemisphere.

An `axis` is 0 for a longitude, 1 for a latitude, and None for a number that is not in degrees.
"""

from __future__ import annotations

import re
from math import isfinite, nan
from typing import Any

HEMISPHERES = ({"E": 1, "W": -1, "O": -1}, {"N": 1, "S": -1})  # by axis; O is the Spanish west
LONGEST_ANGLE = 50  # characters
ANGLE_DECIMALS = (9, 7, 5)  # of degrees, of minutes and of seconds: each is finer than a millimetre
# East Asian keyboards type digits and signs of their own.
FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}

SIGN = "[-+\N{MINUS SIGN}\N{EN DASH}]"
_DIGITS = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)"
DECIMAL = re.compile(rf"(?P<sign>{SIGN})? ?(?P<digits>{_DIGITS}(?:e[-+]?\d+)?)", re.ASCII | re.IGNORECASE)
# With a mark between its thousands, as in 1,234,567.8 or 1 234,5.
GROUPED = re.compile(
    rf"""(?P<sign>{SIGN})?
    (?P<whole>\d{{1,3}} (?P<thousands>[.,\ '\N{{RIGHT SINGLE QUOTATION MARK}}]) \d{{3}} (?:(?P=thousands)\d{{3}})*)
    (?:(?!(?P=thousands)) (?P<mark>[.,]) (?P<fraction>\d+))?""",
    re.ASCII | re.VERBOSE,
)
ANGLE = re.compile(
    rf"""(?:(?P<sign>{SIGN})|(?P<before>[NSEWO]))?\s*(?P<degrees>{_DIGITS})\s*(?P<mark>[°º˚:])?
    (?:(?<![\d.,])\s*(?P<minutes>{_DIGITS})\s*['\N{{PRIME}}\N{{RIGHT SINGLE QUOTATION MARK}}\N{{ACUTE ACCENT}}:]?
    (?:(?<![\d.,])\s*(?P<seconds>{_DIGITS})\s*(?:["\N{{DOUBLE PRIME}}\N{{RIGHT DOUBLE QUOTATION MARK}}]|'')?)?)?
    \s*(?P<after>[NSEWO])?""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)


def coordinate(value: Any, axis: int | None = None) -> float:
    """The number that a cell holds, or NaN. A lone point or comma is the decimal mark."""
    if not isinstance(value, str):
        return float(value) if type(value) in (int, float) else nan
    text = tidied(value)
    if match := DECIMAL.fullmatch(text):
        number = _sign(match) * _decimal(match["digits"])
        return number if isfinite(number) else nan
    if (match := GROUPED.fullmatch(text)) and (axis is None or _has_lost_its_point(match)):
        whole = match["whole"].replace(match["thousands"], "")
        return _sign(match) * float(f"{whole}.{match['fraction'] or 0}")
    return nan if axis is None else _angle(text, axis)


def is_coordinate(value: Any) -> bool:
    """Whether the cell can be read on either axis, or as a plain number."""
    return any(isfinite(coordinate(value, axis)) for axis in (None, 0, 1))


def tidied(text: str) -> str:
    """With plain digits and single spaces, and without the apostrophe by which a spreadsheet marks a cell as text."""
    narrow = text if text.isascii() else text.translate(FULL_WIDTH)
    return " ".join(narrow.split()).removeprefix("'")


def written_like(example: str, value: float, axis: int | None, usual_mark: str) -> str:
    """The value in the notation of the example. `usual_mark` is the decimal mark, if the example shows none."""
    text = tidied(example)
    is_angle = axis is not None and not DECIMAL.fullmatch(text) and isfinite(_angle(text, axis))
    match = ANGLE.fullmatch(text)
    if axis is not None and is_angle and match:
        return _written_as_angle(match, value, axis, "," if "," in text else usual_mark)
    return f"{value:.15g}".replace(".", usual_mark)


def _has_lost_its_point(grouped: re.Match[str]) -> bool:
    """A spreadsheet set to another language turns 39.455109 into 39.455.109. The detector puts the point back."""
    return grouped["thousands"] in ".," and not grouped["fraction"]


def _angle(text: str, axis: int) -> float:
    match = ANGLE.fullmatch(text) if len(text) < LONGEST_ANGLE else None
    if not match:
        return nan
    parts = [part for part in match.group("degrees", "minutes", "seconds") if part]
    signs = [mark for mark in match.group("sign", "before", "after") if mark]
    letter = match["before"] or match["after"]
    if len(signs) > 1:
        return nan
    if not (letter or match["mark"]):  # spaces alone do not show that it is an angle
        return nan
    if not all(part.isdigit() for part in parts[:-1]):  # only the last part may have decimals
        return nan
    if any(_decimal(part) >= 60 for part in parts[1:]):
        return nan
    sign = HEMISPHERES[axis].get(letter.upper(), nan) if letter else _sign(match)
    return sign * sum(_decimal(part) / 60**place for place, part in enumerate(parts))


def _written_as_angle(example: re.Match[str], value: float, axis: int, mark: str) -> str:
    units = [unit for unit in ("degrees", "minutes", "seconds") if example[unit]]
    decimals = ANGLE_DECIMALS[len(units) - 1]
    rest = round(abs(value) * 60 ** (len(units) - 1), decimals)
    parts = {}
    for unit in reversed(units[1:]):
        rest, parts[unit] = divmod(rest, 60)
    parts["degrees"] = rest
    texts = {}
    for unit, part in parts.items():
        whole, _, fraction = f"{part:.{decimals}f}".partition(".")
        digits = whole if unit == "degrees" else whole.zfill(2)
        texts[unit] = f"{digits}{mark}{fraction}".rstrip("0").rstrip(mark)

    letter_group = next((group for group in ("before", "after") if example[group]), None)
    if letter_group:
        west = "O" if example[letter_group].upper() == "O" else "W"
        positive, negative = ("E", west) if axis == 0 else ("N", "S")
        texts[letter_group] = negative if value < 0 else positive
    elif example["sign"]:
        texts["sign"] = ""
    text = example.string
    for group in sorted(texts, key=example.start, reverse=True):
        text = text[: example.start(group)] + texts[group] + text[example.end(group) :]
    return f"-{text}" if value < 0 and not letter_group else text


def _sign(match: re.Match[str]) -> int:
    return 1 if match["sign"] in (None, "+") else -1


def _decimal(text: str) -> float:
    return float(text.replace(",", "."))
