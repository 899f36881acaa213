"""Reading numbers by the column, which also settles whether 530,000 has thousands or decimals."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any, Callable

import numpy as np

from ...language import tr
from . import TableError
from .notation import DECIMAL, GROUPED, SIGN, coordinate, tidied

# Its one mark could stand between thousands, or before three decimals.
DOUBTFUL = re.compile(rf"{SIGN}? ?[1-9]\d{{0,2}}(?P<mark>[.,])\d{{3}}", re.ASCII)
CELLS_FOR_MARK = 4000


def numbers_in(cells: Sequence[Any], axis: int | None) -> np.ndarray:
    """What `coordinate` gives for each cell, but many times as fast where all are plain numbers or empty."""
    if set(map(type, cells)) <= {int, float}:
        return np.array(cells, float)
    with suppress(TypeError, ValueError):
        return _plain_numbers(cells)
    return np.array([coordinate(cell, axis) for cell in cells], float)


class NumberColumns:
    """Columns of numbers that are written alike, such as x and y, or one of weights.

    `all_cells` gives every cell of them, and is called only if a number is in doubt. `presumed_marks` are taken for
    decimal marks where no cell tells.
    """

    def __init__(self, table_name: str, all_cells: Callable[[], Iterable[Any]], presumed_marks: str) -> None:
        self._table_name = table_name
        self._all_cells = all_cells
        self._presumed_marks = presumed_marks

    def read(self, cells: Sequence[Any], axis: int | None = None) -> np.ndarray:
        """NaN where a cell holds no number."""
        numbers = numbers_in(cells, axis)
        if axis is not None:  # degrees have no thousands
            return numbers
        for row in np.flatnonzero(np.abs(numbers) < 1000).tolist():
            doubtful = DOUBTFUL.fullmatch(tidied(cells[row])) if isinstance(cells[row], str) else None
            if doubtful and self._has_thousands(doubtful):
                numbers[row] = round(numbers[row] * 1000)
        return numbers

    def decimal_mark(self, in_degrees: bool) -> str:
        """The one that most cells use, of the first that have any."""
        marked = (cell for cell in self._all_cells() if isinstance(cell, str) and ("." in cell or "," in cell))
        uses = MarkUses(islice(marked, CELLS_FOR_MARK))
        counts = (
            uses.before_decimals + uses.doubtful if in_degrees or not uses.between_thousands else uses.before_decimals
        )
        return "," if counts[","] > counts["."] else "."

    def _has_thousands(self, doubtful: re.Match[str]) -> bool:
        mark = doubtful["mark"]
        other_mark = "," if mark == "." else "."
        uses = self._uses
        shows_decimals = bool(uses.before_decimals[mark] or uses.between_thousands[other_mark])
        shows_thousands = bool(uses.between_thousands[mark])
        if shows_decimals != shows_thousands:
            return shows_thousands
        if mark in self._presumed_marks and not uses.before_decimals[other_mark]:
            return False
        message = tr(
            "In “{layer}”, “{value}” could have thousands or decimals, and its column does not tell. "
            "Write the numbers without a mark between thousands, or give one of them a fourth decimal."
        )
        raise TableError(message.format(layer=self._table_name, value=doubtful.string))

    @cached_property
    def _uses(self) -> MarkUses:
        return MarkUses(self._all_cells())


class MarkUses:
    """How many cells use the point and the comma in each way."""

    def __init__(self, cells: Iterable[Any]) -> None:
        self.before_decimals: Counter[str] = Counter()
        self.between_thousands: Counter[str] = Counter()
        self.doubtful: Counter[str] = Counter()
        for cell in cells:
            if isinstance(cell, str):
                self._count(tidied(cell))

    def _count(self, text: str) -> None:
        if match := DOUBTFUL.fullmatch(text):
            self.doubtful[match["mark"]] += 1
        elif DECIMAL.fullmatch(text):
            self.before_decimals.update(mark for mark in ".," if mark in text)
        elif match := GROUPED.fullmatch(text):
            self.between_thousands[match["thousands"]] += 1
            self.before_decimals.update(match["mark"] or "")


def _plain_numbers(cells: Sequence[str]) -> np.ndarray:
    """Raises unless every cell is a plain number as text, or empty."""
    text = "".join(cells)
    if not text.isascii() or "_" in text:  # Python reads more than we do
        raise ValueError(text)
    if "," in text:
        cells = [cell.replace(",", ".") for cell in cells]
    if "" in cells:
        cells = [cell or "nan" for cell in cells]
    numbers = np.fromiter(map(float, cells), float, len(cells))
    return np.where(np.isfinite(numbers), numbers, np.nan)
