"""A text table gives all its rows wherever it is kept, although GDAL would swallow those after a quotation mark."""

import gzip
import tarfile
import zipfile

import pytest
from qgis.core import QgsProcessingException, QgsProcessingFeatureSourceDefinition, QgsVectorLayer
from support.definitions import B
from support.layers import UTM, Run, in_utm, layer, save
from support.tables import B_DISTANCES, IN_METRES, table

PLACES = ["a", '"Old farm', "c", "d", "e"]
TEXT = "place\tlon\tlat\n" + "".join(f"{place}\t{x / 1000}\t0\n" for place, x in zip(PLACES, B))
ADDRESSES = [
    "{}/t.zip",
    "/vsizip/{}/t.zip",
    "/vsizip/{}/t.zip/t.csv",
    "/vsizip/{{{}/t.zip}}/t.csv",
    "/vsizip/{}/two.zip/t.csv",
    "{}/t.csv.gz",
    "/vsigzip/{}/t.csv.gz",
    "{}/folder|layername=t",
]


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


@pytest.fixture
def folder(tmp_path):
    zipped(tmp_path / "t.zip", {"t.csv": TEXT})
    zipped(tmp_path / "two.zip", {"other.csv": "lon,lat\n1,2\n", "t.csv": TEXT})
    zipped(tmp_path / "mac.zip", {"./Ávila/t.txt": TEXT, "__MACOSX/Ávila/._t.txt": "\0", "meta.xml": "<archive/>"})
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/other.csv").write_text("lon,lat\n1,2\n")
    for name in ("folder/t.csv", "t.dat"):
        (tmp_path / name).write_text(TEXT)
    for name in ("t.csv.gz", "t.txt.gz"):
        (tmp_path / name).write_bytes(gzip.compress(TEXT.encode()))
    with tarfile.open(tmp_path / "t.tar", "w") as archive:
        archive.add(tmp_path / "folder/t.csv", "t.csv")
    return tmp_path


@pytest.mark.parametrize("address", [*ADDRESSES, "{}/t.txt.gz", "{}/mac.zip", "{}/two.zip/t.csv"])
def test_every_row_is_read_from_an_address(address, folder):
    run = Run("global", address.format(folder))
    assert (run["place"], run["NTHDIST"]) == (PLACES, IN_METRES)


@pytest.mark.parametrize("address", [*ADDRESSES, "/vsitar/{}/t.tar/t.csv", "CSV:{}/t.dat"])
def test_every_row_is_read_from_a_loaded_layer(address, folder):
    run = Run("global", QgsVectorLayer(address.format(folder), "t"))
    assert (run["place"], run["NTHDIST"]) == (PLACES, IN_METRES)


def test_a_selection_among_swallowed_rows_is_refused(folder, project):
    loaded = project.addMapLayer(QgsVectorLayer(str(folder / "t.zip"), "t"))
    loaded.selectAll()
    with pytest.raises(QgsProcessingException, match=r"QGIS finds \d rows in “t.csv”, which has 5"):
        Run("global", QgsProcessingFeatureSourceDefinition(loaded.id(), True))


@pytest.mark.parametrize("route", ["options", "vrt"])
def test_points_that_gdal_makes_of_a_table_are_refused_if_rows_are_missing(route, tmp_path):
    path = tmp_path / "t.csv"
    (tmp_path / "t.vrt").write_text(
        f'<OGRVRTDataSource><OGRVRTLayer name="t"><SrcDataSource>{path}</SrcDataSource><LayerSRS>EPSG:4326</LayerSRS>'
        '<GeometryField encoding="PointFromColumns" x="lon" y="lat"/></OGRVRTLayer></OGRVRTDataSource>'
    )
    options = f"{path}|option:X_POSSIBLE_NAMES=lon|option:Y_POSSIBLE_NAMES=lat"
    address = options if route == "options" else tmp_path / "t.vrt"
    path.write_text(TEXT.replace('"', ""))
    assert len(Run("global", address)["place"]) == 5
    path.write_text(TEXT)
    with pytest.raises(QgsProcessingException, match=r"QGIS finds \d rows in “t.csv”, which has 5"):
        Run("global", address)


@pytest.mark.parametrize("name", ["t.zip", "t.csv.gz"])
def test_no_output_replaces_the_archive(name, folder):
    before = (folder / name).read_bytes()
    (folder / "report.html").symlink_to(folder / name)
    for source in (folder / name, QgsVectorLayer(str(folder / name))):
        with pytest.raises(QgsProcessingException, match="input"):
            Run("global", source, OUTPUT_REPORT=folder / "report.html")
    assert (folder / name).read_bytes() == before


@pytest.mark.parametrize("name", ["t.zip", "t.csv.gz"])
def test_a_damaged_archive_is_refused(name, folder):
    packed = bytearray((folder / name).read_bytes())
    packed[45] ^= 0xFF
    (folder / name).write_bytes(packed)
    with pytest.raises(QgsProcessingException, match="cannot be unpacked"):
        Run("global", folder / name)


def test_a_zipped_shapefile_is_read_rather_than_the_table_beside_it(tmp_path):
    save(layer(in_utm(B)), tmp_path / "a.shp")
    table(tmp_path, name="a.txt")
    members = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert Run("global", zipped(tmp_path / "a.zip", members))["NTHDIST"] == B_DISTANCES


def test_a_layer_of_a_transit_feed_is_refused_if_rows_are_missing(tmp_path):
    stops = 'stop_id,stop_name,stop_lon,stop_lat\n1,a,1,1\n2,"b,2,2\n3,c,3,3\n4,d",4,4\n5,e,5,5\n'
    others = {
        f"{name}.txt": f"{name}_id,name\n1,a\n" for name in ("agency", "routes", "trips", "stop_times", "calendar")
    }
    feed = QgsVectorLayer(f"{zipped(tmp_path / 'feed.zip', {**others, 'stops.txt': stops})}|layername=stops")
    if not feed.isValid():
        pytest.skip("GDAL opens a GTFS feed from 3.7 on")
    with pytest.raises(QgsProcessingException, match="quotation mark in line 3"):
        Run("global", feed)


OTHERS = {"agency.txt": "agency_id,name\n1,Trams\n", "empty.txt": "", "README.txt": "Año 2024".encode("cp1252")}


def test_the_one_table_with_coordinates_is_read_from_a_zip(tmp_path):
    run = Run("global", zipped(tmp_path / "feed.zip", {**OTHERS, "data/stops.txt": TEXT}))
    assert run["NTHDIST"] == IN_METRES
    assert "Coordinates of “stops”" in run.log


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_several_tables_with_coordinates_are_listed(encoding, tmp_path):
    shapes = "name,lon,lat\nÁvila,1,1\n".encode(encoding)
    path = zipped(tmp_path / "feed.zip", {**OTHERS, "stops.txt": TEXT, "shapes.txt": shapes})
    with pytest.raises(QgsProcessingException, match=r"meant: shapes\.txt, stops\.txt\..*as in feed\.zip/s\w+\.txt"):
        Run("global", path)
    assert Run("global", path / "stops.txt")["NTHDIST"] == IN_METRES


def test_named_columns_choose_the_table_in_a_zip(tmp_path):
    path = zipped(tmp_path / "feed.zip", {**OTHERS, "own.txt": "a,b\n" + "".join(f"{x},0\n" for x in B)})
    assert Run("global", path, X_FIELD="a", Y_FIELD="b", CRS=UTM)["NTHDIST"] == B_DISTANCES
