"""The steps that the algorithms' runs have in common.

An algorithm reaches them through `lazy.steps`, so the names below are all that it can call.
"""

from ...core.progress import share
from ..review.outcome import decide
from ..review.reading import read_work
from ..write.showing import show
from .feedback import conclude, log_near_misses, phase, progress_bar
from .layer import ScoreLayer
from .raster import Raster
from .reading import read_area, read_optional, remarks
from .report import Report
from .review_layer import ReviewLayer

__all__ = [
    "Raster",
    "Report",
    "ReviewLayer",
    "ScoreLayer",
    "conclude",
    "decide",
    "log_near_misses",
    "phase",
    "progress_bar",
    "read_area",
    "read_optional",
    "read_work",
    "remarks",
    "share",
    "show",
]
