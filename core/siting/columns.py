"""The fields of the layer of new sites."""

from __future__ import annotations

import numpy as np

from ..columns import Column, counted, measured
from .plan import Plan


def site_columns(plan: Plan) -> list[Column]:
    return [
        counted("RANK", np.arange(1, len(plan.gaps) + 1)),
        measured("GAP", plan.gaps),
        measured("MEAN_AFTER", plan.means[1:]),
        measured("MAX_AFTER", plan.worsts[1:]),
    ]
