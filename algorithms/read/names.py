"""What to call a feature in a report or a message."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

import numpy as np
from qgis.core import QgsExpression, QgsFeature, QgsFields, QgsVectorLayerUtils

from ...core.column_types import heading_words
from ...language import tr
from ..fields import as_text
from ..tables.block import Block
from ..tables.finding import Cells, named_candidates
from .geometry import as_features
from .source import Source

# So many of a layer's first features are enough to choose a field by.
SAMPLE = 300

# Headings, in the main European languages.
NAME_HEADING = re.compile(r"name|nombre|naam|nazwa|title|titulo|label|\b(nome?|navn|namn|site|station|species)\b")
CODE_HEADING = re.compile(r"code\b|\b(id|cod|codigo|key|no|nr|num|number|ref)\b")
# Row numbers that a format adds, and the texts that we add.
OWN_HEADING = re.compile(
    r"(fid|ogc_fid|out_note|out_cause|out_origin|out_comment?|fix_crs|decision|reason|action)(_\d+)?", re.IGNORECASE
)

LONGEST_NAME = 100  # characters; a longer text is a description


def names_of(
    source: Source, features: list[QgsFeature], field: int | None, used: Collection[int]
) -> tuple[str, list[str]]:
    """A heading, and a name for each feature: from this field, or as the layer displays it, or from `naming_field`."""
    expression = QgsExpression(source.display_expression)
    if field is None and expression.isValid() and not expression.isField():
        heading = tr("Feature")
        texts = [_evaluated(expression, source, feature) for feature in features]
    else:
        field = _default_field(source, used) if field is None else field
        heading = tr("Feature id") if field is None else source.fields.at(field).name()
        texts = [as_text(feature.id() if field is None else feature[field]) for feature in features]
    return heading, [text or f"#{feature.id()}" for text, feature in zip(texts, features)]


def naming_field(fields: QgsFields, features: Sequence[QgsFeature], skipped: Collection[int] = ()) -> int | None:
    """The field by which a person would name these features, such as a layer's first `SAMPLE`. None if none serves."""
    coordinates = {index for each in named_candidates(Cells.of_rows(fields.names(), [])) for index in each.columns}
    rows = [feature.attributes() for feature in features]
    merits = {}
    for index, (heading, values) in enumerate(zip(fields.names(), zip(*rows))):
        if index not in skipped and index not in coordinates and not OWN_HEADING.fullmatch(heading):
            merits[index] = _merit(heading, [as_text(value) or "" for value in values])
    best = max(merits, key=merits.__getitem__, default=None)
    return best if best is not None and any(merits[best]) else None


def _merit(heading: str, texts: list[str]) -> tuple[float, ...]:
    """How well a field names features. The first entry counts most, and all are 0 if it does not serve."""
    filled = [text for text in texts if text.strip()]
    if len(filled) < len(texts) / 2:
        return ()
    variety = len(set(filled)) / len(texts)
    is_unique = variety >= 0.9
    is_words = sum(map(_is_words, filled)) > len(filled) / 2
    words_of_heading = " ".join(heading_words(heading))
    is_called_name = bool(NAME_HEADING.search(words_of_heading))
    is_called_code = bool(CODE_HEADING.search(words_of_heading))
    # A bare number is a measurement, unless its heading says otherwise.
    is_code = is_called_name or is_called_code or all(re.fullmatch(r"\w*[^\W\d][\w-]{0,15}", text) for text in filled)
    return (
        is_words and is_called_name and variety >= 0.5,
        is_words and is_unique,
        is_called_name and is_unique,
        is_code and is_unique,
        is_words and is_called_name,
        variety if is_words and len(set(filled)) > 1 else 0,
    )


def _is_words(text: str) -> bool:
    letters = sum(map(str.isalpha, text))
    return 0.6 * len(text) < letters and len(text) <= LONGEST_NAME and "://" not in text


def _default_field(source: Source, used: Collection[int]) -> int | None:
    """The layer's display field if the user chose it, since QGIS's own guess can be any text."""
    displayed = source.fields.indexOf(source.display_field)
    if displayed >= 0 and source.display_field != QgsVectorLayerUtils.guessFriendlyIdentifierField(source.fields):
        return displayed
    for ids, columns in source.blocks(range(source.fields.count())):
        first = Block(ids, [*columns, [None] * len(ids)]).where(np.arange(len(ids)) < SAMPLE)
        return naming_field(source.fields, as_features(first, source.fields), used)
    return None


def _evaluated(expression: QgsExpression, source: Source, feature: QgsFeature) -> str | None:
    source.expression_context.setFeature(feature)
    return as_text(expression.evaluate(source.expression_context))
