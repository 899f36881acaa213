"""A layer that is, or is to become, a review."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...core.origins import TextForm, Traits
from ...language import tr
from ..compat import QgsProcessingException
from ..read.crs import Transformer
from ..read.records import RecordReader
from ..read.shapes import shape_fields
from .fields import ReviewFields
from .own_fields import find_field, to_remember
from .pairs import ColumnPair, Sample
from .projections import Projections
from .table_places import TablePlaces, traits_of


class ReviewReader:
    """Made on the main thread. `named` are the coordinate columns, if the user gave them."""

    def __init__(self, points: RecordReader, named: list[str], transform: Transformer) -> None:
        self.points = points
        self.source = points.source
        self.fields = ReviewFields(self.source.fields.names())
        self.projections = Projections(transform)
        self.crs = self.projections.text_of(points.locator.crs)
        found = [find_field(self.source, name) for name in named]
        self._named = [] if None in found else [index for index in found if index is not None]
        self._sample_size = len(self.source.sample)  # which also fetches the sample while the layer is at hand
        self.is_saved_as_table = isinstance(points.locator, TablePlaces)  # a review without geometry
        # A table is read from its columns only if it remembers nothing, or if the user has named others.
        self._is_read_from_columns = bool(points.locator.columns) and not self.is_saved_as_table
        self.traits = None if self._is_read_from_columns else traits_of(self.source)
        self.shape_fields = shape_fields(self.source)

    @property
    def has_shapes(self) -> bool:
        """Whether the records are lines or polygons, as geometry or as text. Ask it after they have been read."""
        return self.points.has_shapes or (self.is_saved_as_table and bool(self.shape_fields))

    @property
    def has_wkt_column(self) -> bool:
        """Whether its shapes stand in a field by which QGIS, or the review itself, finds them in a table."""
        names = [self.fields.names[index].upper() for index in self.shape_fields]
        return self.is_saved_as_table or "WKT" in names

    def require_review(self) -> None:
        if not self.fields.is_review:
            message = tr(
                "“{layer}” has no field OUTLIER. Run “Find misplaced records” on it first, and use that result."
            )
            raise QgsProcessingException(message.format(layer=self.source.name))

    def all_pairs(self, places: np.ndarray) -> list[ColumnPair]:
        """The columns that hold these places of the records. Any that they were read from come first."""
        first = []
        if self._is_read_from_columns:
            first.append(ColumnPair.of(self.source, self.points.locator.columns, self.crs, self.projections))
        return first + self.further_pairs(places, self.crs, first)

    def further_pairs(self, places: np.ndarray, crs: str, known: list[ColumnPair]) -> list[ColumnPair]:
        """The columns, beyond the known ones, that hold these places of the records."""
        batch, rows = next(self.points.features(range(self.source.fields.count())))
        values = [feature.attributes() for feature in batch[: self._sample_size]]
        sample = Sample(self.source, values, places[rows[: self._sample_size]], crs, self.projections)
        former_places = {*self.fields.named("OLD_X"), *self.fields.named("OLD_Y")}
        skipped = {index for pair in known for index in pair.indices} | former_places | self.fields.ours
        return sample.pairs(self._named, skipped)

    def new_traits(self, pairs: list[ColumnPair], not_own: set[int]) -> Traits:
        """What a review of this layer has to remember."""
        own_names = [name for index, name in enumerate(self.source.fields.names()) if index not in not_own]
        traits = Traits(self.crs, tuple(pair.names for pair in pairs), own_fields=to_remember(own_names))
        dialect = self.source.dialect
        if dialect is None:
            return traits
        # We write UTF-8, which a spreadsheet recognises only by the mark.
        has_bom = dialect.has_bom or not dialect.encoding.lower().startswith("utf-8")
        decimal_mark = pairs[0].columns.decimal_mark if pairs else "."
        text_form = TextForm(dialect.separator, decimal_mark, has_bom, has_crlf=dialect.line_end == "\r\n")
        return replace(traits, text_form=text_form)
