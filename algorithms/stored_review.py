"""Recognising a review at the place where an output is to go."""

from __future__ import annotations

from qgis.core import QgsVectorLayer

from ..language import tr
from .fields import added_as, decision_field
from .output.destinations import Destination
from .output.layers import unstyled
from .read.labels import as_text


def protect_review(destination: Destination) -> None:
    if destination.is_vector and _holds_decisions(destination):
        raise destination.refusal(tr("It holds review decisions, which would be lost."))


def _holds_decisions(destination: Destination) -> bool:
    if destination.path and not destination.path.exists():
        return False
    address, provider = (destination.address, "ogr") if destination.path else (destination.uri.uri(False), "postgres")
    layer = QgsVectorLayer(address, "", provider, unstyled())
    fields = layer.fields()
    # A layer that decisions were applied to has only copies of them.
    applied = max(added_as("(OLD_Y|REASON)", fields), default=-1) > max(added_as("OUTLIER", fields), default=0)
    index = decision_field(fields)
    return index is not None and not applied and any(map(as_text, layer.uniqueValues(index, 3)))
