"""Finds the nearest neighbours of points and of shapes, with stacks and ties taken into account.

Start reading at `index.NeighborIndex` for points, and at `shape_index.ShapeIndex` for lines and polygons.

- A *location* is a distinct point or shape. The records that share one are a *stack*: see `locations`.
- A *query* is a point or a shape whose neighbours are sought.
- `tiles` only makes the search for points faster. It finds what the `tree` would.
"""
