"""What the vector outputs hold, where that is more than the input with further fields."""

from .cleaning import changes, cleaned, removed

__all__ = ["changes", "cleaned", "removed"]
