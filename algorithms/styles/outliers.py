"""The look of global and local outliers."""

from __future__ import annotations

from functools import partial
from math import inf

import numpy as np
from qgis.core import (
    QgsExpression,
    QgsMapLayer,
    QgsProperty,
)

from ...report.stories import ScoreStory
from ..output.saved_styles import Style
from .markers import categorize, outlier_marker, unflagged


def for_outliers(story: ScoreStory, names: dict[str, str]) -> Style:
    """Orange outliers, larger as their score is higher. `names` are those that our fields really got."""
    found = story.detection
    score_field = names.get("LOF") or names["NTHDIST"]
    size = _growing_size(score_field, found.scores[found.is_outlier])
    return partial(_by_verdict, field=names["OUTLIER"], label=story.legend(), size=size)


def _by_verdict(layer: QgsMapLayer, field: str, label: str, size: str) -> None:
    outlier = outlier_marker()
    outlier.setDataDefinedSize(QgsProperty.fromExpression(size))
    categorize(layer, field, [(1, outlier, label), *unflagged(0)])


def _growing_size(field: str, scores: np.ndarray) -> str:
    """An expression that grows from the mildest score to the worst. One wild score must not shrink all others."""
    low = float(scores.min(initial=inf, where=scores > 0))
    high = min(max(float(scores.max(initial=0)), 2 * low), 10 * low)
    if low == inf:
        return "2.8"
    return f"scale_linear(ln({QgsExpression.quotedColumnRef(field)}), ln({low!r}), ln({high!r}), 2.4, 5)"
