import pytest
from qgis.core import QgsCoordinateReferenceSystem
from support.layers import UTM

from spatial_outliers.algorithms.review.fields import ReviewFields
from spatial_outliers.algorithms.review.places import crs_from, crs_text

RUN = "OUT_DIST OUTLIER OUT_RANK OUT_CAUSE FIX_X FIX_Y OUT_NOTE"
SECOND_RUN = "OUT_DIST_2 OUTLIER_2 OUT_RANK_2 OUT_CAUSE_2 FIX_X_2 FIX_Y_2 OUT_NOTE_2"


@pytest.mark.parametrize(
    ("own", "ours"),
    [
        ("name", f"{RUN} DECISION FINDING FIX_CRS OUT_ORIGIN"),
        ("name", f"{RUN} DECISION".lower()),
        ("name", f"{RUN} DECISION {SECOND_RUN}"),
        ("finding lof", f"{RUN} DECISION"),
        ("decision finding", f"{RUN} DECISION_2 FINDING_2 FIX_CRS OUT_ORIGIN"),
        ("outlier fix_x", "OUTLIER_2 OUT_RANK OUT_CAUSE FIX_X_2 FIX_Y DECISION"),
        ("name decision", ""),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_our_fields_are_told_from_the_datas_own_in_any_order(own, ours, step):
    names = f"{own} {ours}".split()[::step]
    assert {names[index] for index in ReviewFields(names).ours} == set(ours.split())


def test_a_decision_field_that_was_added_to_global_outliers_is_ours():
    fields = ReviewFields(["decision", "NTHDIST", "OUTLIER", "OUT_RANK", "OUT_NOTE", "DECISION_2"])
    assert fields.ours == {1, 2, 3, 4, 5}
    assert fields.index("DECISION") == 5


@pytest.mark.parametrize("definition", [UTM, "PROJ:+proj=laea +lat_0=41.5 +lon_0=14.25 +ellps=GRS80", ""])
def test_a_crs_comes_back_from_its_text(definition):
    crs = QgsCoordinateReferenceSystem(definition)
    assert crs_from(crs_text(crs)) == crs
