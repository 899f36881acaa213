"""A report of the verdicts that the panel shows. It takes the scores from the layer, and computes none."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..algorithms.html_report import basemaps, program
from ..algorithms.run import read_names
from ..core import GlobalDetector, LocalDetector
from ..core.outliers import Outliers
from ..core.records import Reason, Records
from ..language import tr
from ..report.outlier_summary import summary_of
from ..report.pages import RunInfo, render
from .layer_scores import Scores, Verdicts


def save_report(path: Path, scores: Scores, verdicts: Verdicts, remarks: list[str]) -> str:
    """Returns what to tell the user."""
    result = scores.result
    summary = summary_of(_as_found(scores, verdicts), remarks)
    nearest = result.points.descriptions(summary.listed_rows(), result.fields.indices("NEAREST")[:1])
    names = replace(read_names(result.points, summary), nearest=nearest)
    maps = basemaps(summary, result.transform, None, None)
    info = RunInfo(program(), names, maps, near_towns=summary.near_towns(result.transform))
    path.write_text(render(summary, info), encoding="utf-8")
    return tr("The report is saved as {file}.").format(file=path)


def _as_found(scores: Scores, verdicts: Verdicts) -> Outliers:
    result = scores.result
    records = result.records
    values = np.full(len(records), np.nan)
    values[scores.rows] = scores.values
    is_outlier = np.isin(result.ids, scores.ids[verdicts.is_outlier])
    thresholds = np.full(len(records.labels), np.nan)
    for group, members in scores.groups.items():
        thresholds[group] = verdicts.line_in(scores.values, members)

    placements = scores.place()
    if "REFERENCE" in result.settings and not result.reference:  # the project lacks it, so the report can only name it
        named = Records.of(np.empty((0, 2)), name=result.settings["REFERENCE"].strip("<>"))
        placements = [replace(each, reference=named) for each in placements]
    records = replace(records, name=records.name.rsplit(": ", maxsplit=1)[0], reasons=placements[0].records.reasons)
    # A row that has a place but no score was left out with its group.
    records = records.excluding(np.isnan(values), Reason.GROUP_TOO_SMALL)
    detector = LocalDetector() if scores.is_local else GlobalDetector()
    return Outliers(records, tuple(placements), values, is_outlier, thresholds, detector, fits={})
