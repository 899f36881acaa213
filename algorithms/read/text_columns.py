"""The columns of a source that may name places: those with text or whole numbers."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np

from ...core.misplaced import TextColumn, may_name_places
from ..compat import is_null
from ..review.fields import ReviewFields
from ..tables.block import Block
from .cell_text import as_text
from .records import RecordReader
from .source import Source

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
    return text_columns(points.source, fields, points.blocks(fields), keep_all) if fields else []


def text_columns(source: Source, fields: Sequence[int], blocks: Iterable[Block], keep_all: bool) -> list[TextColumn]:
    """The blocks of these fields as columns. The ids of a block are its rows."""
    names = [source.fields.at(index).name() for index in fields]
    coders = {position: _Coder() for position in range(len(fields))}
    rows = [np.empty(0, np.int64)]
    for block in blocks:
        rows.append(block.ids)
        for position, coder in list(coders.items()):
            coder.add(block.columns[position])
            if len(coder.numbers) > MOST_VALUES and not keep_all and not may_name_places(names[position]):
                del coders[position]
    return [coder.column(names[position], np.concatenate(rows)) for position, coder in coders.items()]


class _Coder:
    """Numbers the distinct values of a column as they arrive."""

    def __init__(self) -> None:
        self.numbers: dict[Any, int] = defaultdict(count().__next__)
        self._blocks = [np.empty(0, np.int32)]

    def add(self, values: Sequence[Any]) -> None:
        if not set(map(type, values)) <= {str, int}:
            values = list(_plain(values))
        self._blocks.append(np.fromiter(map(self.numbers.__getitem__, values), np.int32, len(values)))

    def column(self, name: str, rows: np.ndarray) -> TextColumn:
        """`rows` are those of the values, in the order in which they arrived."""
        codes = np.empty(len(rows), np.int32)
        codes[rows] = np.concatenate(self._blocks)
        codes[codes == self.numbers.get("", -1)] = -1
        return TextColumn(name, list(self.numbers), codes)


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
