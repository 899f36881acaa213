"""The parts of a page, such as figures and tables of records. They are elements, so users' text is always escaped."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element as Element  # it builds markup and parses none  # nosec B405

import numpy as np

from ..core.records import Records, label_text
from ..core.space.metric import Crs
from ..language import number, shortened, tr
from .summary import Names

# Further entries of a table are folded away.
UNFOLDED = 25


class TableColumn(NamedTuple):
    heading: str
    cells: Sequence[str]
    look: str = "number"  # its class: "number", "rank", "text", or "name" for what heads a row
    notes: Sequence[str] = ()  # a second line for each cell


def element(tag: str, *content: Element | str, **attributes: str) -> Element:
    """An element that holds text and then other elements. Write `class` as `class_`, and `a-b` as `a_b`."""
    node = Element(tag, {name.rstrip("_").replace("_", "-"): value for name, value in attributes.items()})
    node.text = "".join(part for part in content if isinstance(part, str))
    node.extend([part for part in content if not isinstance(part, str)])
    return node


def section(title: str, *content: Element, **attributes: str) -> Element:
    return element("section", element("h2", title), *content, **attributes)


def image(svg: bytes, description: str, look: str = "chart") -> Element:
    return element("img", src=f"data:image/svg+xml;base64,{b64encode(svg).decode()}", alt=description, class_=look)


def figure(picture: Element, caption: str) -> Element:
    return element("figure", picture, element("figcaption", caption))


def table(columns: Sequence[TableColumn], entries: Sequence[Element] = ()) -> Element:
    """With all the rows of the columns, unless `entries` are given: rows, or groups of them."""
    headings = (element("th", column.heading, class_=column.look, scope="col") for column in columns)
    # On a narrow screen, the style sheet sets each row of a wide table as a few lines of its own.
    look = "wide" if len(columns) > 3 else "narrow"
    return element("table", element("thead", element("tr", *headings)), *(entries or table_rows(columns)), class_=look)


def table_rows(columns: Sequence[TableColumn]) -> list[Element]:
    def cell(column: TableColumn, position: int) -> Element:
        note = [element("span", text, class_="note") for text in column.notes[position : position + 1] if text]
        return element("td", column.cells[position], *note, class_=column.look, data_heading=column.heading)

    positions = range(len(columns[0].cells))
    return [element("tr", *(cell(column, position) for column in columns)) for position in positions]


def long_table(columns: Sequence[TableColumn], entries: Sequence[Element], crs: Crs) -> Iterator[Element]:
    """A table of places in this CRS. All but its first entries open on a click."""
    yield table(columns, entries[:UNFOLDED])
    if rest := entries[UNFOLDED:]:
        more = element("summary", tr("{count} more").format(count=number(len(rest))))
        yield element("details", more, table(columns, rest))
    yield element("p", tr("Coordinates: {crs}.").format(crs=crs.name or tr("no CRS")), class_="note")


def listing(columns: Sequence[TableColumn], coordinates: np.ndarray, crs: Crs) -> Iterator[Element]:
    """These columns, between the rows' numbers and their coordinates."""
    numbers = TableColumn("#", [number(position + 1) for position in range(len(coordinates))], "rank")
    columns = [numbers, *columns, *coordinate_columns(coordinates, crs)]
    return long_table(columns, table_rows(columns), crs)


def name_columns(names: Names, records: Records, rows: np.ndarray) -> Iterator[TableColumn]:
    """The name of each row over its description, its nearest in the reference, and its group."""

    def texts(by_row: Mapping[int, str]) -> list[str]:
        return [shortened(by_row.get(row, "")) for row in rows.tolist()]

    yield TableColumn(names.heading, texts(names.by_row), "name", texts(names.descriptions))
    if names.nearest:
        yield TableColumn(tr("Nearest"), texts(names.nearest), "text")
    if records.grouped_by:
        labels = [shortened(label_text(records.labels[group])) for group in records.groups[rows]]
        yield TableColumn(records.grouped_by, labels, "text")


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
