"""From the parameters to the things that a run works with: its readers, its raster, its report and its outputs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingUtils, QgsVectorLayer, QgsWkbTypes

from ..language import tr
from ..report import terms
from .arguments import Arguments, command_line, read_destinations, settings
from .compat import QgsProcessingException, chosen_raster_format, command_line_program
from .html_report import Report
from .messages import parameter_title, require
from .metadata import listed, stored_settings, with_settings
from .raster import Raster
from .read.crs import Transformer
from .read.geometry_column import SHAPE_GEOMETRIES, Locator
from .read.record_reader import RecordReader, check_has_points
from .read.source import Source
from .review.fields import ReviewFields, possible_fields
from .review.previous import Previous
from .review.read import Review, description_of, locate_records
from .write.transaction import Transaction

if TYPE_CHECKING:  # so that a run loads no other algorithm than its own
    from .read.background import BackgroundReader


@dataclass
class Setup(Arguments):
    """For `prepareAlgorithm` alone. Nothing that it hands out refers back to the parameters, a layer or the project."""

    only_points: bool = False  # the algorithm takes no lines or polygons

    def __post_init__(self) -> None:
        self._main = "DEMAND" if self.is_set("DEMAND") and not self.is_set("INPUT") else "INPUT"
        measures = self.algorithm.parameterDefinition("DISTANCES") is not None
        self.distances = self.choice("DISTANCES", terms.distances()) if measures else "planar"
        self.transform = Transformer(self.context.transformContext(), planar=self.distances == "planar")
        self._warnings: list[str] = []
        self._remembered: dict[str, object] = {}  # for the metadata, beside the parameters
        self._copied_fields = 0  # how many of the input go into OUTPUT, at the least

    def points(self, name: str, weight_field: str = "") -> RecordReader:
        """A reader of this layer or table. `weight_field` is the parameter that names its weights."""
        source = self.source(name)
        if self.only_points:
            check_has_points(source)
        is_input = name == self._main
        use_z = self.flag("USE_Z")
        locator = self._locate(source, use_z, self.coordinate_fields() if is_input else [])
        reader = RecordReader(
            source,
            locator,
            self.transform,
            use_z=use_z,
            only_points=self.only_points,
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
        """A reader of the places that these records name; None if they are not to be used. Call it after `previous`."""
        from .read.background import BackgroundReader, text_fields  # only this algorithm needs core.misplaced

        chosen = [points.source.field_index(field) for field in self.fields("PLACE_FIELDS", points.source)]
        own = stored_settings(self._layer("INPUT")) if _added_by_us(points.source) else {}
        earlier = own | stored_settings(self._layer("PREVIOUS"))
        dropped = listed(own, "PLACE_FIELDS_USED") if chosen or not self.flag("USE_PLACES") else []
        left_out = self._leave_out([*listed(earlier, "PLACE_FIELDS_LEFT_OUT"), *dropped], points, chosen)
        if not self.flag("USE_PLACES"):
            if self.is_set("PLACES") or chosen:
                self._warnings.append(tr("PLACES and PLACE_FIELDS were not used, because USE_PLACES is off."))
            return None
        places, name_fields = None, []
        if source := self.optional_source("PLACES"):
            places = RecordReader(source, self._locate(source, False, []), self.transform, only_points=True)
            name_field = self._field_index("PLACES_FIELD", source)
            name_fields = text_fields(source, _added_by_us(source)) if name_field is None else [name_field]
        if left_out and not chosen:  # or a worse field might take the place of the one that was left out
            used = listed(earlier, "PLACE_FIELDS_USED")
            chosen = [index for index, name in enumerate(points.source.fields.names()) if possible_fields(used, name)]
        fields = chosen or text_fields(points.source, _added_by_us(points.source) | left_out)
        return BackgroundReader(points, fields, bool(chosen), places, name_fields, self.transform)

    def review(self, points: RecordReader) -> Review:
        """A reader of the review that these points are, or are to become."""
        if points.source is self.sources["INPUT"]:
            self._copied_fields = points.source.fields.count() - len(_added_by_us(points.source))
        return Review(points, self.coordinate_fields(), self.transform)

    def whole_count(self, name: str) -> int | None:
        """The number of features that the layer has, if a filter or a selection may hide some."""
        layer = self._layer(name, may_load=not self.sources[name].is_plain)  # a plain file's path has no filter
        if layer is None:
            return None
        definition = self.parameters[name]
        is_narrowed = getattr(definition, "selectedFeaturesOnly", False) or getattr(definition, "filterExpression", "")
        if not layer.subsetString():
            return layer.featureCount() if is_narrowed else None
        whole: Any = layer.clone()
        whole.setSubsetString("")
        return whole.featureCount()

    def previous(self, review: Review) -> Previous | None:
        """The review whose work is to be carried over into this one, if any was given."""
        if not self.is_set("PREVIOUS"):
            return None
        source = self.source("PREVIOUS")
        named = self.coordinate_fields() if set(self.coordinate_fields()) <= set(source.fields.names()) else []
        locator = self._locate(source, False, named)
        points = RecordReader(source, locator, self.transform)
        return Previous(self.review(points), review, self._field_index("LABEL_FIELD", review.source))

    def optional_source(self, name: str) -> Source | None:
        return self.source(name) if self.is_set(name) else None

    def raster(self, reader: RecordReader) -> Raster | None:
        """The raster over these points, if one was asked for."""
        cell_size = self.number("CELL_SIZE")
        extent = self.extent("EXTENT")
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

    def report(self) -> Report | None:
        """The report, if one was asked for. Call it after opening every input."""
        if not self.is_set("OUTPUT_REPORT"):
            return None
        require("matplotlib.figure")
        return Report(self.transform, [command_line_program(), "run", self.algorithm.id(), "--"], command_line(self))

    def outputs(self) -> Transaction:
        """Check every destination. Call it last, so that it knows all the inputs that it must not overwrite."""
        inputs = [store for source in self.sources.values() for store in source.stores]
        destinations = read_destinations(self, _subject(self.sources[self._main]))
        transaction = Transaction(destinations, inputs, self.context, _is_review)
        transaction["OUTPUT"].check_width(self._copied_fields)  # before any work is done
        transaction.warnings += self._warnings
        transaction.metadata = with_settings(transaction.metadata, settings(self) | self._remembered)
        for source in self.sources.values():
            source.capture()
        return transaction

    def _layer(self, name: str, may_load: bool = False) -> QgsVectorLayer | None:
        layer = self.raw(name)
        if isinstance(layer, str):
            layer = QgsProcessingUtils.mapLayerFromString(layer, self.context, may_load)
        return layer if isinstance(layer, QgsVectorLayer) else None

    def _leave_out(self, names: list[str], points: RecordReader, chosen: list[int]) -> set[int]:
        """Those of these fields that are not chosen. They stay out of the reviews that follow."""
        fields = {name: set(possible_fields(points.source.fields.names(), name)) for name in names}
        left_out = {name: indices for name, indices in fields.items() if indices and indices.isdisjoint(chosen)}
        if left_out:
            self._remembered["PLACE_FIELDS_LEFT_OUT"] = ";".join(left_out)
            remark = tr("Left out, until you choose them as fields that name places: {fields}.")
            points.remarks.append(remark.format(fields=", ".join(f"“{name}”" for name in left_out)))
        return set().union(*left_out.values())

    def _locate(self, source: Source, use_z: bool, named: list[str]) -> Locator:
        return locate_records(source, use_z, named, self.crs("CRS"), self.transform)

    def _field_index(self, parameter: str, source: Source) -> int | None:
        names = self.fields(parameter, source)
        return source.field_index(names[0]) if names else None


def _added_by_us(source: Source) -> set[int]:
    """The fields that an earlier run added, which name no places."""
    return ReviewFields(source.fields.names(), description_of(source)).ours


def _remarks_on_heights(source: Source, use_z: bool) -> list[str]:
    if use_z:
        return [tr("Heights (Z) are included in the distances.")]
    if QgsWkbTypes.hasZ(source.wkb_type) and QgsWkbTypes.geometryType(source.wkb_type) not in SHAPE_GEOMETRIES:
        return [tr("The layer has Z values, which were not used. Turn on “Use heights (Z)” to include them.")]
    return []


def _subject(source: Source) -> str:
    """What the outputs are named after."""
    if not ReviewFields(source.fields.names()).is_review:
        return source.name
    # Not "wells: misplaced records: cleaned", whose last word the Layers panel would cut off.
    return source.name.rsplit(": ", maxsplit=1)[0]


def _is_review(names: list[str]) -> bool:
    """Whether a table with these columns is for deciding in. A DECISION from before the run is the data's own."""
    fields = ReviewFields(names)
    return bool(fields.named("OUT_ORIGIN") or fields.named("OUT_CAUSE")) or fields.index("DECISION") is not None
