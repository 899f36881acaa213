"""The look of global and local outliers."""

from __future__ import annotations

from functools import partial
from math import inf

import numpy as np
from qgis.core import QgsExpression, QgsMapLayer, QgsProperty

from ...core.detection import Counts
from ...language import tr
from ..write.saved_styles import Style
from .markers import categorize, outlier_marker, unflagged


def for_outliers(names: dict[str, str], counts: Counts, outlier_scores: np.ndarray, legend: str) -> Style:
    """Orange outliers among grey inliers, larger as their score is higher.

    `names` are those that our fields really got, and `counts` those of the features in the layer.
    `legend` says what an outlier is.
    """
    if len(outlier_scores) and np.ptp(outlier_scores) > 0:
        legend = tr("{outlier} (the larger, the more isolated)").format(outlier=legend)
    size = _growing_size(names.get("LOF") or names["NTHDIST"], outlier_scores)
    return partial(_by_verdict, field=names["OUTLIER"], counts=counts, legend=legend, size=size)


def _by_verdict(layer: QgsMapLayer, field: str, counts: Counts, legend: str, size: str) -> None:
    outlier = outlier_marker()
    outlier.setDataDefinedSize(QgsProperty.fromExpression(size))
    classes = [(1, outlier, legend), *unflagged(0)]
    sizes = counts.outliers, counts.inliers, counts.skipped
    categorize(layer, field, [each for each, features in zip(classes, sizes) if features], always_marked=False)


def _growing_size(field: str, scores: np.ndarray) -> str:
    """An expression that grows from the mildest score to the worst. One wild score must not shrink all others."""
    low = float(scores.min(initial=inf, where=scores > 0))
    if low == inf:
        return "2.8"
    high = float(np.clip(scores.max(), 2 * low, 10 * low))
    return f"scale_linear(ln({QgsExpression.quotedColumnRef(field)}), ln({low!r}), ln({high!r}), 2.4, 5)"
