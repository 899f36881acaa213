"""The neighbourhoods of a batch of query points, in a form small enough to keep for millions."""

from __future__ import annotations

import mmap
from dataclasses import dataclass, replace

import numpy as np

# A smaller array is not worth its own memory map.
LEAST_MAPPED_BYTES = 50_000


@dataclass(frozen=True)
class Neighborhoods:
    """The neighbourhoods of some query points, for one or more values of k.

    Each column of `nearest` lists the locations around one query point, nearest first. The first
    `sizes[k]` of them are its neighbourhood at k. Distances are not kept: they would take four times
    the memory, and measuring them again is cheap.
    """

    rows: np.ndarray  # which of the query points the columns are
    nearest: np.ndarray
    sizes: dict[int, np.ndarray]
    fitted: bool  # the query points are the locations themselves, each first in its own column
    involved: np.ndarray | None = None  # once packed, the locations that `nearest` indexes

    def packed(self) -> Neighborhoods:
        """The same in less memory. A batch involves a few thousand locations, so two bytes can number them."""
        first = self.nearest.min()
        offsets = self.nearest - first
        is_involved = np.zeros(offsets.max() + 1, bool)
        is_involved[offsets] = True
        involved = np.flatnonzero(is_involved)
        numbers = np.empty(len(is_involved), np.min_scalar_type(len(involved)))
        numbers[involved] = np.arange(len(involved))
        involved = (involved + first).astype(np.int32)
        nearest = _returnable(numbers.take(offsets))
        return replace(self, rows=self.rows.astype(np.int32), nearest=nearest, involved=involved)

    def up_to(self, k: int) -> Neighborhoods:
        """Without the neighbours that only a larger k needs."""
        return replace(self, nearest=_returnable(self.nearest[: self.sizes[k].max()]))

    def widened(self) -> Neighborhoods:
        """The same with indices of numpy's own type, which saves a conversion in every `gather`."""
        return replace(self, rows=self.rows.astype(np.intp), nearest=self.nearest.astype(np.intp))

    def gather(self, per_location: np.ndarray, depth: int | None = None) -> np.ndarray:
        """The values of the first `depth` locations in each column."""
        values = per_location if self.involved is None else per_location.take(self.involved, axis=0)
        return values.take(self.nearest[:depth], axis=0)


def _returnable(array: np.ndarray) -> np.ndarray:
    """A copy whose memory goes back to the system once it is dropped, as a thread's ordinary memory may not."""
    if array.nbytes < LEAST_MAPPED_BYTES:
        return array.copy()
    memory = mmap.mmap(-1, array.nbytes, access=mmap.ACCESS_COPY)
    copy = np.frombuffer(memory, array.dtype).reshape(array.shape)
    copy[:] = array
    return copy
