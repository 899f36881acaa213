"""The sections of the page for local and global outliers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...core.detection import Group
from ...core.labels import label_text
from ...core.outliers.fit import Fit
from ...core.outliers.thresholds import Fence
from ...language import number, shortened, tr
from .. import terms
from ..charts import scores as charts
from ..charts.map import Map
from ..charts.verdicts import draw_outliers
from ..host import Host
from ..stories import GlobalStory, ScoreStory
from ..stories.scores import by_outlier_count
from ..views import views_of
from .listing import UNFOLDED, group_columns, listing, name_column
from .markup import Element, TableColumn, element, figure, image, section, table


def sections(story: ScoreStory, host: Host) -> Iterator[Element]:
    found = story.detection
    rows = story.listed_rows()
    for line in story.reference():
        yield element("p", line)
    yield from _map(story, rows, host)
    link = element("a", image(charts.count_bars(found.counts), story.counts()), href="#top-outliers")
    yield section(tr("Counts"), figure(link, tr("The chart links to the table of top outliers.")))
    yield section(tr("Top outliers"), *_top_outliers(story, rows, host), id="top-outliers")
    if found.records.grouped_by:
        yield section(tr("Groups"), *_groups(story))
    yield from _histogram(story)
    if found.fit:
        yield from _sensitivities(story, found.fit) if isinstance(story, GlobalStory) else _search(found.fit)
    advice = tr("An outlier is unusual, not necessarily wrong. Look at each one before you correct or remove it.")
    yield section(tr("Reading the scores"), element("p", story.meaning()), element("p", advice))


def _map(story: ScoreStory, rows: np.ndarray, host: Host) -> Iterator[Element]:
    description = tr("Map of the points, with the outliers in orange and the inliers in grey.")
    caption = tr("Numbers refer to the table of top outliers.") if len(rows) else description
    for view in views_of(story):
        chart = Map(view, host.land.get(view, ()))
        draw_outliers(chart, story.detection, rows)
        yield figure(image(chart.as_svg(), description), caption)


def _top_outliers(story: ScoreStory, rows: np.ndarray, host: Host) -> Iterator[Element]:
    found = story.detection
    if not len(rows):
        yield element("p", tr("There are no outliers to list."))
        return
    text = tr("Showing {shown} of {total}, ordered by “{score}”.")
    order = story.comparable_scores().label
    yield element("p", text.format(shown=number(len(rows)), total=number(found.counts.outliers), score=order))
    columns = [
        name_column(host.names, rows),
        *group_columns(found.records, rows),
        TableColumn(tr("Score"), [story.score_text(score, found.metric) for score in found.scores[rows]]),
    ]
    yield from listing(columns, found.records.coordinates[rows], found.records.crs)


def _groups(story: ScoreStory) -> Iterator[Element]:
    found = story.detection
    judged = [group.counts for group in found.groups if group.counts.judged]
    if judged:
        description = tr("Each dot is a group: its size against its share of outliers.")
        yield figure(image(charts.group_scatter(judged), description), description)
    shown = by_outlier_count(found.groups)[:UNFOLDED]
    text = tr(
        "Showing {shown} of {total} groups, those with the most outliers first. The summary table output lists all."
    )
    yield element("p", text.format(shown=len(shown), total=number(len(found.groups))))
    labels = [shortened(label_text(group.label)) for group in shown]
    headings = [tr("Features"), tr("Not judged"), tr("Outliers"), "%", "k", tr("Threshold")]
    figures = zip(*(_figures_of(group, story) for group in shown))
    yield table(
        [TableColumn(str(found.records.grouped_by), labels, is_text=True), *map(TableColumn, headings, figures)]
    )


def _figures_of(group: Group, story: ScoreStory) -> list[str]:
    counts = group.counts
    sizes = [number(counts.features), number(counts.skipped)]
    fit = story.detection.fits.get(group.number)
    if not fit:
        return sizes + ["—"] * 4
    threshold = story.score_text(fit.threshold, group.metric)
    return [*sizes, number(counts.outliers), number(counts.percent, 3), str(fit.neighbors), threshold]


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
    chart = charts.histogram(values, story.detection.is_outlier[is_shown], scores.threshold, scores.label)
    yield section(tr("Scores"), figure(image(chart, tr("Histogram of the scores.") + " " + caption), caption))


def _sensitivities(story: GlobalStory, fit: Fit) -> Iterator[Element]:
    """What each sensitivity would flag."""
    found = story.detection
    if np.isnan(fit.counted_scores).any():  # a reference of just k points has no scores of its own
        return
    k = fit.neighbors
    fits = {
        name: replace(fit, cutoff=Fence(k, level).decide({k: fit.model}))
        for level, name in terms.sensitivities().items()
    }
    description = tr("Box plot of the distances, with the threshold of each sensitivity.")
    caption = tr(
        "The box holds the middle half of the distances that set the threshold. Dots lie beyond the lowest line."
    )
    if found.reference:
        caption += " " + tr("The chart shows the reference points; the table counts the input points.")
    thresholds = {name: each.threshold for name, each in fits.items()}
    chart = charts.box_plot(fit.counted_scores, thresholds, story.score_label())
    scores = found.scores[found.records.usable]
    columns = [
        TableColumn(tr("Detection sensitivity"), list(fits), is_text=True),
        TableColumn(tr("Threshold"), [story.score_text(value, found.metric) for value in thresholds.values()]),
        TableColumn(tr("Outliers"), [number(each.flags(scores).sum()) for each in fits.values()]),
    ]
    yield section(tr("What each sensitivity would flag"), figure(image(chart, description), caption), table(columns))


def _search(fit: Fit) -> Iterator[Element]:
    if not fit.search:
        return
    description = tr("The T statistic for each number of neighbours and percent that was tried.")
    caption = tr("T is high where the flagged points score clearly above the next ones down.")
    if fit.search.rule.name == "recommended":
        caption += " " + tr(
            "The choice need not be the darkest cell: it must also stand out from chance, "
            "and hold with half as many neighbours."
        )
    chart = charts.search_surface(fit.search, fit.neighbors)
    yield section(tr("How the settings were chosen"), figure(image(chart, description), caption))
