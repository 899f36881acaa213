"""Reading a plain GeoPackage table by SQL, which is many times as fast as feature by feature."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsSqliteUtils, QgsWkbTypes

from ...core import progress
from ..compat import gdal_exceptions
from ..storage import select
from .source import Source

# Rows in one statement, between which a run can be cancelled.
RANGE = 100_000


@dataclass(frozen=True)
class PlainTable:
    """The names are quoted for SQL."""

    path: Path
    name: str
    key: str
    geometry: str
    columns: list[str]  # as QGIS numbers its fields
    srs_id: int
    has_z: bool
    has_m: bool

    @classmethod
    @gdal_exceptions()
    def of(cls, source: Source) -> PlainTable | None:
        if not (source.is_plain and source.driver == "GPKG" and source.path and source.id_fields):
            return None
        dataset, layer = source.as_stored()
        table = QgsSqliteUtils.quotedString(layer.GetName())
        srs = select(dataset, f"SELECT srs_id FROM gpkg_geometry_columns WHERE table_name = {table}")  # nosec B608
        names = layer.GetName(), layer.GetFIDColumn(), layer.GetGeometryColumn(), *source.fields.names()
        name, key, geometry, *columns = map(QgsSqliteUtils.quotedIdentifier, names)
        axes = QgsWkbTypes.hasZ(source.wkb_type), QgsWkbTypes.hasM(source.wkb_type)
        return cls(source.path, name, key, geometry, columns, srs[0][0], *axes) if srs else None

    def ranges(self, fields: list[int], count: int) -> Iterator[tuple[np.ndarray, np.ndarray, list[str]]]:
        """Ids, x y z, and a text that is equal where the fields are. x is NaN for anything but a single point."""
        axes = 2 + self.has_z + self.has_m
        size, code = 5 + 8 * axes, 1 + 1000 * self.has_z + 2000 * self.has_m
        # A header, perhaps a box, perhaps the header of a MultiPoint, and the point.
        sizes = tuple(8 + box + multi + size for box in (0, 32, 48) for multi in (0, 9))
        start = f"X'01{code.to_bytes(4, 'little').hex()}'"
        is_point = f"length({self.geometry}) IN {sizes} AND substr({self.geometry}, -{size}, 5) = {start}"
        xyz = f"CASE WHEN {is_point} THEN hex(substr({self.geometry}, -{8 * axes})) ELSE '{'F' * 16 * axes}' END"
        values = " || ".join(f"quote({self.columns[index]})" for index in fields)
        parts = f"group_concat(printf('%016x', {self.key}) || {xyz}, ''), "
        parts += f"group_concat(hex({values}))" if fields else "''"
        needed = ", ".join({self.key, self.geometry, *(self.columns[index] for index in fields)})
        record, where = np.dtype([("id", ">i8"), ("xyz", "<f8", axes)]), "1"
        dataset = gdal_exceptions()(gdal.OpenEx)(str(self.path), gdal.OF_VECTOR)
        while True:
            rows = f"SELECT {needed} FROM {self.name} WHERE {where} ORDER BY {self.key} LIMIT {RANGE}"  # nosec B608
            with gdal_exceptions():
                ((packed, texts),) = select(dataset, f"SELECT {parts} FROM ({rows})")  # nosec B608
            if not packed:
                return
            table = np.frombuffer(bytes.fromhex(packed), record)
            padded = np.pad(table["xyz"][:, : 2 + self.has_z], ((0, 0), (0, 1)), constant_values=np.nan)
            yield table["id"].astype(np.int64), padded[:, :3], texts.split(",") if fields else []
            where = f"{self.key} > {table['id'].max()}"
            progress.advance(len(table) / max(count, len(table)))
            count -= len(table)
