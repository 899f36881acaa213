"""The parameter values of one run: read strictly, and written down so that the run can be repeated.

QGIS itself takes 1,5 for 0 and 2.6 for 3.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from math import isfinite, nan
from pathlib import Path
from typing import Any, TypeVar

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingDestinationParameter,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFeatureSink,
    QgsProcessingUtils,
    QgsProperty,
    QgsReferencedRectangle,
    QgsVectorFileWriter,
)

from ..language import tr
from . import formats
from .compat import OPTIONAL, QgsProcessingException, is_null, temporary_destination
from .data_sources import Store
from .messages import cannot_be
from .read.opening import Opener
from .read.source import Source
from .write.destinations import Destination

Option = TypeVar("Option")
# Such as postgres://dbname=… or memory:name. A Windows drive has too few letters to match.
PROVIDER_AND_ADDRESS = re.compile(r"(\w{3,}):(?://)?(.*)", re.DOTALL)


@dataclass
class Arguments:
    """Each method reads one kind of parameter, and refuses a value that QGIS would misread."""

    algorithm: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext
    sources: dict[str, Source] = field(default_factory=dict, init=False)  # those opened so far, by parameter

    def raw(self, name: str) -> Any:
        """The value without its wrappers. Unlike QGIS's readers, this invents no temporary path."""
        value = self.parameters.get(name)
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            value = value.sink
        elif isinstance(value, QgsProcessingFeatureSourceDefinition):
            value = value.source
        if isinstance(value, QgsProperty):
            value = value.value(self.context.expressionContext())[0]
        return None if is_null(value) or (isinstance(value, str) and not value.strip()) else value

    def is_set(self, name: str) -> bool:
        return self.raw(name) is not None

    def _given_or_default(self, name: str) -> Any:
        definition = self.algorithm.parameterDefinition(name)
        return self.raw(name) if self.is_set(name) or definition is None else definition.defaultValue()

    def number(self, name: str) -> float | None:
        given = self._given_or_default(name)
        if is_null(given):
            return None
        try:
            value = float(given)
        except (TypeError, ValueError):
            value = nan
        if not isfinite(value):
            raise self.refusal(name, tr("Give a number with a decimal point, such as 1.5."))
        return value

    def whole_number(self, name: str) -> int | None:
        value = self.number(name)
        if value is not None and value % 1:
            raise self.refusal(name, tr("Give a whole number."))
        return None if value is None else int(value)

    def flag(self, name: str) -> bool:
        text = str(self._given_or_default(name) or False).lower()
        if text not in ("true", "false", "1", "0"):
            raise self.refusal(name, tr("Give true or false."))
        return text in ("true", "1")

    def choice(self, name: str, options: Iterable[Option]) -> Option:
        by_number = dict(enumerate(options))
        number = self.whole_number(name)
        if number not in by_number:
            raise self.refusal(name, tr("Give a number from 0 to {last}.").format(last=len(by_number) - 1))
        return by_number[number]

    def source(self, name: str) -> Source:
        """What a layer or table parameter holds."""
        value = self.raw(name)
        encoding = str(self.raw("ENCODING") or "").strip()
        opener = Opener(self.parameters.get(name), self.context, encoding, self.coordinate_fields())
        # A path may be that of a loaded layer, whose edits and joins count.
        is_address = isinstance(value, str) and not QgsProcessingUtils.mapLayerFromString(value, self.context, False)
        source = opener.text_file(value) if is_address else None
        if source is None:
            layer = self.algorithm.parameterAsVectorLayer({name: value}, name, self.context)
            if layer is None or not layer.isValid():
                raise self.refusal(name, tr("Check that the layer exists and that QGIS can open it."))
            source = opener.layer(layer)
        self.sources[name] = source
        return source

    def fields(self, name: str, source: Source) -> list[str]:
        """The names that a field parameter holds. A script puts semicolons between them."""
        value = self.raw(name) or []
        if isinstance(value, list):
            names = value
        else:
            names = [value] if value in source.fields.names() else str(value).split(";")
        return [str(each) for each in names if each and not is_null(each)]

    def coordinate_fields(self) -> list[str]:
        """The fields of x and y, or the one that holds both, or nothing."""
        if self.is_set("Y_FIELD") and not self.is_set("X_FIELD"):
            raise QgsProcessingException(tr("Y_FIELD needs X_FIELD too. Name a column there, or leave both empty."))
        names = [str(self.raw(name)) for name in ("X_FIELD", "Y_FIELD") if self.is_set(name)]
        return list(dict.fromkeys(names))

    def crs(self, name: str) -> QgsCoordinateReferenceSystem:
        crs = self.algorithm.parameterAsCrs(self.parameters, name, self.context)
        if isinstance(self.raw(name), (str, int)) and not crs.isValid():
            raise self.refusal(name, tr("Give a CRS such as EPSG:32633, or leave it empty."))
        return crs

    def extent(self, name: str) -> QgsReferencedRectangle | None:
        """The extent in its own CRS, if it names one. QGIS would transform it wrongly at the antimeridian."""
        if not self.is_set(name):
            return None
        given = (self.parameters, name, self.context)
        box = self.algorithm.parameterAsExtent(*given)
        if box.isEmpty() or not box.isFinite():
            raise self.refusal(name, tr("Give xmin,xmax,ymin,ymax around some area, or leave it empty."))
        # For one that names none, QGIS gives the project's CRS, but transforms nothing.
        others = map(QgsCoordinateReferenceSystem, ("EPSG:4326", "EPSG:3857"))
        has_crs = any(self.algorithm.parameterAsExtent(*given, other) != box for other in others)
        crs = self.algorithm.parameterAsExtentCrs(*given) if has_crs else QgsCoordinateReferenceSystem()
        return QgsReferencedRectangle(box, crs)

    def refusal(self, name: str, remedy: str) -> QgsProcessingException:
        return QgsProcessingException(f"{cannot_be(self.algorithm, name, self.raw(name))} {remedy}")


# Destinations


def read_destinations(arguments: Arguments, subject: str) -> dict[str, Destination]:
    """Of each output that is required or asked for, by its parameter. `subject` starts the names of their layers."""
    return {
        each.name(): _destination(arguments, each, subject)  # type: ignore[arg-type]
        for each in arguments.algorithm.destinationParameterDefinitions()
        if arguments.is_set(each.name()) or not each.flags() & OPTIONAL
    }


def _destination(arguments: Arguments, definition: QgsProcessingDestinationParameter, subject: str) -> Destination:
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

    kind = definition.description()
    title = f"{subject}: {kind[0].lower()}{kind[1:]}"  # such as "wells: misplaced records"
    load_as = _load_as(given, definition, title)
    if provider == "memory":
        store = None
        if address not in ("", kind):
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


# Writing the values down


def command_line(given: Arguments) -> dict[str, object]:
    """The arguments with which qgis_process repeats the run, in the folder of its data."""
    values = {each.name(): _value(given, each) for each in given.algorithm.parameterDefinitions()}
    return {name: value for name, value in values.items() if value is not None} | {"OUTPUT": "repeated.gpkg"}


def settings(given: Arguments) -> dict[str, object]:
    """The same without the destinations, and with the algorithm."""
    definitions = [each for each in given.algorithm.parameterDefinitions() if not each.isDestination()]
    return {"ALGORITHM": given.algorithm.id()} | {each.name(): _value(given, each) for each in definitions}


def _value(given: Arguments, definition: QgsProcessingParameterDefinition) -> object:
    """None leaves the parameter out."""
    name = definition.name()
    kind = definition.type()
    if name in given.sources:
        return given.sources[name].short_address  # a whole address might hold a password
    if kind == "enum":
        return given.whole_number(name)
    if kind == "boolean":
        return str(given.flag(name)).lower()
    if not given.is_set(name):
        return None
    if definition.isDestination():
        return "repeated.tif" if kind == "rasterDestination" else None
    if kind == "crs":
        crs = given.crs(name)
        return (crs.authid() or f"PROJ:{crs.toProj()}") if crs.isValid() else None
    if kind == "extent" and (box := given.extent(name)) is not None:
        code = f" [{box.crs().authid()}]" if box.crs().authid() else ""
        return f"{box.xMinimum()},{box.xMaximum()},{box.yMinimum()},{box.yMaximum()}{code}"
    value = given.raw(name)
    return (";".join(value) or None) if isinstance(value, list) else value
