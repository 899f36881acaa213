"""From layers and tables to the records that the core takes. Start reading at `records.RecordReader`.

- A *source* is a snapshot of an input that the worker thread can read. `opening` chooses its kind: a
  `layer_source`, or a `table_source` for a text file or a workbook, whose cells `tables` makes sense of.
- A *locator* gives the coordinates of its features, from their geometry or their `coordinate_columns`. `locating`
  chooses which, and `crs` describes and transforms them.
- A *batch* is some features, and a *block* some rows held by the column.
- A feature has a *name*, for reports and messages: see `names`. A *label* is that of its group.

`content` chooses the route: `geopackage`, with `geopackage_columns` and `geopackage_shapes`, is a faster way to the
same records. `background` and `world` read the further evidence for misplaced records.
"""
