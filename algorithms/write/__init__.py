"""From results to files and tables: all of them, or none. Start at `transaction`.

`guards` and `fingerprints` refuse the `destinations` that would do harm. Each of the others has a `stage`, which writes
aside and then swaps in: see `files`, `sqlite` and `postgis`. `load_result` then shows what was written.

A row's way: `table` gives it with the added columns, `layout` and `values` fit it to a format, and `layers` writes it,
mostly through `bulk`.
"""
