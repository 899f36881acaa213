"""Where things are and how far apart: CRSs, the ellipsoid, distance and the grid of a raster."""
