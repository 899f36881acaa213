"""Where things are, and how far apart. Start reading at `distance.Metric`.

- A *metric* measures in the plane of a CRS, or on its ellipsoid. Its *coordinates* are metres, or else degrees.
- A *chord* is the straight line between two points, which on an ellipsoid runs through the body: see `geodesy`.
- A *shape* is the point, line or polygon of one row: see `shapes`, which `wkb` reads.
- An *area* is some polygons taken as one, such as a mask: see `area`, and the `cells` that cover one.
"""
