"""HTML as a tree of elements, so that users' text is escaped wherever it appears."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element as Element  # nosec B405: builds markup, parses none

LONG_CELL = 40  # characters


class TableColumn(NamedTuple):
    heading: str
    cells: Sequence[str]
    is_text: bool = False  # rather than numbers


def element(tag: str, *content: Element | str, **attributes: str) -> Element:
    """An element that holds text or other elements. Write `class` as `class_`."""
    node = Element(tag, {name.rstrip("_"): value for name, value in attributes.items()})
    node.text = "".join(part for part in content if isinstance(part, str))
    node.extend([part for part in content if not isinstance(part, str)])
    return node


def section(title: str, *content: Element, **attributes: str) -> Element:
    return element("section", element("h2", title), *content, **attributes)


def image(svg: bytes, description: str) -> Element:
    return element("img", src=f"data:image/svg+xml;base64,{b64encode(svg).decode()}", alt=description)


def figure(picture: Element, caption: str) -> Element:
    return element("figure", picture, element("figcaption", caption))


def table(columns: Sequence[TableColumn], rows: slice = slice(None)) -> Element:
    header = element("tr", *(_cell("th", column.heading, column) for column in columns))
    body = element("tbody")
    for row in range(len(columns[0].cells))[rows]:
        body.append(element("tr", *(_cell("td", column.cells[row], column) for column in columns)))
    return element("table", element("thead", header), body)


def _cell(tag: str, text: str, column: TableColumn) -> Element:
    kind = "text" if column.is_text else "number"
    return element(tag, text, class_=f"{kind} long" if len(text) > LONG_CELL else kind)
