"""The charts and maps, drawn with matplotlib. `canvas` has their common look, and `map.Map` the ways to draw a map."""
