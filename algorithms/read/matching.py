"""Finding a feature's row by its content, where a source gives its features in another order the second time."""

from __future__ import annotations

from functools import cached_property

import numpy as np


class RowMatcher:
    """Hands out each row once. Rows with equal contents have equal verdicts, so any of them will do."""

    def __init__(self, contents: np.ndarray) -> None:
        self._contents = contents
        self._is_taken = np.zeros(len(contents), bool)
        self._passed: dict[int, int] = {}  # for each run of equal contents, how far into it all are taken

    def take(self, rows: np.ndarray) -> None:
        self._is_taken[rows] = True

    def match(self, contents: np.ndarray, expected: np.ndarray) -> np.ndarray | None:
        """Take a row for each content: the expected ones if they fit. None if some content has no row left."""
        is_in_range = expected[-1] < len(self._contents)
        fits = is_in_range and contents.tobytes() == self._contents[expected].tobytes()
        if fits and not self._is_taken[expected].any():
            self.take(expected)
            return expected
        starts = self._contents.searchsorted(contents, "left", self._order)
        ends = self._contents.searchsorted(contents, "right", self._order)
        rows = [self._take_among(start, end) for start, end in zip(starts.tolist(), ends.tolist())]
        return None if None in rows else np.array(rows)

    def _take_among(self, start: int, end: int) -> int | None:
        for position in range(self._passed.get(start, start), end):
            row = int(self._order[position])
            if not self._is_taken[row]:
                self._is_taken[row] = True
                self._passed[start] = position + 1
                return row
        return None

    @cached_property
    def _order(self) -> np.ndarray:
        return self._contents.argsort()
