"""Global and local outliers: their scores, their thresholds and their surface. Start at `detect`."""

from ..placement import place_groups
from .detect import find_outliers
from .detection import Outliers
from .detectors import GlobalDetector, LocalDetector

__all__ = ["GlobalDetector", "LocalDetector", "Outliers", "find_outliers", "place_groups"]
