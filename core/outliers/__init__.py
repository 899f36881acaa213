"""Global and local outliers. Start reading at `detect.find_outliers`; docs/method.md has the exact rules."""

from ..placement import place_groups
from .detect import Outliers, find_outliers
from .fitting import Detector, GlobalDetector, LocalDetector

__all__ = ["Detector", "GlobalDetector", "LocalDetector", "Outliers", "find_outliers", "place_groups"]
