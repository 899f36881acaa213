"""From layers and tables to the records that the core takes.

1. `opening` makes a `source` of an input: a `layer_source`, or a `table_source` if we have to find its header. Each
   gives its rows as `tables.block.Block`s.
2. `record_reader` makes records of those rows, with coordinates from the `geometry_column` or `coordinate_columns`.
3. To write a result, the same reader gives the rows again. `misread` restores the values that QGIS got wrong.

`crs`, `names`, `background`, `land`, `world` and `world_places` read what else a run needs.
"""
