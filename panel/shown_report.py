"""A report of the verdicts that the panel shows. It takes the scores from the layer, and computes none."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
from qgis.core import QgsProcessingContext, QgsProject, QgsVectorLayer

from ..algorithms.global_outliers import GlobalOutliers
from ..algorithms.html_report import basemaps, program
from ..algorithms.local_outliers import LocalOutliers
from ..algorithms.run import read_names, read_optional
from ..algorithms.setup import Setup
from ..core import GlobalDetector, LocalDetector
from ..core.outliers import Outliers, place_groups
from ..core.records import Reason, Records
from ..report.outlier_summary import summary_of
from ..report.pages import RunInfo, render
from .layer_scores import Scores, Verdicts
from .result_layer import Result

# The settings of the run that say how to read and to measure its layers.
FOR_READING = ("GROUP_FIELD", "LABEL_FIELD", "X_FIELD", "Y_FIELD", "CRS", "DISTANCES")


class ShownReport:
    """Make it on the main thread. `save` may run on another."""

    def __init__(
        self, layer: QgsVectorLayer, result: Result, scores: Scores, verdicts: Verdicts, remarks: list[str]
    ) -> None:
        algorithm = LocalOutliers() if scores.is_local else GlobalOutliers()
        algorithm.initAlgorithm()
        context = QgsProcessingContext()
        context.setProject(QgsProject.instance())
        parameters: dict[str, object] = {name: result.settings.get(name) for name in FOR_READING}
        parameters |= {"INPUT": layer, "REFERENCE": result.loaded_reference()}
        given = Setup(algorithm, parameters | {"GROUP_FIELD": scores.group_fields}, context)
        self._input = given.points("INPUT")
        self._reference = given.optional_points("REFERENCE")
        for source in given.sources.values():
            source.capture()
        self._distances = given.distances
        self._transform = given.transform
        self._reference_address = result.settings.get("REFERENCE")
        self._nearest_fields = result.fields.indices("NEAREST")[:1]
        self._scores = scores
        self._verdicts = verdicts
        self._remarks = remarks

    def save(self, path: Path) -> Path:
        summary = summary_of(self._found(), self._remarks)
        nearest = self._input.descriptions(summary.listed_rows(), self._nearest_fields)
        names = replace(read_names(self._input, summary), nearest=nearest)
        maps = basemaps(summary, self._transform, None, None)
        info = RunInfo(program(), names, maps, near_towns=summary.near_towns(self._transform))
        path.write_text(render(summary, info), encoding="utf-8")
        return path

    def _found(self) -> Outliers:
        records = self._input.read(with_shapes=True)
        judged = self._input.rows_of(self._scores.ids)
        scores = np.full(len(records), np.nan)
        scores[judged] = self._scores.values
        is_outlier = np.zeros(len(records), bool)
        is_outlier[judged] = self._verdicts.is_outlier
        records = replace(records, name=records.name.rsplit(": ", maxsplit=1)[0])
        reference = read_optional(self._reference, with_shapes=True)
        placements = place_groups(records, reference, self._distances, self._transform)
        if self._reference_address and not reference:  # the project lacks it, so the report can only name it
            named = Records.of(np.empty((0, 2)), name=self._reference_address.strip("<>"))
            placements = [replace(each, reference=named) for each in placements]
        # A row that has a place but no score was left out with its group.
        records = replace(records, reasons=placements[0].records.reasons)
        records = records.excluding(np.isnan(scores), Reason.GROUP_TOO_SMALL)
        return Outliers(
            records=records,
            placements=tuple(placements),
            scores=scores,
            is_outlier=is_outlier,
            thresholds=self._thresholds(records, scores, is_outlier),
            detector=LocalDetector() if self._scores.is_local else GlobalDetector(),
            fits={},
        )

    def _thresholds(self, records: Records, scores: np.ndarray, is_outlier: np.ndarray) -> np.ndarray:
        """Where each group has its own, that is the score of its mildest outlier, or else its highest."""
        thresholds = np.full(len(records.labels), np.nan)
        for group, rows in records.rows_by_group().items():
            own = scores[rows].min(initial=scores[rows].max(), where=is_outlier[rows])
            thresholds[group] = own if self._verdicts.threshold is None else self._verdicts.threshold
        return thresholds
