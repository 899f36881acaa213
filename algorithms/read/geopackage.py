"""Reading a plain GeoPackage table by SQL, which is many times as fast as feature by feature."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsWkbTypes

from ...core import progress
from .. import sql
from ..compat import gdal_exceptions
from ..sql import ROWS_PER_STATEMENT, key_ranges, select
from .source import Source

# In bytes, the parts of a stored point: a header, perhaps a box, perhaps the start of a MultiPoint, and its WKB.
HEADER_SIZE = 8
BOX_SIZES = (0, 32, 48)
MULTIPOINT_SIZE = 9
WKB_START_SIZE = 5


def srs_id_of(database: gdal.Dataset, table: str) -> int:
    """The file's number for the CRS of this table."""
    query = "SELECT srs_id FROM gpkg_geometry_columns WHERE table_name = {table}"
    return int(select(database, sql.statement(query, table=table))[0][0])


def geometry_header(srs_id: int) -> bytes:
    """What stands before the WKB of a stored geometry: "GP", a version, a flag for little-endian, and its CRS."""
    return struct.pack("<2sBBi", b"GP", 0, 1, srs_id)


@dataclass(frozen=True)
class PlainTable:
    """A GeoPackage table whose rows are just the features of a source."""

    path: Path
    table_name: str
    key: sql.Sql
    geometry: sql.Sql
    columns: list[sql.Sql]  # in the order of the source's fields
    srs_id: int
    has_z: bool
    has_m: bool
    is_multi: bool

    @classmethod
    @gdal_exceptions()
    def of(cls, source: Source) -> PlainTable | None:
        """None if the source is anything else."""
        if not (source.is_plain and source.driver == "GPKG" and source.path and source.id_fields):
            return None
        try:
            dataset, layer = source.as_stored()
            srs_id = srs_id_of(dataset, layer.GetName())
        except (RuntimeError, IndexError):  # it has no geometry, or only QGIS can read it
            return None
        return cls(
            path=source.path,
            table_name=layer.GetName(),
            key=sql.name(layer.GetFIDColumn()),
            geometry=sql.name(layer.GetGeometryColumn()),
            columns=[sql.name(name) for name in source.fields.names()],
            srs_id=srs_id,
            has_z=QgsWkbTypes.hasZ(source.wkb_type),
            has_m=QgsWkbTypes.hasM(source.wkb_type),
            is_multi=QgsWkbTypes.isMultiType(source.wkb_type),
        )

    def ranges(self, fields: list[int], count: int) -> Iterator[tuple[np.ndarray, np.ndarray, list[str]]]:
        """For each range of rows: their ids, their x y z, and a text that is equal where these fields are.

        x is NaN for anything but a single point. `count` is the number of rows, for the progress bar.
        """
        axes = 3 if self.has_z else 2
        for keys, (points, texts) in self.packed([self._packed_points(), self._packed_fields(fields)], count):
            xyz = np.full((len(keys), 3), np.nan)
            xyz[:, :axes] = np.frombuffer(bytes.fromhex(points), "<f8").reshape(len(keys), -1)[:, :axes]
            yield keys, xyz, texts.split(",") if fields else []

    def packed(
        self, aggregates: list[sql.Sql], count: int, size: int = ROWS_PER_STATEMENT
    ) -> Iterator[tuple[np.ndarray, list[str]]]:
        """For each range of rows: their ids, and these texts of them all. GDAL is slow to hand over each row."""
        with gdal_exceptions():
            dataset = gdal.OpenEx(str(self.path), gdal.OF_VECTOR)
        countdown = progress.Countdown(count)
        for rows in key_ranges(dataset, self.name, self.key, size):
            query = sql.statement(
                # An index on a field would change the order of the rows.
                "SELECT group_concat({key}), {aggregates} FROM {table} NOT INDEXED WHERE {rows}",
                key=self.key,
                aggregates=sql.listed(aggregates),
                table=self.name,
                rows=rows,
            )
            with gdal_exceptions():
                ((keys, *texts),) = select(dataset, query)
            if keys:
                ids = np.fromstring(keys, np.int64, sep=",")
                yield ids, [text or "" for text in texts]
                countdown.advance(len(ids))

    @cached_property
    def can_be_attached(self) -> bool:
        """SQLite cannot attach a file in another encoding, nor one with a write-ahead log in a read-only folder."""
        try:
            self.attached()
        except RuntimeError:
            return False
        return True

    @property
    def attaching(self) -> sql.Sql:
        """The statement that opens its file under the name `input`."""
        return sql.statement("ATTACH {path} AS input", path=str(self.path))

    @gdal_exceptions()
    def attached(self) -> gdal.Dataset:
        """An empty database with that done. A file that is opened only for reading could attach none for writing."""
        database = gdal.GetDriverByName("SQLite").Create(":memory:", 0, 0, 0, gdal.GDT_Unknown, ["METADATA=NO"])
        select(database, self.attaching)
        return database

    @property
    def name(self) -> sql.Sql:
        return sql.name(self.table_name)

    @property
    def _dimensions(self) -> int:
        return 2 + self.has_z + self.has_m

    def _packed_fields(self, fields: list[int]) -> sql.Sql:
        values = " || ".join(sql.statement("quote({column})", column=self.columns[index]) for index in fields)
        return sql.statement("group_concat(hex({values}))", values=sql.Sql(values)) if fields else sql.Sql("''")

    def _packed_points(self) -> sql.Sql:
        """In hexadecimal: the last bytes of each single point, which are its coordinates, or else NaNs."""
        coordinates_size = 8 * self._dimensions
        wkb_size = WKB_START_SIZE + coordinates_size
        wkb_type = 1 + 1000 * self.has_z + 2000 * self.has_m
        starts = (0, MULTIPOINT_SIZE) if self.is_multi else (0,)
        return sql.statement(
            "group_concat(CASE WHEN length({geometry}) IN ({sizes}) "
            "AND substr({geometry}, -{wkb_size}, 5) = X{wkb_start} "
            "THEN hex(substr({geometry}, -{coordinates_size})) ELSE {nans} END, '')",
            geometry=self.geometry,
            sizes=sql.listed(HEADER_SIZE + box + start + wkb_size for box in BOX_SIZES for start in starts),
            wkb_size=wkb_size,
            wkb_start="01" + wkb_type.to_bytes(4, "little").hex(),
            coordinates_size=coordinates_size,
            nans="FF" * coordinates_size,
        )
