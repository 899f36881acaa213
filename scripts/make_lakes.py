"""Write resources/lakes.geojson from Natural Earth's lakes, as the package cartopy_offlinedata has them."""

import sys
from pathlib import Path

from osgeo import gdal

from spatial_outliers.about import RESOURCES

LAKES = "share/cartopy/shapefiles/natural_earth/physical/ne_50m_lakes.shp"
# From a smaller lake, the shore is about as near as the world map's coasts are exact.
LARGE = """
    SELECT name, ST_SimplifyPreserveTopology(geometry, 0.01) FROM ne_50m_lakes
    WHERE ST_Area(ST_Transform(SetSRID(geometry, 4326), 6933)) >= 1000e6
"""

if __name__ == "__main__":
    gdal.UseExceptions()
    path = RESOURCES / "lakes.geojson"
    path.unlink(missing_ok=True)
    options = ["COORDINATE_PRECISION=3", "RFC7946=YES"]
    source = str(Path(sys.argv[1], LAKES))
    gdal.VectorTranslate(
        str(path), source, SQLStatement=LARGE, SQLDialect="SQLite", layerName="lakes", layerCreationOptions=options
    )
    print(f"{path.stat().st_size:,} bytes")
