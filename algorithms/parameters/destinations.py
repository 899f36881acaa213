"""Where each output goes, read as QGIS would read it."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingDestinationParameter,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterFeatureSink,
    QgsVectorFileWriter,
)

from ...language import tr
from .. import formats
from ..compat import OPTIONAL
from ..errors import cannot_be
from ..output.destinations import Destination
from ..storage import Store
from .arguments import Arguments


def read_destinations(arguments: Arguments) -> dict[str, Destination]:
    return {
        each.name(): _destination(arguments, each)  # type: ignore[arg-type]
        for each in arguments.algorithm.destinationParameterDefinitions()
        if arguments.is_set(each.name()) or not each.flags() & OPTIONAL
    }


def _destination(arguments: Arguments, definition: QgsProcessingDestinationParameter) -> Destination:
    name, title, load_as = definition.name(), definition.description(), None
    if "INPUT" in arguments.sources:
        title = f"{arguments.sources['INPUT'].name}: {title[0].lower()}{title[1:]}"
    given, text = arguments.parameters.get(name), str(arguments.raw(name) or QgsProcessing.TEMPORARY_OUTPUT)
    if isinstance(given, QgsProcessingOutputLayerDefinition):
        if given.useRemapping():
            remedy = tr("Appending to a layer could not be undone after a failure. Write a new layer.")
            raise arguments.refusal(name, remedy)
        if given.destinationProject and definition.type() != "fileDestination":
            load_as = QgsProcessingContext.LayerDetails(given.destinationName or title, given.destinationProject, name)
            load_as.forceName = not given.destinationName
    if text == QgsProcessing.TEMPORARY_OUTPUT:
        text = definition.generateTemporaryDestination()
    is_vector = isinstance(definition, QgsProcessingParameterFeatureSink)
    match = re.fullmatch(r"(\w{3,}):(?://)?(.*)", text, re.DOTALL) if is_vector else None
    provider, text = match.groups() if match else ("", text)
    uri = QgsDataSourceUri(text if provider not in ("", "memory") and "table=" in text else "")
    store = None
    if provider == "memory":
        title = title if text in ("", definition.description()) else text
    elif provider in ("postgres", "postgis") and uri.table():
        uri.setSchema(uri.schema() or "public")
        store = Store(None, uri.table(), uri.schema(), uri.database())
    elif provider in ("", "ogr", "spatialite"):
        store = Store(_path(uri.database() or text, definition, is_vector), uri.table())
    else:
        raise arguments.refusal(name, tr("Save to a file, or to a table in a GeoPackage, SpatiaLite or PostGIS."))
    refusal = cannot_be(arguments.algorithm, name, arguments.raw(name))
    destination = Destination(name, title, refusal, store, provider, uri, is_vector, load_as)
    if destination.path:
        _check_format(destination, destination.path, definition)
    return destination


def _path(text: str, definition: QgsProcessingDestinationParameter, is_vector: bool) -> Path:
    path = Path(text.partition("|")[0] if is_vector else text)
    has_suffix = QgsVectorFileWriter.driverForExtension(path.suffix) or formats.format_of(path).is_database
    if is_vector and not has_suffix:
        return Path(f"{text}.gpkg")
    return Path(text if path.suffix or path.is_dir() else f"{text}.{definition.defaultFileExtension()}")


def _check_format(destination: Destination, path: Path, definition: QgsProcessingDestinationParameter) -> None:
    if "|" in destination.address.replace("|layername=", "", bool(destination.uri.table())):
        raise replace(destination, store=Store(Path(str(path).partition("|")[0]))).refusal(
            tr("A name cannot hold “|”.")
        )
    if destination.uri.table():
        suffixes = [suffix for suffix, row in formats.ALL.items() if row.is_database]
    elif isinstance(definition, QgsProcessingParameterFeatureSink):
        suffixes = formats.for_layers() if definition.hasGeometry() else formats.for_tables()
    else:
        suffixes = formats.for_rasters() if definition.type() == "rasterDestination" else [".html", ".htm"]
    # For layers, letter case counts: given a.SHP, GDAL writes a.shp.
    if (path.suffix if destination.is_vector else path.suffix.lower()) not in suffixes:
        raise destination.error(tr("End the file name with one of: {formats}").format(formats=" ".join(suffixes)))
