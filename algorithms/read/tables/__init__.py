"""Tables as people save them: their header, their coordinate columns and their numbers. Nothing here knows QGIS."""
