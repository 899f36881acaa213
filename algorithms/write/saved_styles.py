"""Styles as QGIS stores them: as QML, in a file beside the layer or in a table of its database."""

from __future__ import annotations

from pathlib import Path
from typing import Callable

from osgeo import gdal, ogr
from qgis.core import QgsMapLayer
from qgis.PyQt.QtCore import QDateTime
from qgis.PyQt.QtXml import QDomDocument

from .. import sql
from ..compat import gdal_exceptions

TABLE = "layer_styles"  # where QGIS keeps the styles of a database
NAME = "spatial_outliers"  # what our style is called there

# The columns of that table in a GeoPackage or SpatiaLite file.
COLUMNS = {
    "f_table_catalog": ogr.OFTString,
    "f_table_schema": ogr.OFTString,
    "f_table_name": ogr.OFTString,
    "f_geometry_column": ogr.OFTString,
    "styleName": ogr.OFTString,
    "styleQML": ogr.OFTString,
    "styleSLD": ogr.OFTString,
    "useAsDefault": ogr.OFTInteger,
    "description": ogr.OFTString,
    "owner": ogr.OFTString,
    "ui": ogr.OFTString,
    "update_time": ogr.OFTDateTime,
}

# Gives a layer its look.
Style = Callable[[QgsMapLayer], None]


def as_qml(style: Style, layer: QgsMapLayer) -> str:
    """Style the layer, and return that as QML. For a vector style, an empty layer with the right fields will do."""
    style(layer)
    document = QDomDocument("qgis")
    layer.exportNamedStyle(document)
    return str(document.toString())


@gdal_exceptions()
def save_in_database(path: Path, table: str, qml: str) -> None:
    """Store the default style of a table in a GeoPackage or SpatiaLite file that has none for it yet."""
    database = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE, open_options=["LIST_ALL_TABLES=YES"])
    styles = database.GetLayerByName(TABLE)
    if styles is None:
        styles = _create_table(database)
    values = {
        "f_table_catalog": "",
        "f_table_schema": "",
        "f_table_name": table,
        "f_geometry_column": database.GetLayerByName(table).GetGeometryColumn(),
        "styleName": NAME,
        "styleQML": qml,
        "useAsDefault": 1,
        "update_time": QDateTime.currentDateTimeUtc().toString("yyyy-MM-ddTHH:mm:ssZ"),
    }
    row = ogr.Feature(styles.GetLayerDefn())
    for column, value in values.items():
        row.SetField(column, value)
    styles.CreateFeature(row)


def _create_table(database: gdal.Dataset) -> ogr.Layer:
    styles = database.CreateLayer(TABLE, None, ogr.wkbNone, ["FID=id"])
    for name, kind in COLUMNS.items():
        column = ogr.FieldDefn(name, kind)
        if name == "useAsDefault":
            column.SetSubType(ogr.OFSTBoolean)
        styles.CreateField(column)
    return styles


def retiring(of_table: str) -> list[sql.Sql]:
    """SQL that makes way for a new default style among the rows that meet this condition. The user's own stay."""
    rows = sql.Sql(of_table)
    return [
        sql.statement("DELETE FROM layer_styles WHERE {rows} AND styleName = {ours}", rows=rows, ours=NAME),
        sql.statement("UPDATE layer_styles SET useAsDefault = FALSE WHERE {rows}", rows=rows),
    ]
