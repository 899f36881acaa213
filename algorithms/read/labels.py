"""What to call a feature in a report or a message."""

from __future__ import annotations

import re
from collections.abc import Collection
from math import isnan
from typing import Any

from qgis.core import QgsExpression, QgsFeature
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from ...language import tr
from ..compat import is_null
from .columns import coordinate_pairs
from .source import Source

# A field tells features apart if this share of its values are distinct.
DISTINCT = 0.9


def labels(
    source: Source, features: list[QgsFeature], field: int | None, used: Collection[int]
) -> tuple[str, list[str]]:
    """A heading and a label for each feature: from this field, the layer's display expression or a telling field."""
    expression = QgsExpression(source.display_expression)
    texts: list[str | None] = []
    if field is None and expression.isValid() and not expression.isField():
        heading = tr("Feature")
        for feature in features:
            source.expression_context.setFeature(feature)
            texts.append(as_text(expression.evaluate(source.expression_context)))
    elif (field := _telling_field(source, features, used) if field is None else field) is not None:
        heading, texts = source.fields.at(field).name(), [as_text(feature[field]) for feature in features]
    else:
        heading, texts = tr("Feature id"), [str(feature.id()) for feature in features]
    return heading, [text or f"#{feature.id()}" for text, feature in zip(texts, features)]


def as_text(value: Any) -> str | None:
    """An attribute value as a person would write it, or None if there is none."""
    if isinstance(value, (str, int)):
        return str(value)
    if isinstance(value, float):
        return None if isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, (QDate, QDateTime, QTime)):
        return value.toString(Qt.DateFormat.ISODateWithMs) or None
    return None if is_null(value) else str(value)


def _telling_field(source: Source, features: list[QgsFeature], used: Collection[int]) -> int | None:
    """Judged on these features and the first of the layer, since a few outliers differ in almost anything."""
    first = next(source.batches(source.request()), [])[:200]
    sample = {feature.id(): feature.attributes() for feature in (*first, *features)}.values()
    skipped = {*used, *(index for pair in coordinate_pairs(source.fields) for index in pair[:2])}
    merits = {}
    for index, (name, values) in enumerate(zip(source.fields.names(), zip(*sample))):
        texts = set(map(as_text, values)) - {None, ""}
        is_measure = any(re.fullmatch(r"-?\d*[.,]\d+", str(text)) for text in texts)
        if index not in skipped and not is_measure and len(texts) >= DISTINCT * len(sample):
            has_words = any(re.search(r"[^\W\d]{3}", str(text)) for text in texts)
            merits[index] = (name == source.display_field and has_words, has_words and "name" in name.lower(), -index)
    return max(merits, key=merits.__getitem__, default=None)
