"""A numbered table of records, with their names and coordinates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.labels import label_text
from ...core.records import Records
from ...core.space.crs import Crs
from ...language import number, shortened, tr
from ..host import Names
from .markup import Element, TableColumn, element, table

# Further rows of a table are folded away.
UNFOLDED = 25


def listing(columns: Sequence[TableColumn], coordinates: np.ndarray, crs: Crs) -> Iterator[Element]:
    """These columns, between the rows' numbers and their coordinates."""
    count = len(coordinates)
    numbers = TableColumn("#", [str(position) for position in range(1, count + 1)])
    columns = [numbers, *columns, *_coordinate_columns(coordinates, crs)]
    yield table(columns, slice(UNFOLDED))
    if count > UNFOLDED:
        summary = element("summary", tr("{count} more").format(count=number(count - UNFOLDED)))
        yield element("details", summary, table(columns, slice(UNFOLDED, None)))
    yield element("p", tr("Coordinates: {crs}.").format(crs=crs.name or tr("no CRS")), class_="note")


def name_column(names: Names, rows: np.ndarray) -> TableColumn:
    return TableColumn(names.heading, [shortened(names.by_row[row]) for row in rows.tolist()], is_text=True)


def group_columns(records: Records, rows: np.ndarray) -> list[TableColumn]:
    """The label of each row's group, if there are groups."""
    if not records.grouped_by:
        return []
    labels = [shortened(label_text(records.labels[group])) for group in records.groups[rows]]
    return [TableColumn(records.grouped_by, labels, is_text=True)]


def _coordinate_columns(coordinates: np.ndarray, crs: Crs) -> Iterator[TableColumn]:
    """Written plainly, so that they can be pasted into QGIS's locator bar."""
    axes = [tr("Longitude"), tr("Latitude"), "Z"] if crs.is_geographic else ["X", "Y", "Z"]
    digits = 8 if crs.is_geographic else 9
    for axis, values in zip(axes, coordinates.T):
        yield TableColumn(axis, [f"{value:.{digits}g}" for value in values])
