"""A layer's metadata as QGIS stores it: as XML, in a .qmd file beside the layer or in a table of its GeoPackage."""

from __future__ import annotations

from osgeo import gdal
from qgis.core import QgsLayerMetadata
from qgis.PyQt.QtXml import QDomDocument

from .. import sql
from ..sql import select

# By this name QGIS knows its own metadata among that of other programs.
QGIS_STANDARD = "http://mrcc.com/qgis.dtd"

# The metadata extension, as the GeoPackage standard defines it.
EXTENSION = "http://www.geopackage.org/spec120/#extension_metadata"
TABLES = {
    "gpkg_metadata": """
        id INTEGER CONSTRAINT m_pk PRIMARY KEY ASC NOT NULL,
        md_scope TEXT NOT NULL DEFAULT 'dataset',
        md_standard_uri TEXT NOT NULL,
        mime_type TEXT NOT NULL DEFAULT 'text/xml',
        metadata TEXT NOT NULL DEFAULT ''
    """,
    "gpkg_metadata_reference": """
        reference_scope TEXT NOT NULL,
        table_name TEXT,
        column_name TEXT,
        row_id_value INTEGER,
        timestamp DATETIME NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ','now')),
        md_file_id INTEGER NOT NULL CONSTRAINT crmr_mfi_fk REFERENCES gpkg_metadata (id),
        md_parent_id INTEGER CONSTRAINT crmr_mpi_fk REFERENCES gpkg_metadata (id)
    """,
}


def as_qmd(metadata: QgsLayerMetadata) -> str:
    document = QDomDocument("qgis")
    root = document.createElement("qgis")
    document.appendChild(root)
    metadata.writeMetadataXml(root, document)
    return str(document.toString())


def save_in_geopackage(database: gdal.Dataset, table: str, metadata: QgsLayerMetadata) -> None:
    """For a table that has no metadata yet."""
    present = {name for (name,) in select(database, "SELECT name FROM sqlite_master")}
    for name in TABLES.keys() - present:
        _create_table(database, name)
    add_text = "INSERT INTO gpkg_metadata (md_standard_uri, metadata) VALUES ({standard}, {qmd})"
    select(database, sql.statement(add_text, standard=QGIS_STANDARD, qmd=as_qmd(metadata)))
    add_reference = """
        INSERT INTO gpkg_metadata_reference (reference_scope, table_name, md_file_id)
        VALUES ('table', {table}, last_insert_rowid())
    """
    select(database, sql.statement(add_reference, table=table))


def _create_table(database: gdal.Dataset, name: str) -> None:
    create = "CREATE TABLE {table} ({columns})"
    select(database, sql.statement(create, table=sql.name(name), columns=sql.Sql(TABLES[name])))
    register = "INSERT INTO gpkg_extensions VALUES ({table}, NULL, 'gpkg_metadata', {definition}, 'read-write')"
    select(database, sql.statement(register, table=name, definition=EXTENSION))
