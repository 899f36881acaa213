"""What the manuals of earlier releases showed still runs. `releases/` holds it as it was: never edit those files."""

from pathlib import Path

import pytest
from support.layers import column, qgis_process, records, style_of

RELEASES = Path(__file__).with_name("releases")
MODEL = "remove_stray_records.model3"


@pytest.mark.parametrize(
    "example", sorted(RELEASES.glob("*/*.txt")), ids=lambda path: f"{path.parent.name} {path.stem}"
)
def test_a_python_example_runs_and_its_assertions_hold(example, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    exec(example.read_text(encoding="utf-8"), {})


def test_the_model_of_1_0_0_removes_local_outliers(points_file, tmp_path):
    outputs = ["find:scored=scored.gpkg", "keep:cleaned=cleaned.gpkg"]
    model = RELEASES / "1.0.0" / MODEL
    run = qgis_process("run", model, "--", f"records={points_file}", *outputs, cwd=tmp_path, check=True)
    assert "ERROR" not in run.stderr
    assert column(tmp_path / "cleaned.gpkg", "OUTLIER") == [0] * 199
    assert style_of(tmp_path / "scored.gpkg").type() == "categorizedSymbol"


def test_the_model_of_2_0_0_and_3_0_0_moves_what_has_a_fix_and_removes_the_rest(qgis_app, tmp_path):
    points, truth = records()
    (tmp_path / "in.csv").write_text("lon,lat\n" + "".join(f"{x},{y}\n" for x, y in points))
    outputs = ["find:scored=scored.gpkg", "keep:cleaned=cleaned.gpkg", "keep:removed=removed.gpkg"]
    qgis_process("run", RELEASES / "2.0.0" / MODEL, "--", "records=in.csv", *outputs, cwd=tmp_path, check=True)
    assert list(map(float, column(tmp_path / "cleaned.gpkg", "lat"))) == [*points[:-5, 1], *truth[:, 1]]
    assert len(column(tmp_path / "removed.gpkg", "REASON")) == 3


def test_a_model_of_2_0_0_may_still_set_the_label_field_of_new_sites(points_file, tmp_path):
    model = RELEASES / "2.0.0" / "labelled_sites.model3"
    qgis_process("run", model, "--", f"sites={points_file}", "suggest:new=new.gpkg", cwd=tmp_path, check=True)
    assert column(tmp_path / "new.gpkg", "RANK") == [1]


def test_a_command_of_2_0_0_may_still_set_the_label_field_of_new_sites(points_file, tmp_path):
    settings = [f"INPUT={points_file}", "LABEL_FIELD=fid", "COUNT=1", "GOAL=1", "OUTPUT=new.gpkg"]
    qgis_process("run", "spatialoutliers:suggestsites", "--", *settings, cwd=tmp_path, check=True)
    assert column(tmp_path / "new.gpkg", "RANK") == [1]
