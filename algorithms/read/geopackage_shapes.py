"""Reading the lines and polygons of a plain GeoPackage table by SQL, in a third of the time that QGIS takes."""

from __future__ import annotations

import struct
from collections.abc import Iterator

import numpy as np

from ...core import progress
from ...core.space.geometry import Shapes
from ...core.space.wkb import read_wkb
from .. import sql
from .geopackage import PlainTable
from .shapes import straight_wkb
from .source import Source

ROWS_PER_STATEMENT = 5000
MOST_BYTES = 10_000  # of a geometry that is read by SQL; QGIS is as fast for a larger one

# A stored geometry starts with a header and a box. The header's fourth byte tells how long the two are.
WKB_START_BY_FLAGS = {0x01: 8, 0x03: 40, 0x05: 56, 0x07: 56, 0x09: 72}
# The first bytes of little-endian WKB for the types without curves, with or without Z and M.
PLAIN_TYPES = {struct.pack("<BI", 1, flat + 1000 * axes) for flat in range(1, 7) for axes in range(4)}


def stored_shapes(table: PlainTable, source: Source) -> Iterator[tuple[np.ndarray, Shapes]]:
    """The ids and the shapes of each range of rows. QGIS still reads the odd ones, so that both routes agree."""
    blobs = sql.statement(
        "group_concat(CASE WHEN length({shape}) < {most} THEN hex({shape}) ELSE '' END)",
        shape=table.geometry,
        most=MOST_BYTES,
    )
    for keys, (packed,) in table.packed([blobs], source.count, ROWS_PER_STATEMENT):
        ids = keys.tolist()
        wkbs = dict(zip(ids, map(_plain_wkb, map(bytes.fromhex, packed.split(",")))))
        wkbs |= _by_qgis(source, [each for each, wkb in wkbs.items() if wkb is None])
        try:
            shapes = read_wkb(list(wkbs.values()))
        except ValueError:  # one is damaged
            wkbs |= _by_qgis(source, ids)
            shapes = read_wkb(list(wkbs.values()))
        yield keys, shapes


def _plain_wkb(blob: bytes) -> bytes | None:
    start = WKB_START_BY_FLAGS.get(blob[3]) if blob[:3] == b"GP\0" and len(blob) > 3 else None
    return blob[start:] if start and blob[start : start + 5] in PLAIN_TYPES else None


def _by_qgis(source: Source, ids: list[int]) -> dict[int, bytes]:
    wkbs: dict[int, bytes] = {}
    with progress.share(0):
        for batch in source.batches(source.request().setNoAttributes().setFilterFids(ids)) if ids else ():
            wkbs |= zip([feature.id() for feature in batch], straight_wkb([feature.geometry() for feature in batch]))
    return wkbs
