"""What a page needs from the program that ran the analysis, as plain data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from .ramp import Stop
from .stories import Names
from .views import View


@dataclass(frozen=True, eq=False)
class Outline:
    """The boundary of a mask or of an area."""

    label: str
    segments: np.ndarray  # for each, x and y of its start and of its end


@dataclass(frozen=True, eq=False)
class Shading:
    """The raster's scores, in equal cells that fill the view. The first row is the southernmost."""

    scores: np.ndarray  # NaN where the raster has none
    stops: Sequence[Stop]


@dataclass(frozen=True, eq=False)
class Backdrop:
    """What lies beneath the points of one map. All coordinates are x and y on that map."""

    view: View
    countries: Sequence[np.ndarray] = ()  # their rings
    states: Sequence[np.ndarray] = ()
    outline: Outline | None = None
    shading: Shading | None = None


@dataclass(frozen=True)
class Host:
    program: str  # its name and version
    names: Names  # for the story's `listed_rows`
    backdrops: Sequence[Backdrop]  # for each of `views_of(story)`
    command: Sequence[str] = ()  # that repeats the run, up to its arguments
    arguments: Mapping[str, object] = field(default_factory=dict)
