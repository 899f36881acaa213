"""Where to add sites: the area, its cells, the best place under each goal, and the loop that adds one at a time."""
