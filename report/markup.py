"""HTML as a tree of elements, so that users' text is escaped wherever it appears."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Collection, Iterable, Sequence
from xml.etree.ElementTree import Element as Element  # nosec B405: builds markup, parses none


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


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: Collection[int] = (0,)) -> Element:
    """The other columns hold numbers."""

    def row(tag: str, cells: Sequence[str]) -> Element:
        kinds = ("text" if column in text_columns else "number" for column in range(len(cells)))
        looks = (f"{kind} long" if len(cell) > 40 else kind for cell, kind in zip(cells, kinds))
        return element("tr", *(element(tag, cell, class_=look) for cell, look in zip(cells, looks)))

    return element(
        "table", element("thead", row("th", header)), element("tbody", *(row("td", cells) for cells in rows))
    )
