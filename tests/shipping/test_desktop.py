from pathlib import Path

import pytest
from desktop import run_in_desktop
from support.layers import records


@pytest.fixture(scope="module")
def seen(points_file, tmp_path_factory):
    script = Path(__file__).with_name("desktop_session.py")
    folder = tmp_path_factory.mktemp("desktop")
    (folder / "records.csv").write_text("lon,lat\n" + "".join(f"{x},{y}\n" for x, y in records()[0]))
    return run_in_desktop(script, points_file, folder / "records.csv", folder, locale="es")


def test_a_table_is_cleaned_by_way_of_the_attribute_table_and_the_form(seen):
    review = seen["review"]
    truth = records()[1]
    assert review["first"] == ["impossible", "zero", "zero", "swapped", "sign", None]  # the swap lies at sea too
    assert review["names"][0] == "records: registros mal ubicados"
    cleaned, removed = review["lines"]
    assert [[float(cell.strip('"')) for cell in line.split(",")[:2]] for line in cleaned[56:]] == truth.tolist()
    assert ["Quitado en la revisión." in line for line in removed] == [False, True, True, True]


@pytest.mark.parametrize("kind", ["local", "global"])
def test_a_dialog_loads_the_layer_and_the_raster_styled_and_lists_the_report(kind, seen):
    run = seen["dialogs"][kind]
    assert run["renderers"] == ["categorizedSymbol", "singlebandpseudocolor"]
    assert run["outliers"][0] >= 1
    assert run["reports"] == [True]


def test_the_toolbox_finds_the_detectors_by_the_name_of_the_task_in_spanish_and_in_english(seen):
    detectors = ["Buscar registros mal ubicados", "Buscar valores atípicos globales", "Buscar valores atípicos locales"]
    assert seen["search"] == seen["search in English"] == detectors


def test_the_batch_dialog_writes_a_styled_file_for_each_row(seen):
    assert seen["batch"] == ["categorizedSymbol"] * 2


def test_disabling_leaves_no_algorithm_behind_and_reloading_translates_again(seen):
    assert seen["lifecycle"] == [None, "Buscar valores atípicos locales", None]
