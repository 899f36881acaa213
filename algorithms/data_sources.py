"""Where data is stored, and everything that a layer reads."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from osgeo import gdal
from qgis.core import (
    QgsDataSourceUri,
    QgsMapLayer,
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
    QgsVirtualLayerDefinition,
)
from qgis.PyQt.QtCore import QUrl

from ..language import cut_to_bytes
from .compat import gdal_exceptions
from .formats import format_of
from .sql import select

LONGEST_POSTGRES_NAME = 63  # bytes; the server cuts a longer one without an error


@dataclass(frozen=True)
class Store:
    """A whole file, a table in a file, or with no path a table in PostgreSQL. An empty name stands for any."""

    path: Path | None
    table: str = ""
    schema: str = ""
    database: str = ""

    def overlaps(self, other: Store) -> bool:
        """Whether the two could be the same data, or one a part of the other."""
        for ours, theirs in zip(self._stored_names(), other._stored_names()):
            if ours and theirs and ours != theirs:
                return False
        if self.path and other.path:
            return same_file(self.path, other.path)
        return self.path is None and other.path is None

    def _stored_names(self) -> list[str]:
        """As the database compares them. PostgreSQL may tell letter case apart, but ignoring it is the safe side."""
        names = [self.table, self.schema, self.database]
        if self.path is None:
            names = [cut_to_bytes(name, LONGEST_POSTGRES_NAME) for name in names]
        return [name.casefold() for name in names]


def same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return os.path.normcase(first.resolve()) == os.path.normcase(second.resolve())


def address_parts(layer: QgsMapLayer) -> dict[str, Any]:
    """The parts of the layer's address, such as "path" and "layerName"."""
    return _decoded(layer.providerType(), layer.source())


def read_by(layer: QgsMapLayer | None, project: QgsProject | None) -> list[Store]:
    """Every store that the layer reads, also through its joins and the layers that it is built on."""
    if not isinstance(layer, QgsVectorLayer):
        return []
    stores = stored_at(layer.providerType(), layer.source())
    for join in layer.vectorJoins():
        stores += read_by(join.joinLayer(), project)
    if layer.providerType() == "virtual":
        definition = QgsVirtualLayerDefinition.fromUrl(QUrl.fromEncoded(layer.source().encode()))
        for embedded in definition.sourceLayers():
            stores += stored_at(embedded.provider(), embedded.source())
        if project:
            for dependency in layer.dependencies():
                stores += read_by(project.mapLayer(dependency.layerId()), project)
    return stores


def shows(layer: QgsMapLayer, store: Store) -> bool:
    """Whether the layer's own data is in that store."""
    if store.path:  # finding a layer's table may open its file, so first rule out the layers of other files
        path = address_parts(layer).get("path")
        is_candidate = path and same_file(Path(path), store.path)
    else:
        is_candidate = layer.providerType() == "postgres"
    return bool(is_candidate) and stored_at(layer.providerType(), layer.source())[0].overlaps(store)


@gdal_exceptions()
def stored_at(provider: str, source: str) -> list[Store]:
    """Every store that a layer with this address reads. Its own comes first.

    A query, a filter or a view can name other tables. Taking each of its words for one errs on the safe side.
    """
    parts = _decoded(provider, source)
    uri = QgsDataSourceUri(source if provider in ("postgres", "spatialite") else "")
    query = uri.table() if uri.table().startswith("(") else ""
    mentioned = _words(" ".join([uri.sql(), parts.get("subset") or "", query]))

    if provider == "postgres":
        own = Store(None, uri.table(), uri.schema(), uri.database())
        return [own, *(Store(None, table, database=uri.database()) for table in mentioned)]
    if provider == "ogr" and source.upper().startswith(("PG:", "POSTGRESQL:")):
        dataset = gdal.OpenEx(source.partition("|")[0], gdal.OF_VECTOR)
        ((database,),) = select(dataset, "SELECT current_database()::text")
        name = _own_table(dataset, parts)
        bare_name = name.partition("(")[0].rpartition(".")[2]  # GDAL may call it schema.table(geometry)
        return [Store(None, table, database=database) for table in (name, bare_name, *mentioned)]
    if not parts.get("path"):
        return []
    return [Store(Path(parts["path"]))] if provider == "gdal" else _behind_file(provider, parts, mentioned)


def _behind_file(provider: str, parts: dict[str, Any], mentioned: list[str]) -> list[Store]:
    """The tables that are read in a database, the files behind a folder or a VRT, or else just the file."""
    path = Path(parts["path"])
    is_database = provider == "spatialite" or (format_of(path).is_database and path.is_file())
    if not (is_database or path.is_dir() or path.suffix.lower() == ".vrt"):
        return [Store(path)]
    dataset = gdal.OpenEx(parts.get("vsiPrefix", "") + parts["path"], gdal.OF_VECTOR)
    if is_database:
        views = dict(select(dataset, "SELECT lower(name), sql FROM sqlite_master WHERE type = 'view'"))
        tables = [_own_table(dataset, parts), *mentioned]
        for table in tables:  # the list grows by what each view reads
            tables += _words(views.pop(table.lower(), ""))
        return [Store(path, table) for table in tables]
    stores = [Store(Path(file)) for file in (path, *dataset.GetFileList())]
    text = path.read_text(errors="replace") if path.is_file() else ""
    if "PG:" in text.upper():
        stores += [Store(None, word) for word in _words(text.replace('"', " "))]
    return stores


def layer_names(dataset: gdal.Dataset) -> list[str]:
    return [dataset.GetLayer(index).GetName() for index in range(dataset.GetLayerCount())]


def _decoded(provider: str, source: str) -> dict[str, Any]:
    return cast(QgsProviderRegistry, QgsProviderRegistry.instance()).decodeUri(provider, source)


def _own_table(dataset: gdal.Dataset, parts: dict[str, Any]) -> str:
    return parts.get("layerName") or dataset.GetLayer(parts.get("layerId") or 0).GetName()


def _words(text: str) -> list[str]:
    """Every word and every quoted name."""
    return ["".join(spellings) for spellings in re.findall(r'"([^"]+)"|`([^`]+)`|\[([^]]+)]|(\w+)', text)]
