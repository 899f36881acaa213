"""Records that are in the wrong place, why, and where they belong. docs/misplaced.md explains the rule."""

from .detector import MisplacedDetector, find_misplaced
from .result import Cause, Misplaced, MisplacedGroup

__all__ = ["Cause", "Misplaced", "MisplacedDetector", "MisplacedGroup", "find_misplaced"]
