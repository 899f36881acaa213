"""The charts and maps, drawn with matplotlib."""
