"""How each result looks. Each function returns a Style, which the output applies to the layer and saves with it."""

from .outliers import for_outliers
from .review import for_review
from .sites import for_sites
from .surface import for_surface

__all__ = ["for_outliers", "for_review", "for_sites", "for_surface"]
