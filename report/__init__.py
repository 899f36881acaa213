"""An analysis in words and as an HTML page, without QGIS. Only `page` and what it imports need matplotlib."""
