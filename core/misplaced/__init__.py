"""Records that are in the wrong place, why, and where they belong. `detector.find_misplaced` runs four stages:

1. `place_names` finds the columns that name places.
2. `measures` holds each record against its kind (`distances`) and against the `maps` and towns.
3. `score` combines those into one score, by the constants in `settings`.
4. `repairs` and `findings` repair and explain the records that score high.
"""

from .causes import Cause
from .detector import Misplaced, MisplacedDetector, find_misplaced
from .maps import Towns
from .place_names import Background
from .text import TextColumn

__all__ = ["Background", "Cause", "Misplaced", "MisplacedDetector", "TextColumn", "Towns", "find_misplaced"]
