"""Features to fill, because making new ones for each batch costs a fifth more."""

from __future__ import annotations

from itertools import cycle

from qgis.core import QgsFeature, QgsFields


class FeaturePool:
    """Two lists take turns, so a batch stays as it is while the next one is made, but no longer.

    So whoever hands batches on must skip none, not even one that a filter has emptied.
    """

    def __init__(self, fields: QgsFields) -> None:
        self._fields = fields
        self._turns: cycle[list[QgsFeature]] = cycle([[], []])

    def take(self, count: int) -> list[QgsFeature]:
        features = next(self._turns)
        features += [QgsFeature(self._fields) for _ in range(count - len(features))]
        return features[:count]
