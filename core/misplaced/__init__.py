"""Records that are in the wrong place, why, and where they belong. docs/misplaced.md explains the rule."""

from .detector import MisplacedDetector, find_misplaced
from .findings import Cause, Findings, GroupFindings

__all__ = ["Cause", "Findings", "GroupFindings", "MisplacedDetector", "find_misplaced"]
