"""Records that are in the wrong place, why, and where they belong. docs/misplaced.md explains the rule."""

from .causes import Cause
from .detector import MisplacedDetector, find_misplaced
from .result import Misplaced

__all__ = ["Cause", "Misplaced", "MisplacedDetector", "find_misplaced"]
