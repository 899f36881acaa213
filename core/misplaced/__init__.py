"""Records that are in the wrong place, why, and where they belong. Start reading at `detector.find_misplaced`.

It opens a *case*: the records, their main `bodies` and the `places` that they name. Each kind of `evidence` then
makes *claims*, that a *cause* applies to some rows, and `rule` lets the cause that takes precedence stand.

- A *spot* is one group's records at one location. A *huddle* is a chain of spots that lie close together.
- A *chord* is the straight line between two *positions*. All distances are chords until they are shown: see `ground`.
- A *mark* is something suspect in the coordinates themselves, such as a 0.
- A *slip* is a mistake such as swapped axes, and one of the `repairs` undoes it. A *fix* is a repair that is trusted.
- A *finding* is the records that went wrong together.
"""

from .causes import Cause
from .detector import MisplacedDetector, find_misplaced
from .places.background import Background
from .places.gazetteer import Gazetteer, PlaceShapes, WorldMap
from .places.words import TextColumn, may_name_places
from .result import Misplaced, sentence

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
    "sentence",
]
