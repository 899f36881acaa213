"""Numbers in cells, as people write them: with either decimal mark, as angles with minutes, or two in a cell.

An `axis` is 0 for a longitude, 1 for a latitude, and None for a number that is not in degrees.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from math import isfinite, nan
from typing import Any

import numpy as np

from ...language import tr
from . import TableError

# By axis. A table in which O is east has it replaced before it comes here.
HEMISPHERES = ({"E": 1, "W": -1, "O": -1}, {"N": 1, "S": -1})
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
# Its one mark could stand between thousands, or before three decimals.
DOUBTFUL = re.compile(rf"{SIGN}? ?[1-9]\d{{0,2}}(?P<mark>[.,])\d{{3}}", re.ASCII)
ANGLE = re.compile(
    rf"""(?:(?P<sign>{SIGN})|(?P<before>[NSEWO]))?\s*(?P<degrees>{_DIGITS})\s*(?P<mark>[°º˚:]|deg)?
    (?:(?<![\d.,])\s*(?P<minutes>{_DIGITS})\s*['\N{{PRIME}}\N{{RIGHT SINGLE QUOTATION MARK}}\N{{ACUTE ACCENT}}:]?
    (?:(?<![\d.,])\s*(?P<seconds>{_DIGITS})\s*(?:["\N{{DOUBLE PRIME}}\N{{RIGHT DOUBLE QUOTATION MARK}}]|'')?)?)?
    \s*(?P<after>[NSEWO])?""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
# Cells that differ only in these digits use their marks alike.
SAME_DIGITS = str.maketrans("12345678", "99999999")


def number_in(value: Any, axis: int | None = None) -> float:
    """The number that a cell holds, or NaN. A lone point or comma is the decimal mark."""
    if not isinstance(value, str):
        return float(value) if isinstance(value, (int, float)) else nan
    text = tidied(value)
    if match := DECIMAL.fullmatch(text):
        number = _sign(match) * _decimal(match["digits"])
        return number if isfinite(number) else nan
    # A spreadsheet set to another language turns the degrees 39.455109 into 39.455.109. The detector mends that.
    if (match := GROUPED.fullmatch(text)) and (axis is None or (match["thousands"] in ".," and not match["fraction"])):
        whole = match["whole"].replace(match["thousands"], "")
        return _sign(match) * float(f"{whole}.{match['fraction'] or 0}")
    return nan if axis is None else _angle(text, axis)


def numbers_in(cells: Sequence[Any], axis: int | None = None, thousands_marks: str = "") -> np.ndarray:
    """The same for a column. In a number such as 530,000, the `thousands_marks` are no decimal marks."""
    try:
        numbers = _plain_numbers(cells)
    except (TypeError, ValueError):
        numbers = np.array([number_in(cell, axis) for cell in cells], float)
    for row in np.flatnonzero(np.abs(numbers) < 1000).tolist() if thousands_marks else ():
        if (mark := doubtful_mark(cells[row])) and mark in thousands_marks:
            numbers[row] = round(numbers[row] * 1000)
    return numbers


def doubtful_mark(cell: Any) -> str:
    """The mark of a number that could have thousands or decimals. Empty for any other cell."""
    match = DOUBTFUL.fullmatch(tidied(cell)) if isinstance(cell, str) else None
    return match["mark"] if match else ""


def settle_marks(blocks: Iterable[Sequence[Any]], presumed_decimal_marks: str, table_name: str) -> tuple[str, str]:
    """The decimal mark and the thousands marks of these cells. Raises if they leave a number in doubt."""
    before_decimals: Counter[str] = Counter()
    between_thousands: Counter[str] = Counter()
    doubtful: dict[str, str] = {}  # an example, by its mark
    for text in map(tidied, _one_of_each_form(blocks)):
        if mark := doubtful_mark(text):
            doubtful.setdefault(mark, text)
        elif DECIMAL.fullmatch(text):
            before_decimals.update(mark for mark in ".," if mark in text)
        elif match := GROUPED.fullmatch(text):
            between_thousands[match["thousands"]] += 1
            before_decimals.update(match["mark"] or "")

    thousands_marks = ""
    for mark, example in sorted(doubtful.items()):
        other_mark = "," if mark == "." else "."
        shows_decimals = bool(before_decimals[mark] or between_thousands[other_mark])
        shows_thousands = bool(between_thousands[mark])
        is_presumed = mark in presumed_decimal_marks and not before_decimals[other_mark]
        if shows_decimals == shows_thousands and not is_presumed:
            raise in_doubt(example, table_name)
        if shows_thousands and not shows_decimals:
            thousands_marks += mark
    before_decimals.update(mark for mark in doubtful if mark not in thousands_marks)
    return "," if before_decimals[","] > before_decimals["."] else ".", thousands_marks


def in_doubt(value: str, table_name: str) -> TableError:
    message = tr(
        "In “{layer}”, “{value}” could have thousands or decimals, and its column does not tell. "
        "Write the numbers without a mark between thousands, or give one of them a fourth decimal."
    )
    return TableError(message.format(layer=table_name, value=value))


def joined_text(cells: Sequence[Any], joint: str = "") -> str:
    """All those cells that are text."""
    with suppress(TypeError):
        return joint.join(cells)
    return joint.join(cell for cell in cells if isinstance(cell, str))


def is_coordinate(value: Any) -> bool:
    """Whether the cell can be read on either axis, or as a plain number."""
    return any(isfinite(number_in(value, axis)) for axis in (None, 0, 1))


def tidied(text: str) -> str:
    """With plain digits and single spaces, and without the apostrophe by which a spreadsheet marks a cell as text."""
    narrow = text if text.isascii() else text.translate(FULL_WIDTH)
    return " ".join(narrow.split()).removeprefix("'")


def written_like(example: str, value: float, axis: int | None, usual_mark: str, o_is_east: bool = False) -> str:
    """The value in the notation of the example. `usual_mark` is the decimal mark, if the example shows none."""
    text = tidied(example)
    if axis is None or not (old := ANGLE.fullmatch(text)) or not isfinite(_angle(text, axis)):
        return f"{value:.15g}".replace(".", usual_mark)
    mark = "," if "," in text else usual_mark
    units = [unit for unit in ("degrees", "minutes", "seconds") if old[unit]]
    new = dict(zip(units, sexagesimal(value, len(units), mark)), sign="")
    for unit in units[1:]:
        has_one_digit = len(new[unit].partition(mark)[0]) == 1
        new[unit] = "0" * has_one_digit + new[unit]
    old_letter = old["before"] or old["after"] or ""
    new["before"] = new["after"] = hemisphere_letter(value, axis, old_letter, o_is_east)
    for group in sorted(filter(old.group, new), key=old.start, reverse=True):
        text = text[: old.start(group)] + new[group] + text[old.end(group) :]
    return f"-{text}" if value < 0 and not old_letter else text


def sexagesimal(value: float, count: int, mark: str) -> list[str]:
    """The degrees, minutes and seconds of an angle, or the first `count` of them, without its sign."""
    decimals = ANGLE_DECIMALS[count - 1]
    parts = [round(abs(value) * 60 ** (count - 1), decimals)]
    while len(parts) < count:
        parts[:1] = divmod(parts[0], 60)
    return [f"{part:.{decimals}f}".rstrip("0").rstrip(".").replace(".", mark) for part in parts]


def hemisphere_letter(value: float, axis: int, old_letter: str, o_is_east: bool) -> str:
    """In the language of the table, or of the letter that it replaces."""
    letter = ("EW", "NS")[axis][value < 0]
    if o_is_east:
        return letter.replace("E", "O")
    return letter.replace("W", "O") if old_letter.upper() == "O" else letter


def _plain_numbers(cells: Sequence[Any]) -> np.ndarray:
    """Many times as fast as cell by cell. Raises unless every cell is a plain number, or empty."""
    if set(map(type, cells)) <= {int, float}:
        return np.array(cells, float)
    text = "".join(cells)
    if not text.isascii() or "_" in text:  # Python reads more than we do
        raise ValueError(text)
    if "," in text:
        cells = [cell.replace(",", ".") for cell in cells]
    if "" in cells:
        cells = [cell or "nan" for cell in cells]
    numbers = np.fromiter(map(float, cells), float, len(cells))
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _one_of_each_form(blocks: Iterable[Sequence[Any]]) -> Iterable[str]:
    """The first of all the texts that are written alike. A million cells have only some hundred forms."""
    examples: dict[str, str] = {}
    for cells in blocks:
        text = joined_text(cells, "\0")
        for form, example in zip(text.translate(SAME_DIGITS).split("\0"), text.split("\0")):
            if form not in examples:
                examples[form] = example
    return examples.values()


def _angle(text: str, axis: int) -> float:
    match = ANGLE.fullmatch(text) if len(text) < LONGEST_ANGLE else None
    if not match:
        return nan
    sign, before, degrees, mark, minutes, seconds, after = match.groups("")
    letter = before or after
    if (before and after) or not (letter or mark):  # spaces alone do not show that it is an angle
        return nan
    if (minutes and not degrees.isdigit()) or (seconds and not minutes.isdigit()):  # only the last has decimals
        return nan
    direction = HEMISPHERES[axis].get(letter.upper(), nan) if letter else _sign(match)
    minute_count, second_count = _decimal(minutes or "0"), _decimal(seconds or "0")
    if (sign and direction != _sign(match)) or minute_count >= 60 or second_count >= 60:
        return nan
    return direction * (_decimal(degrees) + minute_count / 60 + second_count / 3600)


def _sign(match: re.Match[str]) -> int:
    return 1 if match["sign"] in (None, "+") else -1


def _decimal(text: str) -> float:
    return float(text.replace(",", "."))


# Both coordinates in one cell: as WKT, such as POINT (11.06 50.96), or as a bare pair, such as (50.96, 11.06)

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
