"""Tables as people save them: their header, their coordinate columns and their numbers. Nothing here knows QGIS.

Start reading at `text_file.TextFile`, which settles a file's `dialect`. `finding` has its header and the columns of its
coordinates, from their `column_names`. `coordinates` is their one reader, with `numbers` for the cells.
"""


class TableError(Exception):
    """A table cannot be read rightly. The text is for the user, and names the cause and the remedy."""
