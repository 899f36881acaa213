"""What to call a feature in a report, a message or the field NEAREST, and which other fields describe it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import Any

from qgis.core import QgsExpression, QgsFeature, QgsFeatureRequest, QgsFields

from ...core import progress
from ...core.column_types import NAMING_SAMPLE, describing_columns, naming_column
from ...language import tr
from ..attributes import as_text, text_in
from ..tables.block import GEOMETRY, Block
from ..tables.finding import Cells, named_candidates
from .geometry_column import fill_features
from .source import Source

Rows = Sequence[Iterable[Any]]  # the first of a layer, as features or as lists of values


class Naming:
    """Names come from the chosen field, or as the user has the layer display its features, or from `naming_field`."""

    def __init__(self, source: Source, chosen: int | None, skipped: Collection[int]) -> None:
        self._source = source
        fields = source.fields
        with progress.share(0):
            first_blocks = islice(source.blocks(range(fields.count())), 1)
            sample = [row for _, columns in first_blocks for row in zip(*columns)][:NAMING_SAMPLE]
        self._expression = QgsExpression(source.display_expression)
        referenced = self._expression.referencedColumns() - {QgsFeatureRequest.ALL_ATTRIBUTES}
        in_name = list(map(fields.lookupField, referenced))
        # It names other fields than ours if QGIS took a title for the header.
        is_displayed = chosen is None and self._expression.isValid() and -1 not in in_name
        self._is_computed = is_displayed and not self._expression.isField()
        if not is_displayed:
            index = naming_field(fields, sample, skipped) if chosen is None else chosen
            in_name = [] if index is None else [index]
        if self._is_computed:
            self.heading = tr("Feature")
            self.needed = [*range(fields.count()), GEOMETRY]  # the fields that `names` takes
        else:
            self.heading = fields.at(in_name[0]).name() if in_name else tr("Feature id")
            self.needed = in_name
        self.describing_fields = describing_fields(fields, sample, {*skipped, *in_name})

    def names(self, block: Block) -> list[str]:
        ids = block.ids.tolist()
        values: Iterable[object] = block.columns[0] if self.needed else ids
        if self._is_computed:
            features = [QgsFeature(self._source.fields, fid) for fid in ids]
            fill_features(features, block)
            values = map(self._evaluated, features)
        return [as_text(value) or f"#{fid}" for value, fid in zip(values, ids)]

    def _evaluated(self, feature: QgsFeature) -> object:
        self._source.expression_context.setFeature(feature)
        return self._expression.evaluate(self._source.expression_context)


def naming_field(fields: QgsFields, rows: Rows, skipped: Collection[int] = ()) -> int | None:
    """The field by which a person would name the rows. None if none serves."""
    return naming_column(_samples(fields, rows, skipped))


def describing_fields(fields: QgsFields, rows: Rows, skipped: Collection[int | None]) -> list[int]:
    return describing_columns(_samples(fields, rows, skipped))


def description(values: Iterable[object]) -> str:
    """Of a feature, from its values in the describing fields."""
    return ", ".join(filter(None, map(text_in, values)))


def _samples(fields: QgsFields, rows: Rows, skipped: Collection[int | None]) -> dict[int, tuple[str, list[str]]]:
    coordinates = {index for each in named_candidates(Cells.of_rows(fields.names(), [])) for index in each.columns}
    return {
        index: (heading, [as_text(value) or "" for value in values])
        for index, (heading, values) in enumerate(zip(fields.names(), zip(*rows)))
        if index not in skipped and index not in coordinates
    }
