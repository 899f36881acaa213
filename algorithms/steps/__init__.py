"""The result layers, and applying a review. An algorithm reaches them through `lazy.steps`."""

from ..review.outcome import decide
from ..review.reading import read_work
from .layer import ScoreLayer
from .review_layer import ReviewLayer

__all__ = ["ReviewLayer", "ScoreLayer", "decide", "read_work"]
