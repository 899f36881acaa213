"""The sections of the page for misplaced records."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ...core.misplaced import Cause, Misplaced
from ...core.misplaced.result import sentence
from ...language import number, tr
from ..charts.map import Map
from ..charts.verdicts import draw_misplaced
from ..host import Host
from ..stories import MisplacedStory
from .listing import UNFOLDED, coordinate_columns, crs_note, decimal_mark, group_columns, name_column
from .markup import Element, TableColumn, element, figure, folded, image, section, table, table_rows

_COORDINATE = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
QUOTED_PLACE = re.compile(rf"\({_COORDINATE}, {_COORDINATE}\)")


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


def _maps(story: MisplacedStory, rows: np.ndarray, host: Host) -> Iterator[Element]:
    captions = (
        tr("The main body of the records. Numbers refer to the list of findings.") if len(rows) else story.counts(),
        tr("The same from farther away, with every outlier that is on the globe."),
    )
    coordinates = story.detection.map_placement.records.coordinates
    for backdrop, caption in zip(host.backdrops, captions):
        chart = Map(backdrop)
        draw_misplaced(chart, story.detection, rows)
        yield figure(image(chart.as_svg(), caption, "map"), caption)
        rows = rows[~backdrop.view.shows(coordinates[rows])]  # the next map numbers those that this one left out


def _causes(story: MisplacedStory) -> Iterator[Element]:
    causes, findings, records, fixes = zip(*story.by_cause())
    columns = [
        TableColumn(tr("Cause"), causes, "name"),
        TableColumn(tr("Findings"), findings),
        TableColumn(tr("Records"), records),
        TableColumn(tr("With a fix"), fixes),
    ]
    yield table(columns)
    yield element("p", tr("A stack or a huddle of records counts as one finding."), class_="note")
    found = story.detection
    noted = int(np.count_nonzero((found.finding_ids >= 0) & ~found.is_outlier))
    if noted:
        text = tr("Of these records, those that are only noted and do not count as outliers: {count}.")
        yield element("p", text.format(count=number(noted)), class_="note")


def _findings(found: Misplaced, rows: np.ndarray, host: Host) -> Iterator[Element]:
    """One table, in which each finding has a heading and then its records."""
    crs = found.records.crs
    columns = [
        name_column(host.names, rows),
        *group_columns(found.records, rows),
        *coordinate_columns(found.records.coordinates[rows], crs),
    ]
    if not np.isnan(found.fixes[rows]).all():
        columns += coordinate_columns(found.fixes[rows], crs, tr("{axis} (fix)"))
    _, starts, counts = np.unique(found.finding_ids[rows], return_index=True, return_counts=True)
    bodies = [
        _finding(found, rows[start], columns, range(start, start + count)) for start, count in zip(starts, counts)
    ]

    text = tr("Showing {shown} of {total}, the worst first. Each has the same number in the field FINDING.")
    yield element("p", text.format(shown=number(len(bodies)), total=number(found.finding_ids.max() + 1)))
    yield table(columns, *bodies[:UNFOLDED])
    if rest := bodies[UNFOLDED:]:
        yield folded(len(rest), table(columns, *rest))
    yield crs_note(crs)


def _finding(found: Misplaced, first_row: int, columns: Sequence[TableColumn], positions: range) -> Element:
    """Its number, its cause and the note on its first record, and then these rows of the columns."""
    finding = int(found.finding_ids[first_row]) + 1
    title = element("strong", f"{number(finding)}. {Cause(found.causes[first_row]).about.title()}")
    note = element("span", _with_local_decimals(sentence(found, first_row)))
    span = str(len(columns))
    lines = [element("tr", element("th", title, note, colspan=span, scope="rowgroup"))]
    lines += table_rows(columns, positions)
    if unlisted := found.finding_sizes[first_row] - len(positions):
        text = tr("And {count} more, with FINDING = {finding}.").format(count=number(unlisted), finding=finding)
        lines.append(element("tr", element("td", text, colspan=span, class_="note")))
    return element("tbody", *lines, class_="finding")


def _with_local_decimals(note: str) -> str:
    """A note quotes a place as (1.5, 2.5) in every language, so that it can be read back. The page need not."""
    if decimal_mark() == ".":
        return note
    return QUOTED_PLACE.sub(lambda place: place[0].replace(",", ";").replace(".", decimal_mark()), note)
