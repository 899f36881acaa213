"""From results to files and tables: all of them, or none. Start at `transaction`.

`guards` and `fingerprints` refuse the `destinations` that would do harm. Each of the others has a `stage`, which writes
aside and then swaps in: see `files`, `sqlite`, `geopackage` and `postgis`. `load_result` then shows what was written.

A `table` gives the rows, `layout` and `values` fit them to a format, and `layers` writes them, mostly through `bulk`.
"""
