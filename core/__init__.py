"""Spatial outlier detection with numpy and scipy alone; nothing here knows QGIS."""

from .api import global_outliers, local_outliers, outliers_by_group
from .detectors import GlobalDetector, LocalDetector
from .errors import InvalidArgumentError, OutlierError, TooFewError, TooLargeError
from .neighbors.geodesy import WGS84, Ellipsoid
from .result import Result

__all__ = [
    "WGS84",
    "Ellipsoid",
    "GlobalDetector",
    "InvalidArgumentError",
    "LocalDetector",
    "OutlierError",
    "Result",
    "TooFewError",
    "TooLargeError",
    "global_outliers",
    "local_outliers",
    "outliers_by_group",
]
