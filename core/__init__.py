"""Spatial outlier detection for arrays and GeoDataFrames. It needs numpy and scipy; nothing here knows QGIS."""

from .api import global_outliers, local_outliers, misplaced_records, outliers_by_group, suggest_sites
from .detectors import GlobalDetector, LocalDetector
from .errors import InvalidArgumentError, OutlierError, TooFewError, TooLargeError
from .neighbors.geodesy import WGS84, Ellipsoid
from .result import MisplacedResult, Result, SitesResult

__all__ = [
    "WGS84",
    "Ellipsoid",
    "GlobalDetector",
    "InvalidArgumentError",
    "LocalDetector",
    "MisplacedResult",
    "OutlierError",
    "Result",
    "SitesResult",
    "TooFewError",
    "TooLargeError",
    "global_outliers",
    "local_outliers",
    "misplaced_records",
    "outliers_by_group",
    "suggest_sites",
]
