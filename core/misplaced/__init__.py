"""Records that are in the wrong place, why, and where they belong. Start reading at detector.py and rule.py."""

from .causes import Cause
from .detector import MisplacedDetector, find_misplaced
from .places.background import Background
from .places.gazetteer import Gazetteer, PlaceShapes, WorldMap
from .places.words import TextColumn, may_name_places
from .result import Misplaced

__all__ = [
    "Background",
    "Cause",
    "Gazetteer",
    "Misplaced",
    "MisplacedDetector",
    "PlaceShapes",
    "TextColumn",
    "WorldMap",
    "find_misplaced",
    "may_name_places",
]
