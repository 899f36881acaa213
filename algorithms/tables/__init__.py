"""Tables as people save them: their header, their coordinate columns and their numbers. Nothing here knows QGIS.

Start reading at `text_file.TextFile`, which finds a file's `dialect` and `header`. `coordinate_names` finds the
columns by their `vocabulary`. `notation` reads one coordinate, and `pairs` a *pair*: a cell that holds both.
"""


class TableError(Exception):
    """A table cannot be read rightly. The text is for the user, and names the cause and the remedy."""
