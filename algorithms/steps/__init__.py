"""The steps that the algorithms' runs have in common.

An algorithm reaches them through `lazy.steps`, so the names below are all that it can call.
"""

from ...core.progress import share
from ..output.showing import show
from ..review.layer import ReviewLayer
from ..review.outcome import decide
from ..review.reading import read_work
from .feedback import conclude, log_near_misses, phase, progress_bar
from .layer import FlaggedLayer
from .raster import Raster
from .reading import read, read_area, remarks
from .report import Report

__all__ = [
    "FlaggedLayer",
    "Raster",
    "Report",
    "ReviewLayer",
    "conclude",
    "decide",
    "log_near_misses",
    "phase",
    "progress_bar",
    "read",
    "read_area",
    "read_work",
    "remarks",
    "share",
    "show",
]
