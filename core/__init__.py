"""Spatial outlier detection with numpy and scipy alone; nothing here knows QGIS."""

from .api import global_outliers, local_outliers, outliers_by_group
from .detectors import GlobalDetector, LocalDetector
from .errors import InvalidArgumentError, OutlierError, TooFewError, TooLargeError
from .fit import Fit
from .neighbors.geodesy import WGS84, Ellipsoid

__all__ = [
    "WGS84",
    "Ellipsoid",
    "Fit",
    "GlobalDetector",
    "InvalidArgumentError",
    "LocalDetector",
    "OutlierError",
    "TooFewError",
    "TooLargeError",
    "global_outliers",
    "local_outliers",
    "outliers_by_group",
]
