"""Another threshold on the map: for a while, as a trial, or for good, in the layer's fields, legend and metadata."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsExpression,
    QgsFeatureRenderer,
    QgsLayerMetadata,
    QgsMapLayerStyle,
    QgsMemoryProviderUtils,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas

from ..algorithms import styles
from ..algorithms.compat import QUndoCommand, save_default_style_in_database
from ..algorithms.data_sources import stored_at
from ..algorithms.metadata import settings_of, with_settings
from ..algorithms.write.stage import STYLE_NAME
from ..core import WGS84
from ..core.space.metric import Crs, Metric, distance_text, distance_unit
from ..language import number, tr
from ..report import terms
from .editing import Change
from .layer_scores import Scores, Verdicts
from .result_layer import Result

# The user may undo or save long after leaving the panel, and Python would have freed these by then.
_unsaved: list[NewDescription] = []


class Wording:
    def __init__(self, result: Result, scores: Scores) -> None:
        self._scores = scores
        # Only the unit matters here. A table has no CRS of its own, but the run had one.
        is_known = result.crs.isValid() or not result.is_spatial
        crs = Crs(wkt="known" if is_known else "", ellipsoid=WGS84 if result.crs.isGeographic() else None)
        is_planar = result.settings.get("DISTANCES") == str(list(terms.distances()).index("planar"))
        self._metric = Metric(crs, on_ellipsoid=not is_planar)

    def axis(self) -> str:
        if self._scores.is_local:
            return tr("Local outlier factor")
        return tr("Neighbour distance ({unit})").format(unit=distance_unit(self._metric))

    def score(self, value: float) -> str:
        return number(value) if self._scores.is_local else distance_text(value, self._metric, 4)

    def legend(self, verdicts: Verdicts) -> str:
        if verdicts.threshold is None:
            return tr("Outlier: above its group's threshold") if self._scores.group_fields else tr("Outlier")
        threshold = self.score(verdicts.threshold)
        template = tr("Outlier: {threshold} or more") if verdicts.is_inclusive else tr("Outlier: above {threshold}")
        return template.format(threshold=f"LOF {threshold}" if self._scores.is_local else threshold)

    def headline(self, verdicts: Verdicts) -> str:
        counts = self._scores.counts(verdicts)
        share = tr("Outliers: {outliers} of {judged} ({percent} %)")
        return share.format(
            outliers=number(counts.outliers), judged=number(counts.judged), percent=number(counts.percent, 2)
        )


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


def changes_for(result: Result, scores: Scores, verdicts: Verdicts) -> tuple[Iterator[Change], int]:
    """The changes, and how many they are."""
    rows = np.flatnonzero(verdicts.is_outlier != scores.stored.is_outlier)
    # A local outlier's distance to the nearest inlier is no longer true once the inliers are others.
    outdated = scores.ids[scores.has_distance] if scores.is_local and len(rows) else scores.ids[:0]
    outlier = cast(int, result.fields.index("OUTLIER"))
    distance = cast(int, result.fields.index("OUT_DIST"))
    as_stored = result.layer_fields.at(outlier).convertCompatible

    def changes() -> Iterator[Change]:
        no, yes = as_stored(0), as_stored(1)
        for feature_id, is_outlier in zip(scores.ids[rows].tolist(), verdicts.is_outlier[rows].tolist()):
            yield Change(feature_id, outlier, yes, no) if is_outlier else Change(feature_id, outlier, no, yes)
        for feature_id in outdated.tolist():
            yield Change(feature_id, distance, None, None)

    return changes(), len(rows) + len(outdated)


class NewDescription(QUndoCommand):
    """The legend and the metadata for these verdicts, as a step of Undo. A style of the user's own stays."""

    def __init__(self, layer: QgsVectorLayer, result: Result, scores: Scores, verdicts: Verdicts) -> None:
        super().__init__()
        self._layer = layer
        self._metadata = _metadata_for(layer.metadata(), Wording(result, scores), scores, verdicts)
        self._renderer: QgsFeatureRenderer | None = None
        if _is_categorized_by(layer, result.column_name("OUTLIER")):
            self._renderer = _renderer_of(styled_copy(layer, result, scores, verdicts))

        _unsaved.append(self)
        # Saving deletes the steps of Undo, and Qt then calls none of their methods. It still calls a partial.
        self._on_saving = partial(_save_description, layer)
        self._on_stopping = partial(NewDescription._let_go, self)
        layer.afterCommitChanges.connect(self._on_saving)
        layer.editingStopped.connect(self._on_stopping)

    def redo(self) -> None:
        self._swap()

    def undo(self) -> None:
        self._swap()

    def _let_go(self) -> None:
        self._layer.afterCommitChanges.disconnect(self._on_saving)
        self._layer.editingStopped.disconnect(self._on_stopping)
        _unsaved.remove(self)

    def _swap(self) -> None:
        metadata = QgsLayerMetadata(self._layer.metadata())
        self._layer.setMetadata(self._metadata)
        self._metadata = metadata
        if self._renderer:
            renderer = _renderer_of(self._layer)
            self._layer.setRenderer(self._renderer)
            self._renderer = renderer


def _is_categorized_by(layer: QgsVectorLayer, field: str) -> bool:
    renderer = layer.renderer()
    return isinstance(renderer, QgsCategorizedSymbolRenderer) and renderer.classAttribute().strip('"') == field


def _renderer_of(layer: QgsVectorLayer) -> QgsFeatureRenderer | None:
    """A copy, since the layer deletes its own."""
    return cast(QgsFeatureRenderer, layer.renderer()).clone()


def _metadata_for(old: QgsLayerMetadata, wording: Wording, scores: Scores, verdicts: Verdicts) -> QgsLayerMetadata:
    counts = scores.counts(verdicts)
    settings = {
        "PERCENT": verdicts.percent,
        "THRESHOLD": verdicts.threshold if verdicts.percent is None else None,
        "THRESHOLD_USED": verdicts.threshold,
        "OUTLIER_COUNT": counts.outliers,
        "INLIER_COUNT": counts.inliers,
        "OUTLIER_PERCENT": counts.percent,
    }
    metadata = with_settings(old, settings)
    if old.abstract():
        metadata.addHistoryItem(old.abstract())
    lines = [wording.headline(verdicts), wording.legend(verdicts), tr("This threshold was chosen in the panel.")]
    metadata.setAbstract("\n".join(lines))
    return metadata


def _save_description(layer: QgsVectorLayer) -> None:
    """Renew the style and the metadata that the run stored with the file. A style of the user's own stays."""
    if layer.providerType() == "memory":
        return
    count, ids, names, *_ = layer.listStylesInDatabase()
    if count == 1 and names[0] == STYLE_NAME:
        layer.deleteStyleFromDatabase(ids[0])
        save_default_style_in_database(layer, STYLE_NAME)
    elif count < 1 and Path(layer.styleURI()).is_file():
        layer.saveNamedStyle(layer.styleURI())
    if "ALGORITHM" in settings_of(layer):
        _save_metadata(layer)


def _save_metadata(layer: QgsVectorLayer) -> None:
    if layer.storageType() != "GPKG" or "|layername=" in layer.source():
        layer.saveDefaultMetadata()
        return
    # QGIS finds the table only by its name.
    store = stored_at(layer.providerType(), layer.source())[0]
    named = QgsVectorLayer(f"{layer.source()}|layername={store.table}")
    named.setMetadata(layer.metadata())
    named.saveDefaultMetadata()
