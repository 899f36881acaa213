"""What the vector outputs hold, where that is more than the input with further fields."""

from .cleaning import cleaned, coordinate_columns, removed
from .groups import summary
from .sites import new_sites

__all__ = ["cleaned", "coordinate_columns", "new_sites", "removed", "summary"]
