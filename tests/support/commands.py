"""The commands of a page of the manual, and files of the names that they use."""

import re
import shlex

import numpy as np
from qgis.core import QgsVectorLayer, edit

from .layers import ORIGIN, cloud, layer, save
from .reviews import DEGREES, as_table, sites


def commands_in(page):
    """The words of each command in the page's `sh` blocks."""
    blocks = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def make_inputs(folder):
    """Each has something to find, so that no output is empty."""
    as_table(folder / "stations.csv", sites(stray=(152, -33)), header=("name", "lon", "lat"))
    save(layer([_square(150.5, -34.5, 2)], DEGREES, "Polygon"), folder / "country.gpkg")

    delivery = sites(lost=(0, 0))
    as_table(folder / "records.csv", delivery, header=("name", "lon", "lat"))
    as_table(folder / "records_june.csv", delivery | {"late": (-33.7, 151.1)}, header=("name", "lon", "lat"))

    save(layer(cloud()), folder / "donors.gpkg")
    save(layer(cloud(seed=1)[:5]), folder / "centres.gpkg")

    species = np.r_[cloud(), [(0, 0), ORIGIN[::-1]]]  # one to remove, and one to move
    save(layer(species, species=["oak", "pine"] * 101), folder / "species.gpkg")
    save(layer(cloud(20, seed=2), species=["oak", "pine"] * 10), folder / "new.gpkg")

    x, y = ORIGIN
    roads = [f"LineString ({x} {y + north}, {x + 1000} {y + north})" for north in range(0, 1001, 200)]
    save(layer(roads, kind="LineString"), folder / "roads.gpkg")
    save(layer([_square(*corner, 10) for corner in cloud()], kind="Polygon"), folder / "buildings.gpkg")


def review(path):
    """Decide as a user might: move each outlier that has a fix, and remove the others."""
    found = QgsVectorLayer(str(path))
    with edit(found):
        for feature in list(found.getFeatures('"OUTLIER" = 1')):
            feature["DECISION"] = "move" if feature["FIX_X"] else "remove"
            assert found.updateFeature(feature)


def _square(x, y, side):
    return f"Polygon (({x} {y}, {x + side} {y}, {x + side} {y + side}, {x} {y + side}, {x} {y}))"
