"""The sections of the page for local and global outliers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...core.detection import Group
from ...core.outliers.detect import cutoff_at
from ...core.outliers.fitting import Fit
from ...core.records import label_text
from ...language import number, shortened, tr
from .. import terms
from ..charts.canvas import as_svg, new_axes
from ..charts.map import Map
from ..charts.scores import draw_counts, draw_groups, draw_histogram
from ..charts.verdicts import draw_outliers
from ..host import Host
from ..stories import GlobalStory, ScoreStory
from ..stories.scores import by_outlier_count
from .listing import UNFOLDED, group_columns, listing, name_column
from .markup import Element, TableColumn, element, figure, image, section, table


def sections(story: ScoreStory, host: Host) -> Iterator[Element]:
    found = story.detection
    rows = story.listed_rows()
    for line in (*story.reference(), *story.edge()):
        yield element("p", line)
    yield from _map(story, rows, host)
    yield section(tr("Counts"), _counts(story))
    if found.counts.outliers:
        yield section(tr("Top outliers"), *_top_outliers(story, rows, host), id="top-outliers")
    elif len(rows):
        text = tr("There are no outliers. These features came nearest to the threshold.")
        yield section(tr("Nearest to being outliers"), element("p", text), *_listing(story, rows, host))
    if found.records.grouped_by:
        yield section(tr("Groups"), *_groups(story))
    yield from _histogram(story)
    if found.fit and isinstance(story, GlobalStory):
        yield from _sensitivities(story, found.fit)
    advice = tr("An outlier is unusual, not necessarily wrong. Look at each one before you correct or remove it.")
    yield section(tr("Reading the scores"), element("p", story.meaning()), element("p", advice))


def _map(story: ScoreStory, rows: np.ndarray, host: Host) -> Iterator[Element]:
    description = tr("Map of the features, with the outliers in orange and the inliers in grey.")
    caption = tr("The numbers are those of the first rows in the table below.")
    for backdrop in host.backdrops:
        chart = Map(backdrop)
        draw_outliers(chart, story.detection, rows)
        yield figure(image(chart.as_svg(), description, "map"), caption)


def _counts(story: ScoreStory) -> Element:
    counts = story.detection.counts
    axes = new_axes(1 if counts.skipped else 0.7)
    draw_counts(axes, counts)
    picture = image(as_svg(axes, left=1.3, bottom=0.05), story.counts())
    if not counts.outliers:
        return picture
    return figure(element("a", picture, href="#top-outliers"), tr("The chart links to the table of top outliers."))


def _top_outliers(story: ScoreStory, rows: np.ndarray, host: Host) -> Iterator[Element]:
    text = tr("Showing {shown} of {total}, ordered by “{score}”.")
    total = story.detection.counts.outliers
    yield element("p", text.format(shown=number(len(rows)), total=number(total), score=story.comparable_scores().label))
    yield from _listing(story, rows, host)


def _listing(story: ScoreStory, rows: np.ndarray, host: Host) -> Iterator[Element]:
    found = story.detection
    columns = [
        name_column(host.names, rows),
        *group_columns(found.records, rows),
        TableColumn(tr("Score"), [story.score_text(score, found.metric) for score in found.scores[rows]]),
    ]
    if found.is_on_edge[rows].any():
        marks = [tr("yes") if is_on_edge else "" for is_on_edge in found.is_on_edge[rows]]
        columns.append(TableColumn(tr("On the edge"), marks))
    return listing(columns, found.records.coordinates[rows], found.records.crs)


def _groups(story: ScoreStory) -> Iterator[Element]:
    found = story.detection
    judged = [group.counts for group in found.groups if group.counts.judged]
    if judged:
        description = tr("Each dot is a group: its size against its share of outliers.")
        axes = new_axes(1.8)
        draw_groups(axes, judged)
        yield figure(image(as_svg(axes), description), description)
    shown = by_outlier_count(found.groups)[:UNFOLDED]
    text = tr(
        "Showing {shown} of {total} groups, those with the most outliers first. The summary table output lists all."
    )
    yield element("p", text.format(shown=len(shown), total=number(len(found.groups))))
    labels = [shortened(label_text(group.label)) for group in shown]
    headings = [tr("Features"), tr("Not judged"), tr("Outliers"), "%", "k", tr("Threshold")]
    figures = zip(*(_figures_of(group, story) for group in shown))
    yield table([TableColumn(str(found.records.grouped_by), labels, "name"), *map(TableColumn, headings, figures)])


def _figures_of(group: Group, story: ScoreStory) -> list[str]:
    counts = group.counts
    sizes = [number(counts.features), number(counts.skipped)]
    fit = story.detection.fits.get(group.number)
    if not fit:
        return sizes + ["—"] * 4
    threshold = story.score_text(fit.threshold, group.metric)
    return [*sizes, number(counts.outliers), number(counts.percent, 3), number(fit.neighbors), threshold]


def _histogram(story: ScoreStory) -> Iterator[Element]:
    scores = story.comparable_scores()
    is_shown = np.isfinite(scores.values)
    if not is_shown.any():
        return
    values = scores.values[is_shown]
    facts = tr("The scores run from {low} to {high}, with a mean of {mean}. The threshold is {threshold}.").format(
        low=number(values.min()),
        high=number(values.max()),
        mean=number(values.mean()),
        threshold=number(scores.threshold),
    )
    caption = f"{scores.label}. {facts} {scores.remark}".strip()
    axes = new_axes(1.9)
    draw_histogram(axes, values, story.detection.is_outlier[is_shown], scores.threshold, scores.label)
    yield section(tr("Scores"), figure(image(as_svg(axes), tr("Histogram of the scores.") + " " + caption), caption))


def _sensitivities(story: GlobalStory, fit: Fit) -> Iterator[Element]:
    """What each sensitivity would flag."""
    found = story.detection
    fits = {name: replace(fit, cutoff=cutoff_at(level, found)) for level, name in terms.sensitivities().items()}
    scores = found.scores[found.records.usable]
    columns = [
        TableColumn(tr("Detection sensitivity"), list(fits), "name"),
        TableColumn(tr("Threshold"), [story.score_text(each.threshold, found.metric) for each in fits.values()]),
        TableColumn(tr("Outliers"), [number(each.flags(scores).sum()) for each in fits.values()]),
    ]
    yield section(tr("What each sensitivity would flag"), table(columns))
