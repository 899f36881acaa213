"""The world map that ships with QGIS."""

from pathlib import Path, PureWindowsPath

from spatial_outliers.algorithms.read import world_places


class NetworkPath(PureWindowsPath):
    """Windows's own spelling of a path and of its URI. On Linux the path is one file name, with backslashes in it."""

    def absolute(self):
        return self

    def exists(self):
        return Path(str(self)).exists()


def test_it_opens_from_a_network_path(tmp_path, monkeypatch):
    on_server = NetworkPath(r"\\server\QGIS #4\resources\data\world_map.gpkg")
    (tmp_path / str(on_server)).symlink_to(world_places.map_path())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(world_places, "map_path", lambda: on_server)
    assert any("AU" in names for names in world_places.world_map(None).countries.names)
