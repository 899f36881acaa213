"""What the report says, in order."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Callable
from xml.etree.ElementTree import tostring  # nosec B405: builds markup, parses none

import numpy as np

from .. import about
from ..core import progress
from ..core.analysis import Group
from . import charts
from .findings import Findings, by_outlier_count, group_name
from .language import number, tr
from .markup import Element, element, figure, image, section, shortened, table
from .overview import Coastlines, overview_map

ROWS = 25


@dataclass(frozen=True)
class Host:
    """What only the program that ran the analysis knows."""

    program: str
    algorithm: str
    arguments: Mapping[str, object]  # that repeat the run
    labels: Callable[[np.ndarray], tuple[str, list[str]]]  # a heading, and a name for each of these rows
    coastlines: Coastlines


def render(findings: Findings, host: Host) -> str:
    title = findings.title().format(layer=findings.analysis.points.name)
    body = [
        element("h1", title),
        element("p", findings.headline(), class_="finding"),
        *(element("p", line) for line in findings.reference()),
        *(element("p", caution, class_="caution") for caution in findings.cautions()),
    ]
    for part in _sections(findings, host):
        body.append(part)
        progress.advance(0.3)
    footer = tr("Made on {date} with Spatial Outliers {version} in {program}.")
    body.append(element("footer", footer.format(date=date.today(), version=about.version(), program=host.program)))
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", title),
        element("style", (about.RESOURCES / "report.css").read_text(encoding="utf-8")),
    )
    # Each translation names its own language.
    page = element("html", head, element("body", element("main", *body)), lang=tr("en"))
    return "<!DOCTYPE html>\n" + tostring(page, encoding="unicode", method="html")


def _sections(findings: Findings, host: Host) -> Iterator[Element]:
    analysis = findings.analysis
    scores, threshold, label, remark = findings.comparable_scores()
    outliers = np.flatnonzero(analysis.is_outlier)
    top_rows = outliers[np.argsort(-scores[outliers], kind="stable")[:ROWS]]
    if analysis.counts.judged:
        description = tr("Map of the points, with the outliers in orange and the inliers in grey.")
        caption = tr("Numbers refer to the table of top outliers.") if len(top_rows) else description
        yield figure(image(overview_map(analysis, top_rows, host.coastlines), description), caption)
    link = element("a", image(charts.count_bars(analysis.counts), findings.counts()), href="#top-outliers")
    yield section(tr("Counts"), figure(link, tr("The chart links to the table of top outliers.")))
    yield section(tr("Top outliers"), *_top_outliers(findings, top_rows, label, host), id="top-outliers")
    if analysis.points.grouped_by:
        yield section(tr("Groups"), *_groups(findings))
    if (shown := np.isfinite(scores)).any():
        yield section(tr("Scores"), _histogram(scores[shown], analysis.is_outlier[shown], threshold, label, remark))
    if analysis.result:
        yield from findings.own_sections(analysis.result)
    advice = tr("An outlier is unusual, not necessarily wrong. Look at each one before you correct or remove it.")
    yield section(tr("Reading the scores"), element("p", findings.meaning()), element("p", advice))
    arguments = (f"{name}={value}" for name, value in {**host.arguments, **findings.fixed_settings()}.items())
    yield section(
        tr("Settings"),
        element("ul", *(element("li", line) for line in findings.method())),
        element(
            "p",
            tr("To repeat the run, put each layer's path in place of its name, with the same filter and selection:"),
        ),
        element("pre", shlex.join(["qgis_process", "run", host.algorithm, "--", *arguments])),
    )


def _top_outliers(findings: Findings, rows: np.ndarray, order: str, host: Host) -> Iterator[Element]:
    analysis, points = findings.analysis, findings.analysis.points
    if not len(rows):
        yield element("p", tr("There are no outliers to list."))
        return
    text = tr("Showing {shown} of {total}, ordered by “{score}”. Coordinates: {crs}.")
    crs = points.crs.name or tr("no CRS")
    yield element("p", text.format(shown=len(rows), total=number(analysis.counts.outliers), score=order, crs=crs))
    heading, names = host.labels(rows)
    axes, digits = ([tr("Longitude"), tr("Latitude"), "Z"], 8) if points.crs.is_geographic else (["X", "Y", "Z"], 9)
    yield table(
        [
            "#",
            heading,
            *filter(None, [points.grouped_by]),
            findings.score_label(),
            *axes[: points.coordinates.shape[1]],
        ],
        (
            [
                str(position),
                shortened(name),
                *([shortened(group_name(points.labels[points.groups[row]]))] if points.grouped_by else []),
                number(analysis.scores[row]),
                # Plain, so that they can be pasted into the locator bar.
                *(f"{value:.{digits}g}" for value in points.coordinates[row]),
            ]
            for position, (row, name) in enumerate(zip(rows, names), start=1)
        ),
        text_column=1,
    )


def _groups(findings: Findings) -> Iterator[Element]:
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
    yield element("p", text.format(shown=min(len(groups), ROWS), total=number(len(groups))))
    header = [field, tr("Features"), tr("Not judged"), tr("Outliers"), "%", "k", tr("Threshold")]
    yield table(header, map(row, by_outlier_count(groups)[:ROWS]))


def _histogram(scores: np.ndarray, is_outlier: np.ndarray, threshold: float, label: str, remark: str) -> Element:
    facts = tr("The scores run from {low} to {high}, with a mean of {mean}. The threshold is {threshold}.").format(
        low=number(scores.min()), high=number(scores.max()), mean=number(scores.mean()), threshold=number(threshold)
    )
    caption = f"{label}. {facts} {remark}".strip()
    chart = charts.histogram(scores, is_outlier, threshold, label)
    return figure(image(chart, tr("Histogram of the scores.") + " " + caption), caption)
