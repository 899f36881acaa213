"""Tables of records: their numbers, names, groups and coordinates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.records import Records, label_text
from ...core.space.metric import Crs
from ...language import number, shortened, tr
from ..stories import Names
from .markup import Element, TableColumn, element, folded, table, table_rows

# Further entries of a table are folded away.
UNFOLDED = 25


def listing(columns: Sequence[TableColumn], coordinates: np.ndarray, crs: Crs) -> Iterator[Element]:
    """These columns, between the rows' numbers and their coordinates."""
    count = len(coordinates)
    numbers = TableColumn("#", [number(position) for position in range(1, count + 1)], "rank")
    columns = [numbers, *columns, *coordinate_columns(coordinates, crs)]
    positions = range(count)
    yield table(columns, element("tbody", *table_rows(columns, positions[:UNFOLDED])))
    if rest := positions[UNFOLDED:]:
        yield folded(len(rest), table(columns, element("tbody", *table_rows(columns, rest))))
    yield crs_note(crs)


def crs_note(crs: Crs) -> Element:
    return element("p", tr("Coordinates: {crs}.").format(crs=crs.name or tr("no CRS")), class_="note")


def name_column(names: Names, rows: np.ndarray) -> TableColumn:
    return TableColumn(names.heading, [shortened(names.by_row[row]) for row in rows.tolist()], "name")


def group_columns(records: Records, rows: np.ndarray) -> list[TableColumn]:
    """The label of each row's group, if there are groups."""
    if not records.grouped_by:
        return []
    labels = [shortened(label_text(records.labels[group])) for group in records.groups[rows]]
    return [TableColumn(records.grouped_by, labels, "text")]


def coordinate_columns(coordinates: np.ndarray, crs: Crs, heading: str = "{axis}") -> Iterator[TableColumn]:
    """Without separators of thousands, so that they can be pasted. NaN is left blank."""
    axes = [tr("Longitude"), tr("Latitude"), "Z"] if crs.is_geographic else ["X", "Y", "Z"]
    digits = 8 if crs.is_geographic else 9
    mark = decimal_mark()
    for axis, values in zip(axes, coordinates.T):
        cells = ["" if np.isnan(value) else f"{value:.{digits}g}".replace(".", mark) for value in values]
        yield TableColumn(heading.format(axis=axis), cells)


def decimal_mark() -> str:
    return number(0.5)[1]
