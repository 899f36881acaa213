"""The dock in which a user explores or reviews a result. It knows a layer's fields and metadata, and no run."""

from .dock import Dock

__all__ = ["Dock"]
