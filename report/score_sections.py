"""The body of the page for local and global outliers."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..core.outliers.analysis import Group
from ..core.wording import group_name
from ..language import number, shortened, tr
from . import charts
from .listing import LISTED, SHOWN, listing
from .markup import Element, element, figure, image, section, table
from .overview import overview_map
from .page import Host
from .scores import ScoreFindings, by_outlier_count


def sections(findings: ScoreFindings, host: Host) -> Iterator[Element]:
    analysis = findings.analysis
    scores, threshold, label, remark = findings.comparable_scores()
    top_rows = top_outliers(findings)
    yield from (element("p", line) for line in findings.reference())
    if analysis.counts.judged:
        description = tr("Map of the points, with the outliers in orange and the inliers in grey.")
        caption = tr("Numbers refer to the table of top outliers.") if len(top_rows) else description
        yield figure(image(overview_map(analysis, top_rows, host.coastlines).as_svg(), description), caption)
    link = element("a", image(charts.count_bars(analysis.counts), findings.counts()), href="#top-outliers")
    yield section(tr("Counts"), figure(link, tr("The chart links to the table of top outliers.")))
    yield section(tr("Top outliers"), *_listed(findings, top_rows, label, host), id="top-outliers")
    if analysis.points.grouped_by:
        yield section(tr("Groups"), *_groups(findings))
    if (shown := np.isfinite(scores)).any():
        yield section(tr("Scores"), _histogram(scores[shown], analysis.is_outlier[shown], threshold, label, remark))
    if analysis.result:
        yield from findings.own_sections(analysis.result)
    advice = tr("An outlier is unusual, not necessarily wrong. Look at each one before you correct or remove it.")
    yield section(tr("Reading the scores"), element("p", findings.meaning()), element("p", advice))


def top_outliers(findings: ScoreFindings) -> np.ndarray:
    """Their rows, the worst first."""
    outliers = np.flatnonzero(findings.analysis.is_outlier)
    return outliers[np.argsort(-findings.comparable_scores()[0][outliers], kind="stable")[:LISTED]]


def _listed(findings: ScoreFindings, rows: np.ndarray, order: str, host: Host) -> Iterator[Element]:
    analysis = findings.analysis
    if not len(rows):
        yield element("p", tr("There are no outliers to list."))
        return
    text = tr("Showing {shown} of {total}, ordered by “{score}”.")
    yield element("p", text.format(shown=number(len(rows)), total=number(analysis.counts.outliers), score=order))
    scores = [findings.score_text(score, analysis.map_placement.metric) for score in analysis.scores[rows]]
    yield from listing(analysis.points, rows, host, {tr("Score"): scores})


def _groups(findings: ScoreFindings) -> Iterator[Element]:
    def row(group: Group) -> list[str]:
        counts, result = group.counts, group.result
        cells = [shortened(group_name(group.label)), number(counts.features), number(counts.skipped)]
        if not result:
            return cells + ["—"] * 4
        threshold = findings.score_text(result.threshold, group.metric)
        return [*cells, number(counts.outliers), number(counts.percent, 3), str(result.neighbors), threshold]

    groups, field = findings.analysis.groups, str(findings.analysis.points.grouped_by)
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
