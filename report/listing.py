"""The table of outliers."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np

from ..core.labels import label_text
from ..core.records import Records
from ..language import number, shortened, tr
from .markup import Element, element, table
from .page import Host

# So many rows are listed, and all but the first few are folded away.
LISTED, SHOWN = 1000, 25


def listing(
    points: Records, rows: np.ndarray, host: Host, own: dict[str, list[str]], texts: Collection[str] = ()
) -> Iterator[Element]:
    """`own` has the detector's columns by heading. Those named in `texts` hold sentences."""
    heading, names = host.labels(rows)
    labels = [(heading, names)] if heading else []
    if points.grouped_by:
        labels.append((points.grouped_by, [label_text(points.labels[group]) for group in points.groups[rows]]))
    axes, digits = ([tr("Longitude"), tr("Latitude"), "Z"], 8) if points.crs.is_geographic else (["X", "Y", "Z"], 9)
    columns = [
        ("#", [str(position) for position in range(1, len(rows) + 1)]),
        *((name, list(map(shortened, cells))) for name, cells in labels),
        *own.items(),
        # Plain, so that they can be pasted into the locator bar.
        *(
            (axis, [f"{value:.{digits}g}" for value in values])
            for axis, values in zip(axes, points.coordinates[rows].T)
        ),
    ]
    header, cells = [name for name, _ in columns], list(zip(*(cells for _, cells in columns)))
    is_text = [*range(1, 1 + len(labels)), *(1 + len(labels) + list(own).index(name) for name in texts)]
    yield table(header, cells[:SHOWN], is_text)
    if cells[SHOWN:]:
        summary = element("summary", tr("{count} more").format(count=number(len(cells) - SHOWN)))
        yield element("details", summary, table(header, cells[SHOWN:], is_text))
    yield element("p", tr("Coordinates: {crs}.").format(crs=points.crs.name or tr("no CRS")), class_="note")
