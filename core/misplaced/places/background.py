"""All that is known of the records besides their coordinates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...errors import NoEllipsoidError
from ...space.metric import Crs
from .gazetteer import Gazetteer, WorldMap
from .words import TextColumn


@dataclass(frozen=True, eq=False)
class Background:
    columns: Sequence[TextColumn] = ()
    are_chosen: bool = False  # the user says that these columns name places
    gazetteers: Sequence[Gazetteer] = ()  # the user's own places, by each field that may hold their names
    world: WorldMap | None = None

    def for_crs(self, crs: Crs, layer: str) -> Background:
        """Without the world map if the records are not on the Earth. Refuses places that cannot be compared."""
        for gazetteer in self.gazetteers:
            if (gazetteer.shapes.crs.ellipsoid is None) != (crs.ellipsoid is None):
                raise NoEllipsoidError(gazetteer.title if crs.ellipsoid else layer, compared=True)
        return self if crs.is_on_earth else replace(self, world=None)
