"""The body of the page for misplaced records."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ..core.misplaced import Misplaced
from ..core.misplaced.result import sentence
from ..language import number, tr
from .listing import LISTED, listing
from .markup import Element, element, figure, image, section, table
from .overview import Coastlines, Map
from .page import Host
from .palette import BLUE, DARK_ORANGE
from .stories.misplaced import MisplacedStory

MOST_LINES = 500


def sections(findings: MisplacedStory, host: Host) -> Iterator[Element]:
    found, rows = findings.detection, worst_of_each_finding(findings.detection)
    if len(rows):
        header = [tr("Cause"), tr("Findings"), tr("Records"), tr("With a fix")]
        remark = element("p", tr("A stack or a huddle of records counts as one finding."), class_="note")
        yield section(tr("Findings by cause"), table(header, findings.by_cause()), remark)
    xy = found.map_placement.records.coordinates
    outliers = xy[found.is_outlier & ~np.isnan(xy[:, 0])]
    if found.counts.inliers:
        body = body_map(found, rows, host.coastlines)
        caption = tr("The main body of the records. Numbers refer to the list of findings.")
        yield figure(image(body.as_svg(), caption), caption)
        if not body.shows(outliers).all():
            caption = tr("The same from farther away, with every outlier that is on the globe.")
            yield figure(image(body_map(found, rows, host.coastlines, outliers).as_svg(), caption), caption)
    if len(rows):
        text = tr("Showing {shown} of {total}, the farthest first, each by its farthest record.")
        text = text.format(shown=number(min(len(rows), LISTED)), total=number(len(rows)))
        rows = rows[:LISTED]
        own = {
            tr("Records"): list(map(number, found.finding_sizes[rows])),
            tr("Finding"): [sentence(found, row) for row in rows],
        }
        yield section(tr("Findings"), element("p", text), *listing(found.records, rows, host, own, [tr("Finding")]))
    advice = tr(
        "A remote record can be real, and an error that lands among the other records is not seen. Look at each "
        "finding, choose its DECISION in the layer, and then run “Apply review decisions”."
    )
    yield section(tr("What to do next"), element("p", findings.counts()), element("p", advice))


def worst_of_each_finding(found: Misplaced) -> np.ndarray:
    """A row for each, the worst first."""
    outliers = np.flatnonzero(found.is_outlier)
    outliers = outliers[np.argsort(-np.nan_to_num(found.scores[outliers], nan=np.inf), kind="stable")]
    return outliers[np.sort(np.unique(found.finding_ids[outliers], return_index=True)[1])]


def body_map(
    found: Misplaced,
    numbered: np.ndarray,
    coastlines: Coastlines,
    also: np.ndarray | None = None,
    axes: Axes | None = None,
) -> Map:
    """A view of the inliers and the proposed places, and of the coordinates in `also`."""
    xy, fixed = found.map_placement.records.coordinates, np.flatnonzero(~np.isnan(found.map_fixes[:, 0]))
    view = [xy[found.records.usable & ~found.is_outlier], found.map_fixes[fixed], xy[:0] if also is None else also]
    drawn = Map(found.metric, np.concatenate(view), coastlines, axes)
    few = fixed[:: 1 + len(fixed) // MOST_LINES]
    lines = np.stack([drawn.placed(xy[few]), drawn.placed(found.map_fixes[few])], axis=1)
    drawn.axes.add_collection(LineCollection(list(lines), colors=DARK_ORANGE, linewidths=0.5, alpha=0.6), autolim=False)
    drawn.verdicts(found, numbered)
    if len(fixed):
        drawn.dots(found.map_fixes[fixed], tr("Proposed places"), "none", 6, mec=BLUE, mew=1.2, alpha=1)
    return drawn
