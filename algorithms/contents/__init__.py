"""What the vector outputs hold, where that is more than the input with further fields."""

from .cleaning import changes, cleaned, removed
from .groups import summary
from .sites import new_sites

__all__ = ["changes", "cleaned", "new_sites", "removed", "summary"]
