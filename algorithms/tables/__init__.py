"""Tables as people save them: their header, their coordinate columns and their numbers. Nothing here knows QGIS.

Start reading at `text_file.TextFile`, which finds a file's `dialect` and `header`. `coordinates` is the one reader of
coordinates. It builds on `finding` and `column_names` for the columns, and on `numbers` and `pairs` for their cells.
"""


class TableError(Exception):
    """A table cannot be read rightly. The text is for the user, and names the cause and the remedy."""
