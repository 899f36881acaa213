"""Where to add sites. Start reading at `plan.plan_sites`.

The words of this package:

- A *site* is a facility, existing or new.
- The *demand* is the weighted points that the sites serve: the user's points, or else the cells of the area.
- An *option* is a point at which the search may put a new site.
- A *gap* is the distance from a point to its nearest site.
- `xy` is in a layer's own CRS, `coordinates` are in the metric's, and `positions` are what `cartesian` makes of
  those, so that the nearest in a straight line is the nearest on the ground.
"""

from .plan import Plan, check_count, plan_sites

__all__ = ["Plan", "check_count", "plan_sites"]
