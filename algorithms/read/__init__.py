"""From layers and tables to the records that the core takes.

1. `opening` makes a `source` of an input: a `layer_source`, a `table_source` or a `workbook`. Each gives its rows as
   `tables.block.Block`s.
2. `record_reader` makes records of those rows. Their coordinates come from the `geometry`, or from
   `coordinate_columns`.
3. To write a result, the same reader gives the rows again. `misread` restores the values that QGIS got wrong.

`crs`, `names`, `background` and `world` read what else a run needs.
"""
