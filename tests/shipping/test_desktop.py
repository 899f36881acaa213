from pathlib import Path

import pytest
from desktop import run_in_desktop


@pytest.fixture(scope="module")
def seen(points_file, tmp_path_factory):
    script = Path(__file__).with_name("desktop_session.py")
    return run_in_desktop(script, points_file, tmp_path_factory.mktemp("desktop"), locale="es")


@pytest.mark.parametrize("kind", ["local", "global"])
def test_a_dialog_loads_the_layer_and_the_raster_styled_and_lists_the_report(kind, seen):
    run = seen["dialogs"][kind]
    assert run["succeeded"]
    assert run["renderers"] == ["categorizedSymbol", "singlebandpseudocolor"]
    assert run["outliers"][0] >= 1
    assert run["reports"] == [True]


def test_the_batch_dialog_writes_a_styled_file_for_each_row(seen):
    assert seen["batch"] == ["categorizedSymbol"] * 2


def test_disabling_and_reloading_leave_no_algorithm_or_translator_behind(seen):
    assert seen["lifecycle"] == [[0, "Outlier"], [4, "Valor atípico"], [0, "Outlier"]]
