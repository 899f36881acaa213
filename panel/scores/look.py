"""How verdicts look on the map: for a while, as a trial, or for good, in the layer's own style."""

from __future__ import annotations

from typing import Any, cast

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsExpression,
    QgsMapLayerStyle,
    QgsMemoryProviderUtils,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas

from ...algorithms import styles
from ..result import Result
from .scores import Scores, Verdicts
from .wording import Wording


def styled_copy(layer: QgsVectorLayer, result: Result, scores: Scores, verdicts: Verdicts) -> QgsVectorLayer:
    """An empty layer with the labels and other settings of this one, and the symbols of a run with these verdicts."""
    copy = cast(QgsVectorLayer, QgsMemoryProviderUtils.createMemoryLayer("", layer.fields(), layer.wkbType()))
    style = QgsMapLayerStyle()
    style.readFromLayer(layer)
    style.writeToLayer(copy)
    names = {ours: result.column_name(ours) for ours in ("OUTLIER", _score_name(scores))}
    legend = Wording(result, scores).legend(verdicts)
    styles.for_outliers(names, scores.counts(verdicts), scores.values[verdicts.is_outlier], legend)(copy)
    return copy


def show_trial(canvas: QgsMapCanvas, layer: QgsVectorLayer, result: Result, scores: Scores, trial: Verdicts) -> None:
    """Only this canvas draws the layer otherwise. The layer, its file and the project know nothing of it."""
    copy = styled_copy(layer, result, scores, trial)
    cast(QgsCategorizedSymbolRenderer, copy.renderer()).setClassAttribute(_verdict_expression(result, scores, trial))
    style = QgsMapLayerStyle()
    style.readFromLayer(copy)
    overrides: Any = canvas.layerStyleOverrides()
    canvas.setLayerStyleOverrides(overrides | {layer.id(): style.xmlData()})
    canvas.refresh()


def end_trial(canvas: QgsMapCanvas, layer_id: str) -> None:
    overrides: Any = canvas.layerStyleOverrides()
    if overrides.pop(layer_id, None) is not None:
        canvas.setLayerStyleOverrides(overrides)
        canvas.refresh()


def _score_name(scores: Scores) -> str:
    return "LOF" if scores.is_local else "NTHDIST"


def _verdict_expression(result: Result, scores: Scores, verdicts: Verdicts) -> str:
    """Gives 1, 0 or NULL, as OUTLIER would. In a group, the outliers are the rows from its lowest outlier up."""

    def lowest_outlier(rows: Any) -> str:
        return repr(float(scores.values[rows].min(initial=1e300, where=verdicts.is_outlier[rows])))

    score = f"to_real({QgsExpression.quotedColumnRef(result.column_name(_score_name(scores)))})"
    lowest = lowest_outlier(slice(None))
    if verdicts.threshold is not None:
        return f"to_int({score} >= {lowest})"
    entries = [
        f"{_group_key(list(map(QgsExpression.quotedValue, group.values)))}, {lowest_outlier(group.rows)}"
        for group in scores.groups
    ]
    key = _group_key(list(map(QgsExpression.quotedColumnRef, scores.group_fields)))
    return f"to_int({score} >= {lowest} AND {score} >= map_get(map({', '.join(entries)}), {key}))"


def _group_key(parts: list[str]) -> str:
    """An expression for a text that tells groups apart, also NULL from an empty text."""
    texts = [f"coalesce(to_string({part}), '\\n'), '\\t'" for part in parts]
    return f"concat({', '.join(texts)})"
