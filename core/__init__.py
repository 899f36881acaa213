"""Spatial outlier detection for arrays and GeoDataFrames. It needs numpy and scipy; nothing here knows QGIS."""

from .api import global_outliers, local_outliers, misplaced_records, outliers_by_group, suggest_sites
from .errors import InvalidArgumentError, OutlierError, TooFewError, TooLargeError
from .outliers.detectors import GlobalDetector, LocalDetector
from .results import MisplacedResult, Result, SitesResult
from .space.geodesy import WGS84, Ellipsoid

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
