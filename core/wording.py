"""The words that end up in the added fields: why a row was not judged, groups and distances."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from ..language import number, tr
from .placement import Metric
from .records import Reason


def notes() -> dict[int, str]:
    """The wording of OUT_NOTE; short enough for a Shapefile."""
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


def notes_by_row(reasons: np.ndarray) -> np.ndarray:
    """None for the rows that were judged."""
    return np.array([notes().get(reason) for reason in Reason], object)[reasons]


def listed(tally: dict[int, int]) -> str:
    return "; ".join(f"{notes()[reason]} ({number(count)})" for reason, count in tally.items())


def group_name(label: Hashable) -> str:
    if isinstance(label, tuple):
        return ", ".join(map(group_name, label))
    return tr("(no value)") if label is None else str(label)


def distance_text(distance: float, metric: Metric, digits: int = 3) -> str:
    unit = distance_unit(metric)
    return (
        f"{number(distance / 1000, digits)} km"
        if unit == "m" and distance >= 1000
        else f"{number(distance, digits)} {unit}"
    )


def distance_unit(metric: Metric) -> str:
    if not metric.crs.is_known:
        return tr("layer units")
    return tr("degrees") if metric.crs.is_geographic and not metric.on_ellipsoid else "m"
