"""The formats that outputs may have: a row for each. Others drop values, or cannot be replaced safely."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsRasterFileWriter, QgsVectorFileWriter

# Appended to a file's whole name. Those of an earlier result would misdescribe, or corrupt, the new one.
JOURNALS = ("-wal", "-shm", "-journal")
APPENDICES = (*JOURNALS, ".aux.xml", ".ovr", ".msk")
# As Qt numbers them.
OBJECT, BINARY, TIME = 8, 12, 15


@dataclass(frozen=True)
class Format:
    companions: tuple[str, ...] = ()  # suffixes of the other files that it writes or reads
    options: tuple[str, ...] = ()  # for creating a layer
    key: str = ""  # the column that it numbers its rows in
    geometry_column: str = ""
    is_database: bool = False  # takes one more table, and its style
    has_layers: bool = False
    has_geometry: bool = True
    needs_geometry: bool = False
    lacks: tuple[int, ...] = ()  # the field types that it would lose, and so gets as text
    has_one_crs: bool = False  # it reprojects to longitude and latitude
    has_formulas: bool = False  # a spreadsheet takes its text for them


SQLITE = Format((), ("LAUNDER=NO",), "ogc_fid", "GEOMETRY", is_database=True, has_layers=True)
VECTORS = {
    # Its index is built apart, where that can be cancelled.
    ".gpkg": Format((), ("SPATIAL_INDEX=NO",), "fid", "geom", is_database=True, has_layers=True),
    ".shp": Format(
        (".shx", ".dbf", ".prj", ".cpg", ".qpj", ".qix", ".sbn", ".sbx"), needs_geometry=True, lacks=(BINARY,)
    ),
    ".sqlite": SQLITE,
    ".gdb": Format((), (), "OBJECTID", "SHAPE", has_layers=True, lacks=(TIME,)),
    ".geojson": Format(lacks=(BINARY,)),
    ".geojsonl": Format(lacks=(BINARY,), has_one_crs=True),
    ".gml": Format((".xsd", ".gfs"), has_layers=True, lacks=(BINARY,)),
    ".kml": Format(has_layers=True, needs_geometry=True, lacks=(BINARY, TIME), has_one_crs=True),
    # Its index would sort the rows.
    ".fgb": Format(options=("SPATIAL_INDEX=NO",), needs_geometry=True, lacks=(TIME,)),
    ".parquet": Format(lacks=(BINARY,)),
    ".csv": Format((".csvt",), has_geometry=False, lacks=(BINARY,), has_formulas=True),
    ".xlsx": Format(has_layers=True, has_geometry=False, lacks=(BINARY,)),
    ".ods": Format(has_layers=True, has_geometry=False, lacks=(BINARY,)),
}
RASTERS = {
    ".tif": Format(),
    ".tiff": Format(),
    ".img": Format((".ige", ".rrd")),
    ".asc": Format((".prj",)),
    ".bil": Format((".hdr", ".prj", ".stx")),
    ".sdat": Format((".sgrd", ".prj")),
    ".rst": Format((".rdc", ".ref")),
    ".nc": Format(),
}
# With the other names that a SpatiaLite file may have, for adding a table to one.
ALL = {**VECTORS, **RASTERS, **dict.fromkeys((".db", ".sqlite3", ".spatialite"), SQLITE)}


def format_of(path: Path) -> Format:
    return ALL.get(path.suffix.lower(), Format())


def for_layers() -> list[str]:
    """The suffixes that this QGIS can write."""
    return [suffix for suffix in VECTORS if QgsVectorFileWriter.driverForExtension(suffix)]


def for_tables() -> list[str]:
    return [suffix for suffix in for_layers() if not VECTORS[suffix].needs_geometry]


def for_rasters() -> list[str]:
    return [suffix for suffix in RASTERS if QgsRasterFileWriter.driverForExtension(suffix)]
