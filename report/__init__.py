"""A result as a map and as an HTML page, without QGIS. Both need matplotlib: install spatial-outliers[report].

To read the code, start at `summary`, which puts the outcome of a run into sentences, and at `pages.render`.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .notebook import plot, save

__all__ = ["plot", "save"]


def __getattr__(name: str) -> object:
    """Import each function on first use, because QGIS imports this package when it starts."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if not find_spec("matplotlib"):
        raise ImportError("Maps and reports need matplotlib. Install it with: pip install matplotlib")
    return getattr(import_module(".notebook", __name__), name)


def __dir__() -> list[str]:
    return __all__
