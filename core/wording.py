"""Words that the added fields, the log and the report share."""

from __future__ import annotations

import numpy as np

from ..language import number, tr
from .records import Reason
from .space.distance import Metric


def reason_texts(reasons: np.ndarray) -> np.ndarray:
    """Each Reason in words, and None where there is none."""
    wording = _wording_of_reasons()
    return np.array([wording.get(reason) for reason in Reason], object)[reasons]


def tally_text(tally: dict[int, int]) -> str:
    """Each Reason in words, with its number of rows."""
    wording = _wording_of_reasons()
    return "; ".join(f"{wording[reason]} ({number(count)})" for reason, count in tally.items())


def distance_text(distance: float, metric: Metric, digits: int = 3) -> str:
    unit = distance_unit(metric)
    if unit == "m" and distance >= 1000:
        return f"{number(distance / 1000, digits)} km"
    return f"{number(distance, digits)} {unit}"


def distance_unit(metric: Metric) -> str:
    if not metric.crs.is_known:
        return tr("layer units")
    return tr("degrees") if metric.crs.is_geographic and not metric.on_ellipsoid else "m"


def _wording_of_reasons() -> dict[int, str]:
    return {
        Reason.NO_GEOMETRY: tr("No geometry"),
        Reason.NOT_A_POINT: tr("Not a point"),
        Reason.SEVERAL_PARTS: tr("Several parts; run Multipart to singleparts first"),
        Reason.INVALID_COORDINATES: tr("Empty geometry or invalid coordinates"),
        Reason.NO_Z: tr("No Z value"),
        Reason.OFF_GLOBE: tr("Latitude or longitude out of range"),
        Reason.UNTRANSFORMABLE: tr("Coordinates cannot be transformed"),
        Reason.GROUP_TOO_SMALL: tr("Group too small to judge"),
        Reason.NO_REFERENCE: tr("Group has no reference points"),
        Reason.TOO_FEW_LOCATIONS: tr("Group has too few distinct locations"),
        Reason.REFERENCE_TOO_SMALL: tr("Group has too few reference points"),
        Reason.UNREADABLE: tr("Coordinates missing or not readable"),
    }
