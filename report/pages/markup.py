"""HTML as a tree of elements, so that users' text is escaped wherever it appears."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element as Element  # it builds markup and parses none  # nosec B405

from ...language import number, tr


class TableColumn(NamedTuple):
    heading: str
    cells: Sequence[str]
    look: str = "number"  # its class: "number", "rank", "text", or "name" for what heads a row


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


def folded(count: int, content: Element) -> Element:
    """Content that opens on a click. It has this many entries."""
    return element("details", element("summary", tr("{count} more").format(count=number(count))), content)


def table(columns: Sequence[TableColumn], *bodies: Element) -> Element:
    """With all the rows of the columns, unless `bodies` are given."""
    headings = (element("th", column.heading, class_=column.look, scope="col") for column in columns)
    bodies = bodies or (element("tbody", *table_rows(columns, range(len(columns[0].cells)))),)
    # On a narrow screen, the style sheet sets each row of a wide table as a few lines of its own.
    look = "wide" if len(columns) > 3 else "narrow"
    return element("table", element("thead", element("tr", *headings)), *bodies, class_=look)


def table_rows(columns: Sequence[TableColumn], positions: range) -> list[Element]:
    def cell(column: TableColumn, position: int) -> Element:
        return element("td", column.cells[position], class_=column.look, data_heading=column.heading)

    return [element("tr", *(cell(column, position) for column in columns)) for position in positions]
