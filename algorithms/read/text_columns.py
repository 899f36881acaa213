"""The columns of a source that may name places: those with text or whole numbers."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from qgis.core import QgsFeature

from ...core.misplaced import TextColumn, may_name_places
from ..compat import is_null
from ..review.fields import ReviewFields
from .cell_text import as_text
from .records import RecordReader
from .source import Source
from .tables.block import Block

MEASUREMENT = re.compile(r"\s*[-+]?\d*[.,]\d+\s*")
# Longer texts are descriptions.
LONGEST_TEXT = 200
# A column with more distinct values holds ids or remarks, unless its heading says otherwise. They would fill memory.
MOST_VALUES = 200_000


def text_fields(source: Source, other_than: Collection[int] = ()) -> list[int]:
    """Judged by the first rows. The fields that an earlier run added are no evidence."""
    skipped = {*other_than, *source.id_fields, *ReviewFields(source.fields.names()).ours}
    sample = source.sample
    return [
        index
        for index in range(source.fields.count())
        if index not in skipped and _holds_words([row[index] for row in sample])
    ]


def read_texts(points: RecordReader, fields: Sequence[int], keep_all: bool = False) -> list[TextColumn]:
    """These fields, in the order of the records. Call it after `points.read`."""
    source = points.source
    if not fields:
        return []
    if source.is_plain:
        return text_columns(source, fields, source.blocks(fields), points.ids, keep_all)
    # A view or a query may number its features anew each time, so they are known by their content.
    blocks = (block_of(batch, fields, rows) for batch, rows in points.features())
    return text_columns(source, fields, blocks, np.arange(len(points.ids)), keep_all)


def block_of(batch: Sequence[QgsFeature], fields: Sequence[int], ids: np.ndarray) -> Block:
    return Block(ids, [[feature[index] for feature in batch] for index in fields])


def text_columns(
    source: Source, fields: Sequence[int], blocks: Iterable[Block], ids: np.ndarray, keep_all: bool
) -> list[TextColumn]:
    """The blocks of these fields as columns, in the order of `ids`."""
    names = [source.fields.at(index).name() for index in fields]
    coders = {position: _Coder() for position in range(len(fields))}
    read_ids = [np.empty(0, np.int64)]
    for block in blocks:
        read_ids.append(block.ids)
        for position, coder in list(coders.items()):
            coder.add(block.columns[position])
            if len(coder) > MOST_VALUES and not keep_all and not may_name_places(names[position]):
                del coders[position]
    order = _order(np.concatenate(read_ids), ids, source) if coders else None
    return [TextColumn(names[position], list(coder), coder.codes()[order]) for position, coder in coders.items()]


class _Coder(dict[Any, int]):
    """Numbers the distinct values of a column as they arrive."""

    def __init__(self) -> None:
        super().__init__()
        self._blocks: list[np.ndarray] = []

    def __missing__(self, value: Any) -> int:
        self[value] = len(self)
        return self[value]

    def add(self, values: Sequence[Any]) -> None:
        if not set(map(type, values)) <= {str, int}:
            values = list(_plain(values))
        self._blocks.append(np.fromiter(map(self.__getitem__, values), np.int32, len(values)))

    def codes(self) -> np.ndarray:
        codes = np.concatenate(self._blocks)
        return np.where(codes == self.get("", -1), np.int32(-1), codes)


def _plain(values: Sequence[Any]) -> Iterator[Any]:
    for value in values:
        yield value if type(value) in (str, int) else as_text(value) or ""


def _holds_words(values: list[Any]) -> bool:
    known = [value for value in values if not is_null(value) and value != ""]
    return 2 * sum(map(_is_word, known)) >= len(known)


def _is_word(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) <= LONGEST_TEXT and not MEASUREMENT.fullmatch(value)
    return type(value) is int or (isinstance(value, float) and value.is_integer())


def _order(read_ids: np.ndarray, ids: np.ndarray, source: Source) -> np.ndarray | slice:
    """Where each of the ids was read. A source may give its features in another order for other fields."""
    if np.array_equal(read_ids, ids):
        return slice(None)
    if not np.array_equal(np.sort(read_ids), np.sort(ids)):
        raise source.changed_error()
    return read_ids.argsort()[ids.argsort().argsort()]
