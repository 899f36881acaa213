"""Reading shapes from well-known binary (WKB), which both QGIS and shapely write."""

from __future__ import annotations

import struct
from collections.abc import Sequence

import numpy as np

from .geometry import Kind, Shapes

HEADER = struct.Struct("=xI")  # the byte order, and the type
COUNT = struct.Struct("=I")
XY_SIZE = 16

POINT = 1
LINE = 2
POLYGONS = (3, 17)  # a triangle is written as one

# Z and M add thousands to a type. An older way to mark Z is the highest bit.
EXTRA_AXES = (0, 1, 1, 2)
OLD_Z_BIT = 31


def read_wkb(geometries: Sequence[bytes | None]) -> Shapes:
    """A shape for each geometry, without Z and M. They must be in the machine's byte order, and have no curves.

    Raises ValueError if one is damaged.
    """
    reader = _Reader()
    for row, wkb in enumerate(geometries):
        try:
            is_whole = not wkb or reader.read_geometry(wkb, 0, row) == len(wkb)
        except (struct.error, IndexError):
            is_whole = False
        if not is_whole:
            raise ValueError(f"The geometry in row {row} is damaged.")
    vertices = np.frombuffer(b"".join(reader.paths)).reshape(-1, 2)
    sizes = np.fromiter(map(len, reader.paths), np.intp) // XY_SIZE
    return Shapes(len(geometries), vertices, sizes, np.array(reader.kinds, np.uint8), np.array(reader.rows, np.intp))


class _Reader:
    """Collects paths. Each method reads from a position, and returns the position after what it has read."""

    def __init__(self) -> None:
        self.paths: list[bytes] = []
        self.kinds: list[int] = []
        self.rows: list[int] = []

    def read_geometry(self, wkb: bytes, position: int, row: int) -> int:
        (code,) = HEADER.unpack_from(wkb, position)
        position += HEADER.size
        thousands, flat_type = divmod(code & 0xFFFF, 1000)
        axes = 2 + EXTRA_AXES[thousands] + (code >> OLD_Z_BIT)
        if flat_type == POINT:
            return self._read_path(wkb, position, 1, axes, Kind.POINT, row)
        (count,) = COUNT.unpack_from(wkb, position)
        position += COUNT.size
        if flat_type == LINE:
            return self._read_path(wkb, position, count, axes, Kind.LINE, row)
        for number in range(count):
            if flat_type in POLYGONS:
                (size,) = COUNT.unpack_from(wkb, position)
                kind = Kind.HOLE if number else Kind.SHELL
                position = self._read_path(wkb, position + COUNT.size, size, axes, kind, row)
            else:
                position = self.read_geometry(wkb, position, row)
        return position

    def _read_path(self, wkb: bytes, position: int, size: int, axes: int, kind: int, row: int) -> int:
        end = position + 8 * axes * size
        xy = wkb[position:end]
        if axes > 2:
            xy = np.frombuffer(xy).reshape(size, axes)[:, :2].tobytes()
        if kind > Kind.LINE and xy[:XY_SIZE] != xy[-XY_SIZE:]:  # a ring that was left open
            xy += xy[:XY_SIZE]
        # An empty point is written as NaNs. As a part of something else, it must not make the rest invalid.
        is_empty_part = kind == Kind.POINT and position > HEADER.size and np.isnan(np.frombuffer(xy)).all()
        if size and not is_empty_part:
            self.paths.append(xy)
            self.kinds.append(kind)
            self.rows.append(row)
        return end
