"""From the parameters to the things that a run works with: its readers, its raster, its report and its outputs."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingDestinationParameter,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterFeatureSink,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from ..language import tr
from ..report import terms
from . import formats
from .arguments import Arguments, command_line, settings
from .compat import OPTIONAL, QgsProcessingException, chosen_raster_format, temporary_destination
from .data_sources import Store
from .html_report import Report
from .messages import cannot_be, parameter_title, require
from .metadata import with_settings
from .raster import Raster
from .read.background import BackgroundReader, PlacesReader
from .read.crs import Transformer
from .read.locating import check_has_points, locate
from .read.locator import Locator
from .read.records import RecordReader
from .read.shapes import SHAPE_GEOMETRIES
from .read.source import Source
from .review.fields import ReviewFields
from .review.previous import Previous
from .review.reader import ReviewReader
from .review.table_places import places_of_review
from .write.destinations import Destination
from .write.transaction import Transaction

# Such as postgres://dbname=… or memory:name. A Windows drive has too few letters to match.
PROVIDER_AND_ADDRESS = re.compile(r"(\w{3,}):(?://)?(.*)", re.DOTALL)


class Setup(Arguments):
    """For `prepareAlgorithm` alone. Nothing that it hands out refers back to the parameters, a layer or the project."""

    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        only_points: bool = False,
    ) -> None:
        """`only_points`: the algorithm takes no lines or polygons."""
        super().__init__(algorithm, parameters, context)
        self._only_points = only_points
        measures = algorithm.parameterDefinition("DISTANCES") is not None
        self.distances = self.choice("DISTANCES", terms.distances()) if measures else "planar"
        self.transform = Transformer(context.transformContext(), planar=self.distances == "planar")
        self._warnings: list[str] = []

    def points(self, name: str, weight_field: str = "") -> RecordReader:
        """A reader of this layer or table. `weight_field` is the parameter that names its weights."""
        source = self.source(name)
        if self._only_points:
            check_has_points(source)
        is_input = name == "INPUT"
        use_z = self.flag("USE_Z")
        locator = self._locate(source, use_z, self.coordinate_fields() if is_input else [])
        reader = RecordReader(
            source,
            locator,
            self.transform.describe(locator.crs, source if use_z else None),
            use_z=use_z,
            only_points=self._only_points,
            group_fields=[source.field_index(field) for field in self.fields("GROUP_FIELD", source)],
            name_field=self._field_index("LABEL_FIELD", source) if is_input else None,
            weight_field=self._field_index(weight_field, source),
        )
        if is_input and self.algorithm.parameterDefinition("USE_Z") is not None:
            reader.remarks += _remarks_on_heights(source, use_z)
        return reader

    def optional_points(self, name: str, weight_field: str = "") -> RecordReader | None:
        return self.points(name, weight_field) if self.is_set(name) else None

    def background(self, points: RecordReader) -> BackgroundReader | None:
        """A reader of the places that these records name; None if they are not to be used."""
        if not self.flag("USE_PLACES"):
            if self.is_set("PLACES") or self.fields("PLACE_FIELDS", points.source):
                self._warnings.append(tr("PLACES and PLACE_FIELDS were not used, because USE_PLACES is off."))
            return None
        places = None
        if source := self.optional_source("PLACES"):
            name_field = self._field_index("PLACES_FIELD", source)
            places = PlacesReader(source, name_field, _added_by_us(source), self.crs("CRS"), self.transform)
        chosen = [points.source.field_index(field) for field in self.fields("PLACE_FIELDS", points.source)]
        return BackgroundReader(points, chosen, _added_by_us(points.source), places, self.transform)

    def review(self, points: RecordReader) -> ReviewReader:
        """A reader of the review that these points are, or are to become."""
        return ReviewReader(points, self.coordinate_fields(), self.transform)

    def previous(self, review: ReviewReader) -> Previous | None:
        """The review whose work is to be carried over into this one, if any was given."""
        if not self.is_set("PREVIOUS"):
            return None
        source = self.source("PREVIOUS")
        named = self.coordinate_fields() if set(self.coordinate_fields()) <= set(source.fields.names()) else []
        locator = self._locate(source, False, named)
        points = RecordReader(source, locator, self.transform.describe(locator.crs))
        label_fields = self.fields("LABEL_FIELD", review.source)
        return Previous(self.review(points), review, label_fields[0] if label_fields else "")

    def optional_source(self, name: str) -> Source | None:
        return self.source(name) if self.is_set(name) else None

    def raster(self, reader: RecordReader) -> Raster | None:
        """The raster over these points, if one was asked for."""
        cell_size = self.number("CELL_SIZE")
        extent = self.extent("EXTENT", reader.locator.crs)
        mask = self.optional_source("MASK")
        if not self.is_set("OUTPUT_RASTER"):
            if cell_size or extent or mask:
                unused = tr("The cell size, extent and mask apply only to the raster, and none was asked for.")
                self._warnings.append(unused)
            return None
        if cell_size is not None and cell_size <= 0:
            raise self.refusal("CELL_SIZE", tr("Give a value above 0, or leave it empty."))
        if self.flag("USE_Z") or reader.group_fields:
            message = tr("A raster cannot be made together with {parameter}. Clear that setting, or skip the raster.")
            obstacle = parameter_title(self.algorithm, "USE_Z" if self.flag("USE_Z") else "GROUP_FIELD")
            raise QgsProcessingException(message.format(parameter=obstacle))
        driver = chosen_raster_format(self.parameters.get("OUTPUT_RASTER"))
        return Raster(cell_size, extent, mask, driver, self.transform)

    def report(self, reader: RecordReader) -> Report | None:
        """The report on these points, if one was asked for. Call it after opening every input."""
        if not self.is_set("OUTPUT_REPORT"):
            return None
        require("matplotlib.figure")
        return Report(self.algorithm.id(), command_line(self, reader.locator.crs), self.transform)

    def outputs(self) -> Transaction:
        """Check every destination. Call it last, so that it knows all the inputs that it must not overwrite."""
        inputs = [store for source in self.sources.values() for store in source.stores]
        transaction = Transaction(read_destinations(self), inputs, self.context, is_review)
        transaction.warnings += self._warnings
        transaction.metadata = with_settings(transaction.metadata, settings(self))
        for source in self.sources.values():
            source.capture()
        return transaction

    def _locate(self, source: Source, use_z: bool, named: list[str]) -> Locator:
        crs = self.crs("CRS")
        remembered = None if use_z else places_of_review(source, named, crs, self.transform)
        return remembered or locate(source, use_z, named, crs)

    def _field_index(self, parameter: str, source: Source) -> int | None:
        names = self.fields(parameter, source)
        return source.field_index(names[0]) if names else None


def _added_by_us(source: Source) -> set[int]:
    """The fields that an earlier run added, which name no places."""
    return ReviewFields(source.fields.names()).ours


def _remarks_on_heights(source: Source, use_z: bool) -> list[str]:
    if use_z:
        return [tr("Heights (Z) are included in the distances.")]
    if QgsWkbTypes.hasZ(source.wkb_type) and QgsWkbTypes.geometryType(source.wkb_type) not in SHAPE_GEOMETRIES:
        return [tr("The layer has Z values, which were not used. Turn on “Use heights (Z)” to include them.")]
    return []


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
