"""The sections of the page for misplaced records."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...core.misplaced import Misplaced
from ...core.misplaced.result import sentence
from ...language import number, tr
from ..charts.map import Map
from ..charts.verdicts import draw_misplaced
from ..host import Host
from ..stories import MisplacedStory
from ..views import views_of
from .listing import group_columns, listing, name_column
from .markup import Element, TableColumn, element, figure, image, section, table


def sections(story: MisplacedStory, host: Host) -> Iterator[Element]:
    rows = story.listed_rows()
    if len(rows):
        yield section(tr("Findings by cause"), *_causes(story))
    yield from _maps(story, rows, host)
    if len(rows):
        yield section(tr("Findings"), *_findings(story.detection, rows, host))
    advice = tr(
        "A remote record can be real, and an error that lands among the other records is not seen. Look at each "
        "finding, choose its DECISION in the layer, and then run “Apply review decisions”."
    )
    yield section(tr("What to do next"), element("p", story.counts()), element("p", advice))


def _causes(story: MisplacedStory) -> Iterator[Element]:
    causes, findings, records, fixes = zip(*story.by_cause())
    columns = [
        TableColumn(tr("Cause"), causes, is_text=True),
        TableColumn(tr("Findings"), findings),
        TableColumn(tr("Records"), records),
        TableColumn(tr("With a fix"), fixes),
    ]
    yield table(columns)
    yield element("p", tr("A stack or a huddle of records counts as one finding."), class_="note")


def _maps(story: MisplacedStory, rows: np.ndarray, host: Host) -> Iterator[Element]:
    captions = (
        tr("The main body of the records. Numbers refer to the list of findings."),
        tr("The same from farther away, with every outlier that is on the globe."),
    )
    for view, caption in zip(views_of(story), captions):
        chart = Map(view, host.land.get(view, ()))
        draw_misplaced(chart, story.detection, rows)
        yield figure(image(chart.as_svg(), caption), caption)


def _findings(found: Misplaced, rows: np.ndarray, host: Host) -> Iterator[Element]:
    total = len(np.unique(found.finding_ids[found.is_outlier]))
    text = tr("Showing {shown} of {total}, the farthest first, each by its farthest record.")
    yield element("p", text.format(shown=number(len(rows)), total=number(total)))
    columns = [
        name_column(host.names, rows),
        *group_columns(found.records, rows),
        TableColumn(tr("Records"), [number(size) for size in found.finding_sizes[rows]]),
        TableColumn(tr("Finding"), [sentence(found, row) for row in rows], is_text=True),
    ]
    yield from listing(columns, found.records.coordinates[rows], found.records.crs)
