"""A layer's style and metadata as QGIS stores them: as XML, in files beside the layer or in tables of its database."""

from __future__ import annotations

from typing import Callable

from osgeo import gdal
from qgis.core import QgsLayerMetadata, QgsMapLayer, QgsVectorLayer
from qgis.PyQt.QtXml import QDomDocument

from .. import sql
from ..compat import save_default_style_in_database

TABLE = "layer_styles"  # where QGIS keeps the styles of a database
NAME = "spatial_outliers"  # what our style is called there
QGIS_STANDARD = "http://mrcc.com/qgis.dtd"  # by this name QGIS knows its own metadata in a GeoPackage

# Gives a layer its look.
Style = Callable[[QgsMapLayer], None]


def as_qml(style: Style, layer: QgsMapLayer) -> str:
    """Style the layer, and return that as QML. For a vector style, an empty layer with the right fields will do."""
    style(layer)
    document = QDomDocument("qgis")
    layer.exportNamedStyle(document)
    return str(document.toString())


def as_qmd(metadata: QgsLayerMetadata) -> str:
    document = QDomDocument("qgis")
    root = document.createElement("qgis")
    document.appendChild(root)
    metadata.writeMetadataXml(root, document)
    return str(document.toString())


def save_style(style: Style, layer: QgsVectorLayer) -> str:
    """As the default style in the layer's database, which must have none of ours for it. Returns any error."""
    style(layer)
    return save_default_style_in_database(layer, NAME)


def retiring(of_table: str) -> list[sql.Sql]:
    """SQL that makes way for a new default style among the rows that meet this condition. The user's own stay."""
    rows = sql.Sql(of_table)
    return [
        sql.statement("DELETE FROM layer_styles WHERE {rows} AND styleName = {ours}", rows=rows, ours=NAME),
        sql.statement("UPDATE layer_styles SET useAsDefault = FALSE WHERE {rows}", rows=rows),
    ]


def save_in_geopackage(database: gdal.Dataset, table: str, metadata: QgsLayerMetadata) -> None:
    """For a table that has no metadata yet. QGIS's own call would need a second connection, outside our transaction.

    Given any metadata, GDAL makes the standard's tables and a row in each. That row then gets our text.
    """
    database.GetLayerByName(table).SetMetadataItem("PLACEHOLDER", "1")
    update = """
        UPDATE gpkg_metadata SET md_standard_uri = {standard}, metadata = {qmd}
        WHERE id IN (SELECT md_file_id FROM gpkg_metadata_reference WHERE table_name = {table})
    """
    sql.select(database, sql.statement(update, standard=QGIS_STANDARD, qmd=as_qmd(metadata), table=table))
