"""The one form in which rows travel from a source to an output: some at a time, by the column."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

BLOCK_ROWS = 500  # more would outgrow the processor's cache, and keep the garbage collector busy
NUMERIC_BLOCK_ROWS = 20 * BLOCK_ROWS  # where numpy does the work, its calls cost more than the rows
GEOMETRY = -1  # stands for the geometry among the indices of fields. Its column holds WKB, and comes last.


class Block(NamedTuple):
    ids: np.ndarray  # of the rows
    columns: list[Sequence[Any]]  # each has a value for every row; NULL is None

    def where(self, is_wanted: np.ndarray) -> Block:
        """The block with only the wanted rows."""
        if is_wanted.all():
            return self
        if not is_wanted.any():
            return Block(self.ids[:0], [() for _ in self.columns])
        flags = is_wanted.tolist()
        return Block(self.ids[is_wanted], [list(compress(column, flags)) for column in self.columns])
