"""From results to files and tables: all of them, or none. Start at `transaction`.

A file of any format is written one way. A `table` gives its rows by the column. The `layout` fits them to the format,
through `attributes`, `columns` and `shapes`. They are put in a `scratch` file, and `loading` has GDAL copy that into
the output. The `checks` then read it back. There are two shortcuts: `text_file` for CSV, and `bulk` for a GeoPackage
table that is copied from another.
"""
