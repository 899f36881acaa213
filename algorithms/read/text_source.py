"""A text file as a source: as it is on disk, or as a layer in QGIS shows it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from qgis.core import QgsField, QgsVectorDataProvider, QgsVectorLayer

from ...core import progress
from ...language import tr
from ..compat import QgsProcessingException, field
from ..field_types import TEXT
from ..fields import joined
from ..tables.block import Block
from ..tables.text_file import Dialect, TextFile
from .integrity import id_offset
from .layer_source import LayerSource
from .table_source import TableSource, column_names, in_blocks


class TextSource(TableSource):
    """Every row of the file, with every column as text."""

    def __init__(self, file: TextFile, view: LayerSource | None, limit: int) -> None:
        super().__init__(file.stored, view, limit)
        self.file = file
        self.driver = "CSV"
        self.fields = joined(field(name, str) for name in column_names(file.names))
        self.count = file.estimated_rows
        self.title_rows = file.title_rows
        if view and set(view.fields.names()) >= set(self.fields.names()):
            self.display_expression = view.display_expression
            self.display_field = view.display_field

    @property
    def dialect(self) -> Dialect:
        return self.file.dialect

    @property
    def separator(self) -> str:
        return self.file.separator

    @property
    def sample(self) -> list[list[Any]]:
        return self.file.sample

    def capture(self) -> None:
        """There is no layer to let go of."""

    def _all_blocks(self, indices: Sequence[int]) -> Iterator[Block]:
        return self.file.blocks(indices)


class Supplier(NamedTuple):
    """Where the values of a field come from."""

    column: int | None  # of the file; None if only the layer has them
    layer_field: int | None  # None if QGIS does not see the column


class ViewedTextSource(TextSource):
    """The file's rows that a layer selects or lets through its filter, with the layer's edits and further fields.

    The text still comes from the file, since QGIS may have taken a title for the header, or missed columns.
    """

    def __init__(self, file: TextFile, layer: QgsVectorLayer, view: LayerSource, limit: int) -> None:
        super().__init__(file, view, limit)
        self._view = view
        edits = layer.editBuffer()
        self._edits: dict[int, dict[int, Any]] = edits.changedAttributeValues() if edits else {}  # by id and field
        self._suppliers: list[Supplier] = []
        fields = []
        for supplier, each in self._fields_with_suppliers(layer):
            self._suppliers.append(supplier)
            fields.append(each)
        self.fields = joined(fields)

    @property
    def sample(self) -> list[list[Any]]:
        layer_rows = self._view.sample
        columns = [
            [row[supplier.column] for row in self.file.sample]
            if supplier.column is not None
            else [row[cast(int, supplier.layer_field)] for row in layer_rows]
            for supplier in self._suppliers
        ]
        return list(map(list, zip(*columns)))

    def capture(self) -> None:
        self._view.capture()

    def _fields_with_suppliers(self, layer: QgsVectorLayer) -> Iterator[tuple[Supplier, QgsField]]:
        stored = cast(QgsVectorDataProvider, layer.dataProvider()).fields()
        shown = layer.fields()
        sees_columns = stored.count() == self.fields.count()
        if not sees_columns:
            if layer.isModified():
                message = tr(
                    "QGIS shows “{layer}” with other columns than its file has, so its edits cannot be placed. "
                    "Discard them, and correct the file in a spreadsheet."
                )
                raise QgsProcessingException(message.format(layer=self.name))
            for column, each in enumerate(self.fields.toList()):
                yield Supplier(column, None), each
        for index, each in enumerate(shown.toList()):
            column = shown.fieldOriginIndex(index)
            is_added = shown.fieldOrigin(index) != stored.fieldOrigin(0)  # joined, virtual or not saved yet
            is_typed = sees_columns and each.type() != TEXT  # by a .csvt file
            if is_added or is_typed:
                yield Supplier(None, index), each
            elif sees_columns:
                is_renamed = each.name() != stored.at(column).name()
                yield Supplier(column, index), each if is_renamed else self.fields.at(column)

    @cached_property
    def _shown(self) -> dict[int, list[Any]]:
        """The layer's features by their ids, with their attributes where the file does not have them all."""
        has_own_fields = any(supplier.column is None for supplier in self._suppliers)
        shown = {}
        with progress.share(0):
            for batch in self._view.batches(self._view.request().setLimit(-1)):
                for feature in batch:
                    is_new = feature.id() < 0
                    shown[feature.id()] = feature.attributes() if has_own_fields or is_new else []
        return shown

    @cached_property
    def _id_offset(self) -> int:
        return id_offset(self.file)

    def _all_blocks(self, indices: Sequence[int]) -> Iterator[Block]:
        suppliers = [self._suppliers[index] for index in indices]
        file_columns = [supplier.column for supplier in suppliers if supplier.column is not None]
        offset = self._id_offset
        for whole in self.file.blocks(file_columns):
            block = whole.where(np.array([fid in self._shown for fid in (whole.ids + offset).tolist()], bool))
            layer_ids = (block.ids + offset).tolist()
            texts = iter(block.columns)
            columns = [
                self._from_layer(layer_ids, supplier)
                if supplier.column is None
                else self._edited(layer_ids, supplier, next(texts))
                for supplier in suppliers
            ]
            yield Block(block.ids, columns)
        new_ids = sorted((fid for fid in self._shown if fid < 0), reverse=True)  # in the order in which they were added
        yield from in_blocks(new_ids, [self._from_layer(new_ids, supplier) for supplier in suppliers])

    def _from_layer(self, layer_ids: list[int], supplier: Supplier) -> Sequence[Any]:
        return [self._shown[fid][cast(int, supplier.layer_field)] for fid in layer_ids]

    def _edited(self, layer_ids: list[int], supplier: Supplier, texts: Sequence[str]) -> Sequence[Any]:
        if not self._edits or supplier.layer_field is None:
            return texts
        return [self._edits.get(fid, {}).get(supplier.layer_field, text) for fid, text in zip(layer_ids, texts)]
