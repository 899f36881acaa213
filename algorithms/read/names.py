"""What to call a feature in a report, a message or the field NEAREST, and which other fields describe it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import numpy as np
from qgis.core import QgsExpression, QgsFeature, QgsFields, QgsVectorLayerUtils

from ...core.column_types import NAMING_SAMPLE, describing_columns, naming_column
from ...language import tr
from ..attributes import as_text, text_in
from ..tables.block import GEOMETRY, Block
from ..tables.finding import Cells, named_candidates
from .geometry_column import as_features
from .source import Source


class Naming:
    """Names come from the chosen field, or as the layer displays its features, or else from `naming_field`."""

    def __init__(self, source: Source, chosen: int | None, skipped: Collection[int]) -> None:
        self._source = source
        self._skipped = skipped
        self._expression = QgsExpression(source.display_expression)
        self._is_computed = chosen is None and self._expression.isValid() and not self._expression.isField()
        if self._is_computed:
            self.heading = tr("Feature")
            self.needed = [*range(source.fields.count()), GEOMETRY]  # the fields that `names` takes
        else:
            index = self._default_field() if chosen is None else chosen
            self.heading = tr("Feature id") if index is None else source.fields.at(index).name()
            self.needed = [] if index is None else [index]

    def names(self, block: Block) -> list[str]:
        ids = block.ids.tolist()
        values: Iterable[object] = block.columns[0] if self.needed else ids
        if self._is_computed:
            values = map(self._evaluated, as_features(block, self._source.fields))
        return [as_text(value) or f"#{fid}" for value, fid in zip(values, ids)]

    def describing_fields(self) -> list[int]:
        fields = self._source.fields
        in_name = map(fields.indexOf, self._expression.referencedColumns()) if self._is_computed else self.needed
        return describing_fields(fields, self._sample, {*self._skipped, *in_name})

    def _default_field(self) -> int | None:
        """The layer's display field if the user chose it, since QGIS's own guess can be any text."""
        source = self._source
        displayed = source.fields.indexOf(source.display_field)
        if displayed >= 0 and source.display_field != QgsVectorLayerUtils.guessFriendlyIdentifierField(source.fields):
            return displayed
        return naming_field(source.fields, self._sample, self._skipped)

    @cached_property
    def _sample(self) -> list[QgsFeature]:
        for ids, columns in self._source.blocks(range(self._source.fields.count())):
            first = Block(ids, [*columns, [None] * len(ids)]).where(np.arange(len(ids)) < NAMING_SAMPLE)
            return as_features(first, self._source.fields)
        return []

    def _evaluated(self, feature: QgsFeature) -> object:
        self._source.expression_context.setFeature(feature)
        return self._expression.evaluate(self._source.expression_context)


def naming_field(fields: QgsFields, features: Sequence[QgsFeature], skipped: Collection[int] = ()) -> int | None:
    """The field by which a person would name a layer's features, given the first of them. None if none serves."""
    return naming_column(_samples(fields, features, skipped))


def describing_fields(fields: QgsFields, features: Sequence[QgsFeature], skipped: Collection[int | None]) -> list[int]:
    return describing_columns(_samples(fields, features, skipped))


def description(values: Iterable[object]) -> str:
    """Of a feature, from its values in the describing fields."""
    return ", ".join(filter(None, map(text_in, values)))


def _samples(
    fields: QgsFields, features: Sequence[QgsFeature], skipped: Collection[int | None]
) -> dict[int, tuple[str, list[str]]]:
    coordinates = {index for each in named_candidates(Cells.of_rows(fields.names(), [])) for index in each.columns}
    columns = zip(*(feature.attributes() for feature in features))
    return {
        index: (heading, [as_text(value) or "" for value in values])
        for index, (heading, values) in enumerate(zip(fields.names(), columns))
        if index not in skipped and index not in coordinates
    }
