"""What a page needs from the program that ran the analysis, as plain data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from .views import View


@dataclass(frozen=True)
class Names:
    """What to call the records that a story lists."""

    heading: str
    by_row: Mapping[int, str]


@dataclass(frozen=True)
class Host:
    program: str  # its name and version
    names: Names  # for the story's `listed_rows`
    land: Mapping[View, Sequence[np.ndarray]] = field(default_factory=dict)  # rings, as x and y on each map
    command: Sequence[str] = ()  # that repeats the run, up to its arguments
    arguments: Mapping[str, object] = field(default_factory=dict)
