"""A result as a map and as an HTML page, without QGIS. Both need matplotlib: install spatial-outliers[report].

To read the code, start at `summary`, which puts the outcome of a run into sentences, and at `pages.render`.
"""

# QGIS imports this package when it starts, so whatever needs numpy is imported inside the functions.

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike

    from ..core import MisplacedResult, Result, SitesResult


def plot(result: Result | MisplacedResult | SitesResult, ax: Axes | None = None) -> Axes:
    """Draw the map of the report: in degrees if distances were on the ellipsoid, and else in the CRS.

    Args:
        result: What one of the functions in `spatial_outliers.core` returned.
        ax: The matplotlib Axes to draw on. None: those of a new pyplot figure.

    Returns:
        The Axes.
    """
    _require_matplotlib()
    from .notebook import draw

    return draw(result, ax)


def save(
    result: Result | MisplacedResult | SitesResult,
    path: str | PathLike[str],
    *,
    name: str = "",
    labels: ArrayLike | None = None,
) -> Path:
    """Write the report, as one HTML file that needs no other.

    Args:
        result: What one of the functions in `spatial_outliers.core` returned.
        path: The file to write. One that exists is replaced.
        name: What to call the data in the title and the text.
        labels: A name for each row of the input, or for each candidate site, such as a column. None: the index.

    Returns:
        The path.
    """
    _require_matplotlib()
    from .notebook import page

    Path(path).write_text(page(result, name, labels), encoding="utf-8")
    return Path(path)


def _require_matplotlib() -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError as error:
        raise ImportError("Maps and reports need matplotlib. Install it with: pip install matplotlib") from error
