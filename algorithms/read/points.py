"""From features to the core's points, and back from rows to the same features."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import cached_property
from math import nan
from typing import TYPE_CHECKING, Any

import numpy as np
from qgis.core import QgsFeature, QgsFeatureRequest

from ...core import progress
from ...core.records import Records
from ...language import tr
from ..compat import QgsProcessingException
from .columns import weight
from .crs import Transformer
from .geometry import locate
from .geopackage import PlainTable
from .integrity import check_file
from .labels import as_text, labels

if TYPE_CHECKING:
    from ..parameters.arguments import Arguments


class PointReader:
    """A source is read twice. The second time, a feature is known by its content, because ids and order can change."""

    def __init__(self, arguments: Arguments, name: str, transform: Transformer) -> None:
        """For the layer or table parameter `name`, and whichever of the shared parameters the algorithm has."""
        source = self.source = arguments.source(name)
        is_input, use_z = name == "INPUT", arguments.flag("USE_Z")
        self.geometries = locate(source, use_z, arguments.coordinate_fields() if is_input else [], arguments.crs("CRS"))
        self._crs = transform.describe(self.geometries.crs, source if use_z else None)
        self.remarks = list(self.geometries.remarks)  # for the log; reading adds to them
        self.group_fields = [source.field_index(field) for field in arguments.fields("GROUP_FIELD", source)]
        self._label_field = next(map(source.field_index, arguments.fields("LABEL_FIELD", source) * is_input), None)
        weight_fields = arguments.fields("WEIGHT_FIELD", source)[:1] if name == "DEMAND" else []
        self._weight_fields = list(map(source.field_index, weight_fields))
        record = [("xyz", float, 3 if use_z else 2), ("group", np.int32), ("reason", np.uint8)]
        self._record = np.dtype(record + [("weight", float)] * len(weight_fields))
        # Groups are matched as text, because one layer may hold 7 where another holds 7.0 or "7".
        self._groups: dict[Hashable, int] = {} if self.group_fields else {None: 0}
        self.group_values: dict[Hashable, list[Any]] = {None: []}  # by label
        self._stamp = source.stamp()

    @cached_property
    def plain_table(self) -> PlainTable | None:
        return None if self._weight_fields else PlainTable.of(self.source)  # which reads no weights

    def read(self) -> Records:
        self.remarks += check_file(self.source)
        self.ids, self._contents = self._read_all()
        if not len(self.ids):
            message = tr("“{layer}” has no features. Check its filter and selection, or choose another layer.")
            raise QgsProcessingException(message.format(layer=self.source.name))
        table, ordered = self._contents.view(self._record), sorted(self._groups, key=self._sort_key)
        return Records.of(
            table["xyz"],
            reasons=table["reason"],
            groups=np.argsort([self._groups[label] for label in ordered]).astype(np.int32)[table["group"]],
            labels=tuple(ordered),
            grouped_by=", ".join(self.source.fields.at(index).name() for index in self.group_fields) or None,
            crs=self._crs,
            name=self.source.name,
        )

    @property
    def weights(self) -> np.ndarray | None:
        """Of the rows that were read; NaN where the field holds no number."""
        return self._contents.view(self._record)["weight"] if self._weight_fields else None

    def features(self) -> Iterator[tuple[list[QgsFeature], np.ndarray]]:
        """Batches of whole features, each with their rows among the points."""
        is_taken, done = np.zeros(len(self.ids), bool), 0
        for batch in self.source.batches(self.source.request()):
            rows, expected = np.arange(done, done + len(batch)), slice(done, done + len(batch))
            if not (self.source.is_plain and list(map(QgsFeature.id, batch)) == self.ids[expected].tolist()):
                contents = self._content(batch).view(self._contents.dtype)
                if contents.tobytes() != self._contents[expected].tobytes() or is_taken[rows].any():
                    rows = self._rows_like(contents, is_taken)
            is_taken[rows], done = True, done + len(batch)
            self.geometries.complete(batch, self._contents.view(self._record)["xyz"][rows])
            yield batch, rows
        if done != len(self.ids):
            raise self._changed()
        self.check_unchanged()

    def is_untouched(self) -> bool:
        return self.source.stamp() == self._stamp

    def check_unchanged(self) -> None:
        """After the ids of a plain source were trusted. Another table of its file may have been written to."""
        if self.source.is_plain and not self.is_untouched():
            ids, contents = self._read_all()
            if not np.array_equal(ids, self.ids) or contents.tobytes() != self._contents.tobytes():
                raise self._changed()

    def labels(self, rows: np.ndarray) -> tuple[str, list[str]]:
        """A heading, and a name for each of these rows."""
        ids = self.ids[rows].tolist()
        found: dict[tuple[int, bytes], QgsFeature] = {}
        with progress.share(0):
            for batch in self.source.batches(self.source.request().setLimit(-1).setFilterFids(ids)):
                for each, content in zip(batch, self._content(batch)):
                    found[each.id(), content.tobytes()] = QgsFeature(each)
            heading, names = labels(self.source, list(found.values()), self._label_field, self.group_fields)
        by_key = dict(zip(found, names))
        return heading, [by_key.get((key, row.tobytes()), f"#{key}") for key, row in zip(ids, self._contents[rows])]

    def _read_all(self) -> tuple[np.ndarray, np.ndarray]:
        """The id and the content of every feature."""
        ids, records = bytearray(), bytearray()
        needed = [*self.group_fields, *self._weight_fields, *self.geometries.columns]
        request = self.source.request().setSubsetOfAttributes(needed)
        general = ((list(map(QgsFeature.id, batch)), self._content(batch)) for batch in self.source.batches(request))
        for some_ids, contents in self._in_bulk(self.plain_table, request) if self.plain_table else general:
            ids += np.asarray(some_ids, np.int64).tobytes()
            records += contents.tobytes()
        return np.frombuffer(ids, np.int64), np.frombuffer(records, f"V{self._record.itemsize}")

    def _in_bulk(self, table: PlainTable, request: QgsFeatureRequest) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """QGIS still reads the odd geometries and one feature of each group, so that both routes agree."""
        groups: dict[str, int] = {}
        for ids, xyz, texts in table.ranges(self.group_fields, self.source.count):
            contents = np.zeros(len(ids), self._record)
            contents["xyz"] = xyz[:, : contents["xyz"].shape[1]]
            examples = {text: row for row, text in enumerate(texts) if text not in groups}
            odd = [*np.flatnonzero(np.isnan(contents["xyz"]).any(axis=1)).tolist(), *examples.values()]
            row_of = dict(zip(ids[odd].tolist(), odd))
            with progress.share(0):
                for batch in self.source.batches(request.setFilterFids(list(row_of))) if odd else ():
                    contents[[row_of[feature.id()] for feature in batch]] = self._content(batch)
            groups |= zip(examples, contents["group"][list(examples.values())].tolist())
            contents["group"] = list(map(groups.__getitem__, texts)) or 0
            yield ids, contents

    def _content(self, batch: list[QgsFeature]) -> np.ndarray:
        """All that a verdict depends on."""
        table = np.zeros(len(batch), self._record)
        xyz, table["reason"] = self.geometries.coordinates(batch)
        table["xyz"] = np.where(np.isnan(xyz), nan, xyz)  # one bit pattern for every NaN
        for index in self._weight_fields:
            table["weight"] = [weight(feature[index], self.source.name) for feature in batch]
        if self.group_fields:
            values = [[feature[index] for feature in batch] for index in self.group_fields]
            texts = [map(as_text, column) for column in values]
            table["group"] = list(map(self._group, zip(*texts) if texts[1:] else texts[0], zip(*values)))
        return table

    def _group(self, label: Hashable, values: tuple[Any, ...]) -> int:
        if label not in self._groups:
            self._groups[label], self.group_values[label] = len(self._groups), list(values)
        return self._groups[label]

    def _sort_key(self, label: Hashable) -> list[tuple[bool, float, str]]:
        values = [(as_text(value), value) for value in self.group_values[label]]
        return [
            (text is None, value if text and isinstance(value, (int, float)) else 0, text or "")
            for text, value in values
        ]

    def _rows_like(self, contents: np.ndarray, is_taken: np.ndarray) -> np.ndarray:
        """For each content, a row that has it and is not taken yet. Equal contents have equal verdicts."""
        order, passed = self._by_content
        rows = []
        for first, end in zip(*(self._contents.searchsorted(contents, side, order) for side in ("left", "right"))):
            while first < end and first + passed[first] < end and is_taken[order[first + passed[first]]]:
                passed[first] += 1
            if first == end or first + passed[first] == end:
                raise self._changed()
            rows.append(order[first + passed[first]])
            is_taken[rows[-1]] = True
        return np.array(rows)

    @cached_property
    def _by_content(self) -> tuple[np.ndarray, np.ndarray]:
        return self._contents.argsort(), np.zeros(len(self._contents), np.intp)

    def _changed(self) -> QgsProcessingException:
        message = tr("“{layer}” changed while it was being read. Run again, or save a copy and use that.")
        return QgsProcessingException(message.format(layer=self.source.name))
