"""The body of the page for local and global outliers."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..core.detection import Group
from ..core.labels import label_text
from ..language import number, shortened, tr
from . import charts
from .listing import LISTED, SHOWN, listing
from .markup import Element, element, figure, image, section, table
from .overview import overview_map
from .page import Host
from .stories.scores import ScoreStory, by_outlier_count


def sections(findings: ScoreStory, host: Host) -> Iterator[Element]:
    detection = findings.detection
    scores, threshold, label, remark = findings.comparable_scores()
    top_rows = top_outliers(findings)
    yield from (element("p", line) for line in findings.reference())
    if detection.counts.judged:
        description = tr("Map of the points, with the outliers in orange and the inliers in grey.")
        caption = tr("Numbers refer to the table of top outliers.") if len(top_rows) else description
        yield figure(image(overview_map(detection, top_rows, host.coastlines).as_svg(), description), caption)
    link = element("a", image(charts.count_bars(detection.counts), findings.counts()), href="#top-outliers")
    yield section(tr("Counts"), figure(link, tr("The chart links to the table of top outliers.")))
    yield section(tr("Top outliers"), *_listed(findings, top_rows, label, host), id="top-outliers")
    if detection.records.grouped_by:
        yield section(tr("Groups"), *_groups(findings))
    if (shown := np.isfinite(scores)).any():
        yield section(tr("Scores"), _histogram(scores[shown], detection.is_outlier[shown], threshold, label, remark))
    if detection.fit:
        yield from findings.own_sections(detection.fit)
    advice = tr("An outlier is unusual, not necessarily wrong. Look at each one before you correct or remove it.")
    yield section(tr("Reading the scores"), element("p", findings.meaning()), element("p", advice))


def top_outliers(findings: ScoreStory) -> np.ndarray:
    """Their rows, the worst first."""
    outliers = np.flatnonzero(findings.detection.is_outlier)
    return outliers[np.argsort(-findings.comparable_scores()[0][outliers], kind="stable")[:LISTED]]


def _listed(findings: ScoreStory, rows: np.ndarray, order: str, host: Host) -> Iterator[Element]:
    detection = findings.detection
    if not len(rows):
        yield element("p", tr("There are no outliers to list."))
        return
    text = tr("Showing {shown} of {total}, ordered by “{score}”.")
    yield element("p", text.format(shown=number(len(rows)), total=number(detection.counts.outliers), score=order))
    scores = [findings.score_text(score, detection.metric) for score in detection.scores[rows]]
    yield from listing(detection.records, rows, host, {tr("Score"): scores})


def _groups(findings: ScoreStory) -> Iterator[Element]:
    def row(group: Group) -> list[str]:
        counts, result = group.counts, findings.detection.fits.get(group.number)
        cells = [shortened(label_text(group.label)), number(counts.features), number(counts.skipped)]
        if not result:
            return cells + ["—"] * 4
        threshold = findings.score_text(result.threshold, group.metric)
        return [*cells, number(counts.outliers), number(counts.percent, 3), str(result.neighbors), threshold]

    groups, field = findings.detection.groups, str(findings.detection.records.grouped_by)
    if judged := [group.counts for group in groups if group.counts.judged]:
        description = tr("Each dot is a group: its size against its share of outliers.")
        yield figure(image(charts.group_scatter(judged), description), description)
    text = tr(
        "Showing {shown} of {total} groups, those with the most outliers first. The summary table output lists all."
    )
    yield element("p", text.format(shown=min(len(groups), SHOWN), total=number(len(groups))))
    header = [field, tr("Features"), tr("Not judged"), tr("Outliers"), "%", "k", tr("Threshold")]
    yield table(header, map(row, by_outlier_count(groups)[:SHOWN]))


def _histogram(scores: np.ndarray, is_outlier: np.ndarray, threshold: float, label: str, remark: str) -> Element:
    facts = tr("The scores run from {low} to {high}, with a mean of {mean}. The threshold is {threshold}.").format(
        low=number(scores.min()), high=number(scores.max()), mean=number(scores.mean()), threshold=number(threshold)
    )
    caption = f"{label}. {facts} {remark}".strip()
    chart = charts.histogram(scores, is_outlier, threshold, label)
    return figure(image(chart, tr("Histogram of the scores.") + " " + caption), caption)
