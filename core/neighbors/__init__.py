"""The nearest neighbours of points and of shapes. Start reading at `index.NeighborIndex`."""
