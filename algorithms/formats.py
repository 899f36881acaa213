"""The formats that outputs may have, and what each can hold. Others drop values, or cannot be replaced safely."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Flag, auto
from pathlib import Path
from typing import Any

from qgis.core import QgsRasterFileWriter, QgsVectorFileWriter

# Appended to a file's whole name. Those of an earlier result would misdescribe, or corrupt, the new one.
JOURNALS = ("-wal", "-shm", "-journal")
FINGERPRINT_ENDING = ".fingerprint"
APPENDICES = (*JOURNALS, FINGERPRINT_ENDING, ".aux.xml", ".ovr", ".msk")
# Without this option, GDAL writes a text in brackets to GeoJSON as a list or an object.
TEXT_STAYS_TEXT = "AUTODETECT_JSON_STRINGS=NO"
# With 17 digits GDAL still tidies 0.30000000000000004 to 0.3. With 21 it does not, but writes 0.1 with all of them.
USUAL_DIGITS = "SIGNIFICANT_FIGURES=17"
ALL_DIGITS = "SIGNIFICANT_FIGURES=21"


class Holds(Flag):
    """What a format may hold, beyond text, finite numbers and straight shapes."""

    NOTHING = 0
    # A field with values that the format does not hold is written as text.
    INFINITY = auto()
    DATES = auto()
    TIMES = auto()
    DATE_TIMES = auto()
    MILLISECONDS = auto()
    UTC = auto()
    ZONES = auto()
    BYTES = auto()
    LISTS = auto()
    JSON = auto()
    # Without these, the value is written as NULL, which means the same.
    NAN = auto()
    EMPTY_SHAPES = auto()
    # Without these, the run stops.
    CONTROL_CHARACTERS = auto()
    MEASURES = auto()
    CURVES = auto()
    MIXED_DIMENSIONS = auto()  # such as 2D points among 3D ones
    MIXED_SHAPES = auto()  # such as points among lines


FLOATS = Holds.INFINITY | Holds.NAN
MOMENTS = Holds.DATE_TIMES | Holds.MILLISECONDS | Holds.UTC | Holds.ZONES
MIXTURES = Holds.MIXED_DIMENSIONS | Holds.MIXED_SHAPES


@dataclass(frozen=True)
class Format:
    driver: str = ""  # GDAL's name for it
    companions: tuple[str, ...] = ()  # suffixes of the other files that it writes or reads
    file_options: tuple[str, ...] = ()
    layer_options: tuple[str, ...] = ()
    key: str = ""  # the column that it numbers its rows in
    least_key: int = 1
    geometry_column: str = ""
    reserved_names: tuple[str, ...] = ()  # fields to which it gives a meaning of its own, in lower case
    is_database: bool = False  # takes one more table, and its style
    has_layers: bool = False
    has_geometry: bool = True
    needs_geometry: bool = False
    has_one_crs: bool = False  # longitude and latitude
    counts_in_header: bool = False  # it says how many rows it has, however many are there
    is_sink: bool = False  # QGIS writes it, and not GDAL
    is_geojson: bool = False  # its features have ids apart from their fields, and each has a line of the file
    holds: Holds = ~Holds.NOTHING
    largest_integer: int = 2**63
    number_form: str = ""  # where it writes real numbers as text, with too few digits for some
    first_year: int = 1
    most_rows: int | None = None
    most_fields: int | None = 1998  # all rows pass through SQLite, which has 2,000 columns with the key and geometry
    longest_text: int | None = None  # bytes
    longest_name: int | None = None  # bytes
    not_in_names: str = ""  # characters

    def lacks_option(self, option: str) -> bool:
        """Whether it is one of the layer options, but unknown to this version of GDAL."""
        if option not in self.layer_options:
            return False
        return option.partition("=")[0] not in (_driver(self).GetMetadataItem("DS_LAYER_CREATIONOPTIONLIST") or "")


GEOPACKAGE = Format(
    "GPKG",
    layer_options=("SPATIAL_INDEX=NO",),  # it is built apart, where that can be cancelled
    key="fid",
    least_key=0,
    geometry_column="geom",
    is_database=True,
    has_layers=True,
    holds=~(Holds.NAN | Holds.TIMES | Holds.LISTS | Holds.JSON),
)
SQLITE = Format(
    "SQLite",
    layer_options=("LAUNDER=NO",),
    key="ogc_fid",
    reserved_names=("ogc_fid",),  # GDAL hides a field of that name unless it is the key
    geometry_column="GEOMETRY",
    is_database=True,
    has_layers=True,
    holds=~(Holds.NAN | Holds.LISTS | Holds.JSON),
)
SPATIALITE = replace(
    SQLITE,
    file_options=("SPATIALITE=YES",),
    holds=SQLITE.holds & ~(Holds.EMPTY_SHAPES | Holds.CURVES | Holds.MIXED_DIMENSIONS),
)
SHAPEFILE = Format(
    "ESRI Shapefile",
    companions=(".shx", ".dbf", ".prj", ".cpg", ".qpj", ".qix", ".sbn", ".sbx"),
    layer_options=("ENCODING=UTF-8", "DBF_EOF_CHAR=NO"),  # we add it once; GDAL would after every row
    needs_geometry=True,
    holds=FLOATS | Holds.DATES | Holds.CONTROL_CHARACTERS | Holds.MEASURES,
    largest_integer=10**17 - 1,
    counts_in_header=True,
    longest_text=254,
    longest_name=10,
)
GEODATABASE = Format(
    "OpenFileGDB",
    key="OBJECTID",
    geometry_column="SHAPE",
    counts_in_header=True,
    has_layers=True,
    holds=~(Holds.TIMES | Holds.MILLISECONDS | Holds.ZONES | Holds.LISTS | Holds.JSON | Holds.EMPTY_SHAPES | MIXTURES),
    largest_integer=2**31 - 1,
    first_year=1970,
)
GEOJSON = Format(
    "GeoJSON",
    layer_options=(USUAL_DIGITS, TEXT_STAYS_TEXT),
    is_geojson=True,
    holds=Holds.DATES | Holds.TIMES | MOMENTS | Holds.JSON | Holds.CONTROL_CHARACTERS | MIXTURES,
)
GEOJSON_LINES = replace(
    GEOJSON,
    driver="GeoJSONSeq",
    layer_options=(*GEOJSON.layer_options, "COORDINATE_PRECISION=-1"),  # or it keeps 7 decimals
    has_one_crs=True,
)
GML = Format(
    "GML",
    companions=(".xsd", ".gfs"),
    reserved_names=("gml_id", "geometryproperty"),
    has_layers=True,
    holds=FLOATS | Holds.DATES | Holds.TIMES | MOMENTS | Holds.CURVES | Holds.MIXED_SHAPES,
    number_form=".15g",
)
KML = Format(
    "LIBKML",  # GDAL's other driver for KML reads no fields back
    reserved_names=(
        *("id", "timestamp", "begin", "end", "altitudemode", "tessellate", "extrude"),
        *("visibility", "draworder", "icon", "heading", "tilt", "roll", "snippet"),
        *("model", "scale_x", "scale_y", "scale_z", "networklink", "photooverlay"),
        *("near", "leftfov", "rightfov", "bottomfov", "topfov"),
    ),
    has_layers=True,
    needs_geometry=True,
    has_one_crs=True,
    holds=FLOATS | Holds.MIXED_SHAPES,
    number_form=".15g",
    not_in_names='"<>&',
    largest_integer=2**31 - 1,
)
FLATGEOBUF = Format(
    "FlatGeobuf",
    layer_options=("SPATIAL_INDEX=NO",),  # it would sort the rows
    counts_in_header=True,
    needs_geometry=True,
    holds=~(Holds.DATES | Holds.TIMES | Holds.LISTS | Holds.JSON | Holds.EMPTY_SHAPES | Holds.MIXED_DIMENSIONS),
)
PARQUET = Format(
    "Parquet",
    layer_options=("POLYGON_ORIENTATION=UNMODIFIED",),
    reserved_names=("geometry", "geometry_bbox"),
    holds=~(Holds.ZONES | Holds.JSON | Holds.MEASURES | Holds.CURVES),
    first_year=1970,
)
CSV = Format(
    "CSV", companions=(".csvt",), has_geometry=False, holds=Holds.NAN | Holds.CONTROL_CHARACTERS, most_fields=None
)
XLSX = Format(
    "XLSX",
    has_layers=True,
    has_geometry=False,
    holds=Holds.DATES | Holds.TIMES | Holds.DATE_TIMES,
    largest_integer=10**15,
    number_form=".16g",
    first_year=1901,
    most_rows=2**20 - 1,  # below the header; spreadsheets would drop the others
    longest_text=32_767,
)
ODS = replace(XLSX, driver="ODS", number_form=".16f", first_year=1, longest_text=None)
MEMORY = Format(is_sink=True, most_fields=None)
POSTGIS = Format(
    is_sink=True, holds=~(Holds.ZONES | Holds.BYTES | Holds.LISTS | Holds.MIXED_DIMENSIONS), most_fields=1598
)

VECTORS = {
    ".gpkg": GEOPACKAGE,
    ".shp": SHAPEFILE,
    ".sqlite": SQLITE,
    ".gdb": GEODATABASE,
    ".geojson": GEOJSON,
    ".geojsonl": GEOJSON_LINES,
    ".gml": GML,
    ".kml": KML,
    ".fgb": FLATGEOBUF,
    ".parquet": PARQUET,
    ".csv": CSV,
    ".xlsx": XLSX,
    ".ods": ODS,
}
RASTERS = {
    ".tif": Format(),
    ".tiff": Format(),
    ".img": Format(companions=(".ige", ".rrd")),
    ".asc": Format(companions=(".prj",)),
    ".bil": Format(companions=(".hdr", ".prj", ".stx")),
    ".sdat": Format(companions=(".sgrd", ".prj")),
    ".rst": Format(companions=(".rdc", ".ref")),
    ".nc": Format(),
}
# With the other names that a SpatiaLite file may have, for adding a table to one.
ALL = {**VECTORS, **RASTERS, **dict.fromkeys((".db", ".sqlite3", ".spatialite"), SQLITE)}


def format_of(path: Path) -> Format:
    return ALL.get(path.suffix.lower(), Format())


def for_layers() -> list[str]:
    """The suffixes that this QGIS can write."""
    drivers = {suffix: _driver(VECTORS[suffix]) for suffix in filter(QgsVectorFileWriter.driverForExtension, VECTORS)}
    return [suffix for suffix, driver in drivers.items() if driver and driver.GetMetadataItem("DCAP_CREATE")]


def for_tables() -> list[str]:
    return [suffix for suffix in for_layers() if not VECTORS[suffix].needs_geometry]


def for_rasters() -> list[str]:
    return [suffix for suffix in RASTERS if QgsRasterFileWriter.driverForExtension(suffix)]


def _driver(file_format: Format) -> Any:
    from osgeo import gdal  # late, so that QGIS starts quickly

    return gdal.GetDriverByName(file_format.driver)
