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
from ..compat import OPTIONAL, temporary_destination
from ..review.fields import ReviewFields
from ..storage import Store
from ..wording import cannot_be
from ..write.destinations import Destination
from .arguments import Arguments

# Such as postgres://dbname=… or memory:name. A Windows drive has too few letters to match.
PROVIDER_AND_ADDRESS = re.compile(r"(\w{3,}):(?://)?(.*)", re.DOTALL)


def read_destinations(arguments: Arguments) -> dict[str, Destination]:
    """The destination of each output that is required or asked for, by its parameter."""
    return {
        each.name(): _destination(arguments, each)  # type: ignore[arg-type]
        for each in arguments.algorithm.destinationParameterDefinitions()
        if arguments.is_set(each.name()) or not each.flags() & OPTIONAL
    }


def is_review(names: list[str]) -> bool:
    """Whether a table with these columns is for deciding in. A DECISION from before the run is the data's own."""
    fields = ReviewFields(names)
    return bool(fields.named("OUT_ORIGIN") or fields.named("OUT_CAUSE")) or fields.index("DECISION") is not None


def _destination(arguments: Arguments, definition: QgsProcessingDestinationParameter) -> Destination:
    name = definition.name()
    is_vector = isinstance(definition, QgsProcessingParameterFeatureSink)
    given = arguments.parameters.get(name)
    if isinstance(given, QgsProcessingOutputLayerDefinition) and given.useRemapping():
        remedy = tr("Appending to a layer could not be undone after a failure. Write a new layer.")
        raise arguments.refusal(name, remedy)

    address = str(arguments.raw(name) or QgsProcessing.TEMPORARY_OUTPUT)
    if address == QgsProcessing.TEMPORARY_OUTPUT:
        address = temporary_destination(definition, arguments.context)
    provider = ""
    if is_vector and (match := PROVIDER_AND_ADDRESS.fullmatch(address)):
        provider, address = match.groups()
    names_table = provider not in ("", "memory") and "table=" in address
    uri = QgsDataSourceUri(address if names_table else "")

    title = _title(arguments, definition)
    load_as = _load_as(given, definition, title)
    if provider == "memory":
        store = None
        if address not in ("", definition.description()):
            title = address
    elif provider in ("postgres", "postgis") and uri.table():
        uri.setSchema(uri.schema() or "public")
        store = Store(None, uri.table(), uri.schema(), uri.database())
    elif provider in ("", "ogr", "spatialite"):
        store = Store(_path(uri.database() or address, definition), uri.table())
    else:
        raise arguments.refusal(name, tr("Save to a file, or to a table in a GeoPackage, SpatiaLite or PostGIS."))

    refusal = cannot_be(arguments.algorithm, name, arguments.raw(name))
    destination = Destination(name, title, refusal, store, provider, uri, is_vector, load_as)
    if destination.path:
        _check_file_name(destination, destination.path, definition)
    return destination


def _title(arguments: Arguments, definition: QgsProcessingDestinationParameter) -> str:
    """Such as "wells: misplaced records"."""
    title = definition.description()
    if "INPUT" not in arguments.sources:
        return title
    source = arguments.sources["INPUT"]
    subject = source.name
    if ReviewFields(source.fields.names()).is_review:
        # Not "wells: misplaced records: cleaned", whose last word the Layers panel would cut off.
        subject = subject.rsplit(": ", maxsplit=1)[0]
    return f"{subject}: {title[0].lower()}{title[1:]}"


def _load_as(
    given: object, definition: QgsProcessingDestinationParameter, title: str
) -> QgsProcessingContext.LayerDetails | None:
    """How the result is to be added to a project, if that was asked."""
    if not isinstance(given, QgsProcessingOutputLayerDefinition) or not given.destinationProject:
        return None
    if definition.type() == "fileDestination":
        return None
    layer_name = given.destinationName or title
    details = QgsProcessingContext.LayerDetails(layer_name, given.destinationProject, definition.name())
    details.forceName = not given.destinationName
    return details


def _path(text: str, definition: QgsProcessingDestinationParameter) -> Path:
    """The file, with the suffix that QGIS would add where it has none."""
    if isinstance(definition, QgsProcessingParameterFeatureSink):
        path = Path(text.partition("|")[0])
        has_suffix = QgsVectorFileWriter.driverForExtension(path.suffix) or formats.format_of(path).is_database
        return Path(text if has_suffix else f"{text}.gpkg")
    path = Path(text)
    return path if path.suffix or path.is_dir() else Path(f"{text}.{definition.defaultFileExtension()}")


def _check_file_name(destination: Destination, path: Path, definition: QgsProcessingDestinationParameter) -> None:
    if "|" in str(path) or "|" in destination.uri.table():
        # For a.gpkg|layername=b, the remedy shows how to add a layer to a.gpkg.
        file = Store(Path(str(path).partition("|")[0]))
        raise replace(destination, store=file).refusal(tr("A name cannot hold “|”."))
    # For layers, letter case counts: given a.SHP, GDAL writes a.shp.
    suffix = path.suffix if destination.is_vector else path.suffix.lower()
    allowed = _allowed_suffixes(destination, definition)
    if suffix not in allowed:
        raise destination.error(tr("End the file name with one of: {formats}").format(formats=" ".join(allowed)))


def _allowed_suffixes(destination: Destination, definition: QgsProcessingDestinationParameter) -> list[str]:
    if destination.uri.table():
        return [suffix for suffix, file_format in formats.ALL.items() if file_format.is_database]
    if isinstance(definition, QgsProcessingParameterFeatureSink):
        return formats.for_layers() if definition.hasGeometry() else formats.for_tables()
    return formats.for_rasters() if definition.type() == "rasterDestination" else [".html", ".htm"]
