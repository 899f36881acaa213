"""The keywords of the Python function."""

import numpy as np
import pytest
from support.misplaced import squares

from spatial_outliers.core import WGS84, InvalidArgumentError, misplaced_records

pd = pytest.importorskip("pandas")
gpd = pytest.importorskip("geopandas")
shapely = pytest.importorskip("shapely")


@pytest.fixture
def shops():
    """The first one names the wrong state."""
    xy, numbers = squares(500)
    xy[0] = (25, 45.1234)
    numbers[0] = 0
    columns = {"state": [f"S{number}" for number in numbers], "zone": numbers + 1.0, "tags": [["a"]] * 500}
    columns |= {"opened": pd.date_range("2020", periods=500), "sales": np.linspace(0, 1, 500), "empty": None}
    return gpd.GeoDataFrame(columns, geometry=gpd.points_from_xy(*xy.T), crs=4326)


def flagged(result):
    return np.flatnonzero(result.is_outlier).tolist()


@pytest.mark.parametrize("kind", [object, "category", "string"])
def test_the_other_columns_of_a_frame_are_evidence(shops, kind):
    shops["state"] = shops["state"].astype(kind)
    shops.loc[7, "state"] = None
    result = misplaced_records(shops.to_crs(32634))
    assert flagged(result) == [0]
    assert result.place_fields == ["state"]
    assert result.to_frame().loc[0, ["OUT_CAUSE", "FINDING"]].tolist() == ["elsewhere", 1]


def test_place_fields_choose_them_or_turn_them_off(shops):
    assert misplaced_records(shops, place_fields=["zone"]).notes[0].startswith("Its zone is 1,")
    assert flagged(misplaced_records(shops, place_fields=[])) == []
    with pytest.raises(InvalidArgumentError, match="no column 'town'"):
        misplaced_records(shops, place_fields="town")


def test_a_frame_without_geometry(shops):
    table = pd.DataFrame({"lon": shops.geometry.x, "state": shops["state"], "lat": shops.geometry.y})
    assert flagged(misplaced_records(table, ellipsoid=WGS84)) == [0]
    assert flagged(misplaced_records(table, groups="state", ellipsoid=WGS84)) == [0]


def test_places_in_another_crs(shops):
    boxes = [shapely.box(20 + 2 * (n % 3), 40 + 2 * (n // 3), 22 + 2 * (n % 3), 42 + 2 * (n // 3)) for n in range(9)]
    states = gpd.GeoDataFrame({"id": range(9), "name": [f"s{n}" for n in range(9)]}, geometry=boxes, crs=4326)
    shops.loc[1, ["state", "zone", "geometry"]] = ["S0", 1.0, shapely.Point(22.2, 41.0123)]  # just across the border
    assert flagged(misplaced_records(shops)) == [0]
    assert flagged(misplaced_records(shops[["state", "geometry"]], places=states.to_crs(3857))) == [0, 1]
    with pytest.raises(InvalidArgumentError, match="No field of the records holds"):
        misplaced_records(shops[["state", "geometry"]], places=states, places_field="id")
