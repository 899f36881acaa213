"""Another threshold: as a trial on the map, in a report, or for good in the layer and its raster."""

import re
from collections.abc import Iterable
from dataclasses import replace
from math import isnan, nan
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsExpression,
    QgsMapLayerStyle,
    QgsMemoryProviderUtils,
    QgsRasterLayer,
    QgsSingleBandPseudoColorRenderer,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas

from ..algorithms import styles
from ..algorithms.compat import is_geographic
from ..algorithms.html_report import Report
from ..algorithms.metadata import settings_of, with_settings
from ..algorithms.raster import SAMPLE_SIDE
from ..algorithms.run import read_names
from ..algorithms.tables.numbers import numbers_in
from ..core import WGS84, GlobalDetector, LocalDetector
from ..core.outliers import Outliers
from ..core.outliers.search import BLATANT
from ..core.records import Reason, Records
from ..core.space.metric import Crs, Metric, distance_text, distance_unit
from ..language import number, tr
from ..report.outlier_summary import OutlierSummary, score_label, threshold_legend
from ..report.palette import ramp_stops
from .layer_page import Change
from .layer_scores import Scores, Verdicts, is_same
from .result_layer import project
from .saving import Description

METRES_IN = {"m": 1, "km": 1000, "ft": 0.3048, "mi": 1609.344}


class Wording:
    def __init__(self, scores: Scores) -> None:
        self._scores = scores
        # Only the unit matters here. A table may have no CRS of its own, but the run had one.
        result = scores.result
        is_known = result.crs.isValid() or not result.is_spatial
        crs = Crs(wkt="known" if is_known else "", ellipsoid=WGS84 if is_geographic(result.crs) else None)
        self._metric = Metric(crs, on_ellipsoid=scores.measure != "planar")

    def axis(self) -> str:
        return score_label(self._scores.is_local, self._metric)

    def score(self, value: float, digits: int = 4) -> str:
        return number(value, digits) if self._scores.is_local else distance_text(value, self._metric, digits)

    def score_in(self, text: str) -> float:
        """The reverse of `score`, for what a user types. A bare distance is in metres. NaN if it is no score."""
        unit = "lof" if self._scores.is_local else distance_unit(self._metric)
        factors = {"": 1, **(METRES_IN if unit == "m" else {unit.lower(): 1})}
        digits, typed_unit = re.findall(r"([\d.,]*)\s*(.*)", text.strip().lower())[0]
        return float(numbers_in([digits], thousands_marks=number(1000)[1])[0]) * factors.get(typed_unit, nan)

    def with_unit(self, value: float) -> str:
        return f"LOF {self.score(value)}" if self._scores.is_local else self.score(value)

    def legend(self, verdicts: Verdicts) -> str:
        if verdicts.threshold is None:
            return tr("Outlier: above its group's threshold") if self._scores.result.group_fields else tr("Outlier")
        return threshold_legend(self.with_unit(verdicts.threshold), verdicts.is_inclusive)

    def headline(self, verdicts: Verdicts) -> str:
        counts = self._scores.counts(verdicts)
        figures = {"outliers": number(counts.outliers), "judged": number(counts.judged)}
        return tr("Outliers: {outliers} of {judged} ({percent} %)").format(percent=number(counts.percent, 2), **figures)


def _styled_copy(layer: QgsVectorLayer, scores: Scores, verdicts: Verdicts) -> Any:
    """An empty layer with the labels and other settings of this one, and the symbols of a run with these verdicts."""
    copy: Any = QgsMemoryProviderUtils.createMemoryLayer("", layer.fields(), layer.wkbType())
    style = QgsMapLayerStyle()
    style.readFromLayer(layer)
    style.writeToLayer(copy)
    names = {ours: scores.result.column_name(ours) for ours in ("OUTLIER", scores.field)}
    legend = Wording(scores).legend(verdicts)
    styles.for_outliers(names, scores.counts(verdicts), scores.values[verdicts.is_outlier], legend)(copy)
    return copy


def draw_trial(canvas: QgsMapCanvas, layer: QgsVectorLayer, scores: Scores, trial: Verdicts) -> None:
    """Only this canvas draws the layer otherwise. The layer, its file and the project know nothing of it."""
    copy = _styled_copy(layer, scores, trial)
    copy.renderer().setClassAttribute(_verdict_expression(scores, trial))
    style = QgsMapLayerStyle()
    style.readFromLayer(copy)
    overrides: Any = canvas.layerStyleOverrides()
    canvas.setLayerStyleOverrides(overrides | {layer.id(): style.xmlData()})
    canvas.refresh()


def _verdict_expression(scores: Scores, verdicts: Verdicts) -> str:
    """Gives 1, 0 or NULL, as OUTLIER would. In a group, the outliers are the rows from its lowest outlier up."""
    result = scores.result
    outlier_scores = np.where(verdicts.is_outlier, scores.values, 1e300)
    score = f"to_real({QgsExpression.quotedColumnRef(result.column_name(scores.field))})"
    is_outlier = f"{score} >= {outlier_scores.min()}"
    if verdicts.threshold is not None:
        return f"to_int({is_outlier})"
    entries = []
    for group, members in scores.groups.items():
        values = result.points.group_values[result.records.labels[group]]
        entries.append(f"{_group_key(map(QgsExpression.quotedValue, values))}, {outlier_scores[members].min()}")
    key = _group_key(QgsExpression.quotedColumnRef(result.layer_fields.at(each).name()) for each in result.group_fields)
    return f"to_int({is_outlier} AND {score} >= map_get(map({', '.join(entries)}), {key}))"


def _group_key(parts: Iterable[str]) -> str:
    """An expression for a text that tells groups apart, also NULL from an empty text."""
    texts = [f"coalesce(to_string({part}), '\\n'), '\\t'" for part in parts]
    return f"concat({', '.join(texts)})"


def changes_for(scores: Scores, verdicts: Verdicts) -> list[Change]:
    """Those of OUTLIER and OUT_DIST."""
    columns = {"OUTLIER": (verdicts.is_outlier.astype(int), scores.stored.is_outlier.astype(int))}
    if scores.has_distances:
        columns["OUT_DIST"] = (scores.distances_to_inliers(verdicts), scores.distances)
    changes = []
    for name, (new, old) in columns.items():
        index = scores.result.fields.indices(name)[0]
        as_stored = scores.result.layer_fields.at(index).convertCompatible  # a CSV file holds numbers as text
        differs = ~is_same(old, new)
        for feature_id, *values in zip(scores.ids[differs].tolist(), new[differs].tolist(), old[differs].tolist()):
            after, before = (None if isnan(value) else as_stored(value) for value in values)
            changes.append((feature_id, index, after, before))
    return changes


def description_for(layer: QgsVectorLayer, scores: Scores, verdicts: Verdicts) -> Description:
    """The metadata and the legend for these verdicts. A style of the user's own stays."""
    counts = scores.counts(verdicts)
    settings = {
        "PERCENT": verdicts.percent,
        "THRESHOLD": verdicts.threshold if verdicts.percent is None else None,
        "THRESHOLD_USED": verdicts.threshold,
        "OUTLIER_COUNT": counts.outliers,
        "INLIER_COUNT": counts.inliers,
        "OUTLIER_PERCENT": counts.percent,
    }
    metadata = with_settings(layer.metadata(), settings)
    if metadata.abstract():
        metadata.addHistoryItem(metadata.abstract())
    wording = Wording(scores)
    lines = [wording.headline(verdicts), wording.legend(verdicts), tr("This threshold was chosen in the panel.")]
    metadata.setAbstract("\n".join(lines))

    renderer = layer.renderer()
    field = renderer.classAttribute().strip('"') if isinstance(renderer, QgsCategorizedSymbolRenderer) else None
    copy = _styled_copy(layer, scores, verdicts) if field == scores.result.column_name("OUTLIER") else None
    return Description(layer, metadata, None if copy is None else copy.renderer().clone())


def rasters_of(layer: QgsVectorLayer) -> list[QgsRasterLayer]:
    """Those in the project that came of the same run, unless the user has given them another kind of style."""
    run = settings_of(layer).get("RUN")
    layers = project().mapLayers().values() if run else ()
    rasters = [each for each in layers if isinstance(each, QgsRasterLayer) and settings_of(each).get("RUN") == run]
    return [each for each in rasters if isinstance(each.renderer(), QgsSingleBandPseudoColorRenderer)]


def keep_in_step(raster: QgsRasterLayer, scores: Scores) -> None:
    """Colour the raster by the threshold that the layer has now. Its cells do not depend on that."""
    used = scores.result.settings.get("THRESHOLD_USED")
    if used is None or used == settings_of(raster).get("THRESHOLD_USED"):
        return
    is_searched = scores.is_local and not {"PERCENT", "THRESHOLD"} & scores.result.settings.keys()
    threshold = min(float(used), BLATANT) if is_searched else float(used)
    provider: Any = raster.dataProvider()
    block = provider.block(1, raster.extent(), SAMPLE_SIDE, SAMPLE_SIDE)
    sample = np.array([block.value(cell) for cell in range(SAMPLE_SIDE**2) if not block.isNoData(cell)])
    styles.for_surface(ramp_stops(sample, threshold, Wording(scores).with_unit))(raster)
    raster.setMetadata(with_settings(raster.metadata(), {"THRESHOLD_USED": used}))
    raster.triggerRepaint()


def save_report(path: Path, scores: Scores, verdicts: Verdicts, remarks: list[str]) -> str:
    """It takes the scores from the layer, and computes none. Returns what to tell the user."""
    result = scores.result
    summary = OutlierSummary(_as_found(scores, verdicts), remarks)
    nearest = result.points.descriptions(summary.listed_rows(), result.fields.indices("NEAREST")[:1])
    names = read_names(result.points, summary)._replace(nearest=nearest)
    Report(result.transform).save(path, summary, names, None, None)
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
