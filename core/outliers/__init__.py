"""Global and local outliers. Start reading at `detect.find_outliers`; README.md has the exact rules.

The words of this package, in the order in which a run meets them:

- A *detector* holds the user's settings, and says which model and which rule they call for.
- A *model* has the scores of one group at one k, the number of neighbours: `kdistance` or `lof`.
- A *rule* finds the threshold. It is one of `thresholds`, or a `search` that chooses k too.
- A *cutoff* is that threshold, with its k and how it was arrived at.
- A *fit* is a group's model with its cutoff. `fitting` makes one for each group, and `result` holds them all.
- The *surface* is the score that a new point would get in each cell of a raster.
"""

from ..placement import place_groups
from .detect import Outliers, find_outliers
from .detectors import Detector, GlobalDetector, LocalDetector

__all__ = ["Detector", "GlobalDetector", "LocalDetector", "Outliers", "find_outliers", "place_groups"]
