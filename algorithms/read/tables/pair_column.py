"""A column in which each cell holds both coordinates."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Callable, cast

from ....core.space.metric import DEGREES
from .notation import coordinate, written_like
from .pairs import IN_BRACKETS, PLAIN, WKT, Pair, has_x_first, pair_in, with_parts
from .vocabulary import meaning_of

# A few latitudes beyond 90 are errors. More than this share of a column shows that they are longitudes.
MOST_ERRORS = 0.05


class PairColumn:
    """`all_cells` gives every cell of it, and is called only if the order of a pair is in doubt."""

    def __init__(self, name: str, first_cells: Sequence[Any], all_cells: Callable[[], Iterable[Any]]) -> None:
        self.has_guessed_order = False  # latitude was taken to be first, with nothing to show it
        self._meaning = meaning_of(name)
        self._first_pairs = list(filter(None, map(pair_in, first_cells)))
        self._all_cells = all_cells

    def likely_crs(self) -> str:
        """The one that its WKT names; else longitude and latitude, or none if most pairs are too large for that."""
        pairs = self._first_pairs
        if pairs and pairs[0].re is WKT and pairs[0]["srid"]:
            return f"EPSG:{pairs[0]['srid']}"
        large = [pair for pair in pairs if max(_sizes(pair)) > 360]
        return "" if 2 * len(large) > len(pairs) else DEGREES

    def all_parts(self) -> Iterator[str]:
        """Both coordinates of every pair."""
        for pair in filter(None, map(pair_in, self._all_cells())):
            yield from pair.group("first", "second")

    def split(self, cells: Sequence[Any], in_degrees: bool) -> tuple[list[str], list[str]]:
        """The texts of x and of y, which are empty where a cell holds no pair."""
        xs = []
        ys = []
        for pair in map(pair_in, cells):
            first, second = pair.group("first", "second") if pair else ("", "")
            x, y = (first, second) if pair and self._has_x_first(pair, in_degrees) else (second, first)
            xs.append(x)
            ys.append(y)
        return xs, ys

    def written(self, cell: Any, x: float, y: float, in_degrees: bool, decimal_mark: str) -> str:
        """The cell with a new place in it. One that holds no pair takes its form from the first of the column."""
        example = pair_in(cell) or self._usual_form()
        axes = (0, 1) if self._has_x_first(example, in_degrees) else (1, 0)
        texts = [
            written_like(old, (x, y)[axis], axis if in_degrees else None, decimal_mark)
            for old, axis in zip(example.group("first", "second"), axes)
        ]
        return with_parts(example, *texts)

    def _usual_form(self) -> Pair:
        """Without the address or the height that may stand with a pair, since those belong to its own row."""
        text = "0, 0"
        if self._first_pairs:
            first = self._first_pairs[0]
            brackets = IN_BRACKETS.search(first.string)
            if first.re is WKT:
                text = f"SRID={first['srid']};POINT (0 0)" if first["srid"] else "POINT (0 0)"
            else:
                text = brackets[0] if brackets else first.string
        return cast(Pair, pair_in(text))

    def _has_x_first(self, pair: Pair, in_degrees: bool) -> bool:
        """As the pair tells, or else the column's name, or else the sizes of all its degrees."""
        if (told := has_x_first(pair)) is not None:
            return told
        meaning = self._meaning
        # In degrees, columns called "xy" hold either order.
        if meaning and len(meaning.axes) == 2 and meaning.family.in_degrees == in_degrees:
            return meaning.axes[0] == 0
        if not in_degrees:
            return True
        self.has_guessed_order = self._sizes_say_x_first is None
        return bool(self._sizes_say_x_first)

    @cached_property
    def _sizes_say_x_first(self) -> bool | None:
        """None if they leave it in doubt."""
        count = 0
        lead = 0  # of the pairs that need longitude first over those that need it second
        for pair in filter(None, map(pair_in, self._all_cells())):
            first, second = _sizes(pair)
            count += 1
            lead += second <= 90 < first <= 360
            lead -= first <= 90 < second <= 360
        return lead > 0 if abs(lead) > MOST_ERRORS * count else None


def _sizes(pair: Pair) -> list[float]:
    read: Callable[[str], float] = float if pair.re is PLAIN else coordinate
    return [abs(read(text)) for text in pair.group("first", "second")]
