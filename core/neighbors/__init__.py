"""From coordinates to neighbourhoods: distinct locations, the tree, ties and geodesy."""
