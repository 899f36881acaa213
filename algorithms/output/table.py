"""A layer to be written, such as a copy of an input with further columns."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, repeat
from typing import Any, Callable

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsFields,
)

from ...core import progress
from ...core.columns import Column
from ..compat import field
from ..fields import joined
from ..read.geopackage import PlainTable
from ..read.points import PointReader
from ..read.source import Source


@dataclass(frozen=True)
class Copy:
    """A table that is just a plain GeoPackage table with columns added, and so can be written in bulk."""

    source: PlainTable
    reader: PointReader
    columns: list[Column]
    wanted: np.ndarray | None


@dataclass(frozen=True)
class Table:
    """A layer to be written."""

    fields: QgsFields
    wkb_type: Any
    crs: QgsCoordinateReferenceSystem
    batches: Iterable[list[QgsFeature]]
    source: Source | None  # of its first fields
    added: dict[str, str]  # the names that the added columns really got
    copy: Copy | None = None

    def rises(self, index: int, least: int) -> bool:
        """Whether this field holds whole numbers from `least` up, which rise from row to row."""
        if not self.source or index in self.source.id_fields:
            return bool(self.source)
        request = self.source.request().setSubsetOfAttributes([index]).setFlags(QgsFeatureRequest.Flag.NoGeometry)
        with progress.share(0.1):
            for batch in self.source.batches(request):
                for value in (feature[index] for feature in batch):
                    if type(value) is not int or value < least:
                        return False
                    least = value + 1
        return True


def extended(
    reader: PointReader,
    columns: list[Column],
    wanted: np.ndarray | None = None,
    change: Callable[[list[QgsFeature], np.ndarray], None] | None = None,
) -> Table:
    """The features of a source, or those of the wanted rows, with further fields. `change` may alter each batch."""
    source, first = reader.source, reader.source.fields.count()

    def batches() -> Iterator[list[QgsFeature]]:
        # Each `map` loops in C, which saves a third of the time.
        for batch, rows in reader.features():
            if wanted is not None:
                batch, rows = list(compress(batch, wanted[rows].tolist())), rows[wanted[rows]]
            if change:
                change(batch, rows)
            deque(map(QgsFeature.resizeAttributes, batch, repeat(first + len(columns))), 0)
            for index, column in enumerate(columns, start=first):
                known = column.known[rows]
                features, values = compress(batch, known.tolist()), column.values[rows[known]].tolist()
                deque(map(QgsFeature.setAttribute, features, repeat(index), values), 0)
            yield batch

    fields = joined([*source.fields.toList(), *(field(column.name, column.kind) for column in columns)])
    added = dict(zip((column.name for column in columns), fields.names()[first:]))
    plain = None if change else reader.plain_table
    # Each geometry holds the number of its CRS, which a new file gives only to those of EPSG.
    copy = Copy(plain, reader, columns, wanted) if plain and source.crs.authid() == f"EPSG:{plain.srs_id}" else None
    return Table(fields, reader.geometries.wkb_type, reader.geometries.crs, batches(), source, added, copy)
