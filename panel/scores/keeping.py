"""Keeping a threshold: the verdicts, the legend and the metadata change together, and are undone together."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
from qgis.core import QgsCategorizedSymbolRenderer, QgsFeatureRenderer, QgsLayerMetadata, QgsVectorLayer

from ...algorithms.compat import QUndoCommand, save_default_style_in_database
from ...algorithms.metadata import settings_of, with_settings
from ...algorithms.output import saved_styles
from ...algorithms.storage import stored_at
from ...language import tr
from ..editing import Change
from ..result import Result
from .look import styled_copy
from .scores import Scores, Verdicts
from .wording import Wording

# The user may undo or save long after leaving the panel, and Python would have freed these by then.
_unsaved: list[NewDescription] = []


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
    if count == 1 and names[0] == saved_styles.NAME:
        layer.deleteStyleFromDatabase(ids[0])
        save_default_style_in_database(layer, saved_styles.NAME)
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
