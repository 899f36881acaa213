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

from .compat import gdal_exceptions
from .formats import format_of


@dataclass(frozen=True)
class Store:
    """A whole file, a table in a file, or a table on a server. What is left empty could be anything."""

    path: Path | None
    table: str = ""
    schema: str = ""
    database: str = ""

    def overlaps(self, other: Store) -> bool:
        names = zip((self.table, self.schema, self.database), (other.table, other.schema, other.database))
        same_names = all(not ours or not theirs or ours.casefold() == theirs.casefold() for ours, theirs in names)
        if self.path is None or other.path is None:
            return self.path is other.path and same_names
        return same_names and same_file(self.path, other.path)


def same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return os.path.normcase(first.resolve()) == os.path.normcase(second.resolve())


def address_parts(layer: QgsMapLayer) -> dict[str, Any]:
    return _decoded(layer.providerType(), layer.source())


def read_by(layer: QgsMapLayer | None, project: QgsProject | None) -> list[Store]:
    """Through its joins and whatever it is built on too."""
    if not isinstance(layer, QgsVectorLayer):
        return []
    related: list[QgsMapLayer | None] = [join.joinLayer() for join in layer.vectorJoins()]
    stores = stored_at(layer.providerType(), layer.source())
    if layer.providerType() == "virtual":
        related += [project.mapLayer(dependency.layerId()) for dependency in layer.dependencies() if project]
        for part in QgsVirtualLayerDefinition.fromUrl(QUrl.fromEncoded(layer.source().encode())).sourceLayers():
            stores += stored_at(part.provider(), part.source())
    return stores + [store for other in related for store in read_by(other, project)]


def select(dataset: gdal.Dataset, sql: str) -> list[list[Any]]:
    answer = dataset.ExecuteSQL(sql)
    if answer is None:
        return []
    rows = [[row.GetField(column) for column in range(row.GetFieldCount())] for row in answer]
    dataset.ReleaseResultSet(answer)
    return rows


def _decoded(provider: str, source: str) -> dict[str, Any]:
    return cast(QgsProviderRegistry, QgsProviderRegistry.instance()).decodeUri(provider, source)


def stored_at(provider: str, source: str) -> list[Store]:
    """The layer's own store comes first.

    A query, a filter or a view can name other tables. Taking each of its words for one errs on the safe side.
    """
    parts, uri = _decoded(provider, source), QgsDataSourceUri(source if provider in ("postgres", "spatialite") else "")
    words = _words(f"{uri.sql()} {parts.get('subset') or ''} {uri.table() if uri.table().startswith('(') else ''}")
    if provider == "postgres":
        own = Store(None, uri.table(), uri.schema(), uri.database())
        return [own, *(Store(None, word, database=uri.database()) for word in words)]
    if provider == "ogr" and source.upper().startswith(("PG:", "POSTGRESQL:")):
        with gdal_exceptions():
            dataset = gdal.OpenEx(source.partition("|")[0], gdal.OF_VECTOR)
            name = parts.get("layerName") or dataset.GetLayer(parts.get("layerId") or 0).GetName()
            database = select(dataset, "SELECT current_database()::text")[0][0]
        tables = [name, name.partition("(")[0].rpartition(".")[2], *words]
        return [Store(None, table, database=database) for table in tables]
    if not parts.get("path"):
        return []
    path = Path(parts["path"])
    is_database = provider == "spatialite" or (format_of(path).is_database and path.is_file())
    if provider == "gdal" or not (is_database or path.is_dir() or path.suffix.lower() == ".vrt"):
        return [Store(path)]
    with gdal_exceptions():
        dataset = gdal.OpenEx(parts.get("vsiPrefix", "") + parts["path"], gdal.OF_VECTOR)
        if not is_database:
            text = path.read_text(errors="replace") if path.is_file() else ""
            on_server = [Store(None, word) for word in _words(text.replace('"', " ")) if "PG:" in text.upper()]
            return [*on_server, *(Store(Path(file)) for file in (path, *dataset.GetFileList()))]
        tables = [parts.get("layerName") or dataset.GetLayer(parts.get("layerId") or 0).GetName(), *words]
        views = dict(select(dataset, "SELECT lower(name), sql FROM sqlite_master WHERE type = 'view'"))
    for name in tables:
        tables += _words(views.pop(name.lower(), ""))
    return [Store(path, name) for name in tables]


def _words(sql: str) -> list[str]:
    return ["".join(spellings) for spellings in re.findall(r'"([^"]+)"|`([^`]+)`|\[([^]]+)]|(\w+)', sql)]
