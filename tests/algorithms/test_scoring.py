"""The fields, the numbers and the log of ordinary runs, with groups and reference layers."""

import re
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose
from qgis.core import QgsApplication, QgsProcessingContext, QgsProcessingException, QgsProcessingFeedback, QgsProperty
from support import definitions
from support.definitions import B
from support.layers import UTM, Run, cloud, column, in_utm, layer, transformed


def test_every_row_comes_out_in_order_with_its_verdict():
    source = layer(in_utm([0, 1, None, 3, 7, 20]), label=list("abcdef"))
    run = Run("global", source)
    assert run.layer().fields().names() == ["label", "NTHDIST", "OUTLIER", "OUT_RANK", "OUT_NOTE"]
    assert run["label"] == list("abcdef")
    assert run["NTHDIST"] == [1, 1, None, 2, 4, 13]
    assert run["OUTLIER"] == [0, 0, None, 0, 0, 1]
    assert run["OUT_RANK"] == [4, 4, None, 3, 2, 1]
    assert run["OUT_NOTE"] == [None, None, "No geometry", None, None, None]
    assert [f.geometry().asWkt() for f in run.layer().getFeatures()] == [
        f.geometry().asWkt() for f in source.getFeatures()
    ]
    numbers = {name: value for name, value in run.results.items() if name != "OUTPUT"}
    assert numbers == {
        "OUTLIER_COUNT": 1,
        "INLIER_COUNT": 4,
        "SKIPPED_COUNT": 1,
        "NEIGHBORS_USED": 1,
        "THRESHOLD_USED": 8.5,
        "OUTLIER_PERCENT": 20,
    }


def test_local_factors_match_the_definition():
    assert_allclose(Run("local", layer(cloud()), NEIGHBORS=7)["LOF"], definitions.lof(cloud(), 7))


def test_the_share_reached_includes_ties():
    run = Run("local", layer(in_utm([-50, -1, 0, 1, 50])), NEIGHBORS=2, PERCENT=20)
    assert (run["OUTLIER"], run["OUTLIER_PERCENT"]) == ([1, 0, 0, 0, 1], 40)


def test_each_location_counts_once_unless_asked_otherwise():
    source = layer(in_utm([0, 0, 0, *B]))
    assert Run("local", source, NEIGHBORS=2, COINCIDENT=0)["LOF"][-1] == pytest.approx(4.1786, abs=1e-4)
    assert Run("local", source, NEIGHBORS=2)["LOF"][-1] == pytest.approx(4.5)
    assert Run("global", source)["NTHDIST"][0] == 1
    assert Run("global", source, COINCIDENT=0)["NTHDIST"][0] == 0


def test_sensitivity_percent_and_threshold():
    source = layer(in_utm(B))
    assert [Run("global", source, SENSITIVITY=level)["THRESHOLD_USED"] for level in range(3)] == [10, 8.5, 7]
    assert Run("global", source, PERCENT=40)["OUTLIER"] == [0, 0, 0, 1, 1]
    assert Run("global", source, THRESHOLD=0)["OUTLIER"] == [1] * 5
    assert Run("global", source, THRESHOLD=QgsProperty.fromExpression("1 + 1"))["OUTLIER"] == [0, 0, 0, 1, 1]


def test_outliers_only_keeps_the_counts_of_the_whole_layer():
    run = Run("global", layer(in_utm([*B, None])), OUTLIERS_ONLY=True)
    assert (run["NTHDIST"], run["INLIER_COUNT"], run["SKIPPED_COUNT"]) == ([13], 4, 1)


def test_the_log_says_what_was_done():
    log = Run("global", layer(in_utm([*B, 20, 20]))).log
    for fact in (
        "(k): 1",
        "Threshold: 8.5 m",
        "Outliers: 3. Inliers: 4",
        "42.9 %",
        "planar in EPSG:32633",
        "location: 3",
    ):
        assert fact in log


@pytest.mark.parametrize("search", [0, 1])
@pytest.mark.parametrize("points", [cloud(), cloud()[:-1]], ids=["stray", "clean"])
def test_the_logged_settings_repeat_a_search(search, points):
    found = Run("local", layer(points), SEARCH=search)
    assert ("tried k = 5, 7, 10, 14.", "tried k = 10, 14, 20.")[search] in found.log
    settings = dict(re.findall(r"(\w+)=(\S+)", found.log))
    again = Run("local", layer(points), **settings)
    assert "tried" not in again.log
    assert again["OUTLIER"] == found["OUTLIER"]


def test_qgis_limit_on_threads_is_respected():
    feedback, threads = QgsProcessingFeedback(), []
    feedback.progressChanged.connect(lambda _: threads.append(threading.active_count()))
    context = QgsProcessingContext()
    # Recent versions of QGIS never go below two threads for the whole application.
    getattr(context, "setMaximumThreads", QgsApplication.setMaxThreads)(1)
    Run("local", layer(cloud(5000)), feedback, context)
    QgsApplication.setMaxThreads(-1)
    assert max(threads) == threading.active_count()


def test_the_log_warns_of_what_the_scores_cannot_show():
    assert (
        "Up to 30 features stand on one spot"
        in Run("local", layer([*cloud(), *[(0, 0)] * 30]), NEIGHBORS=9, COINCIDENT=0).log
    )
    assert "small enough to be degrees" in Run("global", layer(cloud() / 1e5)).log
    assert "only to the raster" in Run("global", layer(cloud()), CELL_SIZE=5).log


def test_no_outliers_is_said_plainly():
    assert "No outliers were found among the 199 points" in Run("local", layer(cloud()[:-1])).log


def test_a_stray_inside_another_groups_range_is_found():
    xs, groups = [0, 1000, 1, 1001, 3, 1003, 7, 1007, 1002, 2], ["a", None] * 5
    run = Run("global", layer(in_utm(xs), kind_of=groups), GROUP_FIELD="kind_of", OUTPUT_SUMMARY="TEMPORARY_OUTPUT")
    assert run["OUTLIER"] == [0] * 8 + [1, 1]
    assert run["OUT_RANK"][-2:] == [1, 1]
    assert "THRESHOLD_USED" not in run.results
    summary = run.layer("OUTPUT_SUMMARY")
    assert column(summary, "kind_of") == ["a", None]
    assert [feature.attributes()[1:8] for feature in summary.getFeatures()] == [[5, 1, 4, 0, 1, 8.5, 20]] * 2


def test_a_group_too_small_is_not_called_inliers(kind):
    source = layer(in_utm([*B, 50, 9000]), shop=[1] * 5 + [2] * 2)
    run = Run(
        kind, source, GROUP_FIELD="shop", OUTPUT_SUMMARY="TEMPORARY_OUTPUT", NEIGHBORS=2 if kind == "local" else 1
    )
    assert None not in run["OUTLIER"][:5]
    assert run["OUTLIER"][5:] == [None, None]
    assert run["OUT_NOTE"][5:] == ["Group too small to judge"] * 2
    assert column(run.layer("OUTPUT_SUMMARY"), "OUT_NOTE") == [None, "Group too small to judge"]


def test_a_group_is_measured_as_it_would_be_alone(kind):
    near, far = cloud(80), cloud(60, seed=1) + (1_500_000, 0)
    together = Run(kind, layer(np.r_[near, far], zone=["near"] * 80 + ["far"] * 60), GROUP_FIELD="zone")
    alone = [Run(kind, layer(points)) for points in (near, far)]
    assert "planar" in alone[0].log
    assert "ellipsoid" in alone[1].log
    for field in together.layer().fields().names()[1:]:
        assert together[field] == alone[0][field] + alone[1][field]


def test_the_log_stays_short_with_many_groups():
    run = Run("global", layer(cloud(3000), shop=[row % 500 for row in range(3000)]), GROUP_FIELD="shop")
    assert "“shop”: 500" in run.log
    assert len(run.log.splitlines()) < 25


def test_new_points_are_judged_against_the_reference():
    run = Run("local", layer(in_utm([2.2, 20, 40])), REFERENCE=layer(in_utm(B)), NEIGHBORS=2, THRESHOLD=3)
    assert_allclose(run["LOF"], [0.9167, 2, 3.5333], atol=1e-4)
    assert (run["OUTLIER"], run["OUT_RANK"]) == ([0, 0, 1], [3, 2, 1])


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_the_reference_may_be_in_another_crs(crs):
    new = cloud(19, seed=5) + 50
    run = Run("global", layer(transformed(new, UTM, crs), crs), REFERENCE=layer(cloud()), NEIGHBORS=3)
    assert_allclose(run["NTHDIST"], definitions.k_distance(cloud(), 3, new), rtol=1e-6)
    assert run["THRESHOLD_USED"] == Run("global", layer(cloud()), NEIGHBORS=3)["THRESHOLD_USED"]


def test_a_new_point_beyond_the_reach_of_the_references_crs_is_still_judged():
    run = Run("global", layer([(105, 0)], "EPSG:4326"), REFERENCE=layer(cloud()))
    assert run["NTHDIST"][0] == pytest.approx(1e7, rel=0.01)


def test_one_wild_record_in_the_reference_does_not_let_new_outliers_pass():
    reference = layer([*cloud()[:-1], (700_000, 4_400_000)])
    run = Run("local", layer([cloud()[0] + 5, cloud()[-1]]), REFERENCE=reference)
    assert Run("local", reference)["THRESHOLD_USED"] > run["LOF"][1]
    assert (run["OUTLIER"], run["THRESHOLD_USED"]) == ([0, 1], 5)
    assert "THRESHOLD=5" in run.log


def test_groups_of_the_reference_are_matched_by_value():
    reference = layer(in_utm([*B, *(x + 1000 for x in B)]), shop=[1.0] * 5 + [2.0] * 5)
    run = Run("global", layer(in_utm([2, 2, 2]), shop=["2", "1", "3"]), REFERENCE=reference, GROUP_FIELD="shop")
    assert run["NTHDIST"] == [998, 1, None]
    assert run["OUT_NOTE"][2] == "Group has no reference points"


def test_too_few_points_for_k_are_refused(kind):
    with pytest.raises(
        QgsProcessingException, match=r"“points” has too few usable points: 5.*at least 6.*to 4 or less"
    ):
        Run(kind, layer(in_utm(B)), NEIGHBORS=5)
    assert Run(kind, layer(in_utm(B)), NEIGHBORS=4)["SKIPPED_COUNT"] == 0
    with pytest.raises(QgsProcessingException, match=r"need at least \d\. Use a layer with more points"):
        Run(kind, layer(in_utm([1])))


def test_a_local_outlier_has_a_distance_in_metres_and_a_minimum_can_spare_it():
    source = layer(in_utm([*range(0, 300, 10), 400, 5290]))
    assert Run("local", source, NEIGHBORS=3, THRESHOLD=3)["OUT_DIST"] == [None] * 30 + [110, 5000]
    run = Run("local", source, NEIGHBORS=3, THRESHOLD=3, MIN_DISTANCE=300)
    assert (run["OUTLIER"][30:], run["OUT_DIST"][30:], run["OUTLIER_COUNT"]) == ([0, 1], [110, 5000], 1)
    assert "nearer than 300 m: 1" in run.log


def test_too_few_locations_are_counted_as_features_and_the_log_says_so():
    run = Run("local", layer(in_utm([0] * 20 + [5] * 20 + [900])), NEIGHBORS=10)
    assert run["OUTLIER"] == [0] * 40 + [1]
    assert "every feature was counted" in run.log
    assert "choose “Count each location once”" not in run.log


def test_one_centre_for_each_town_is_reference_enough():
    centres, addresses = layer(in_utm([0, 9000]), town=["a", "b"]), layer(in_utm([10, 8500, 9000]), town=list("aba"))
    options = {"REFERENCE": centres, "THRESHOLD": 5000, "OUTPUT_REPORT": "TEMPORARY_OUTPUT"}
    run = Run("global", addresses, GROUP_FIELD="town", **options)
    assert (run["NTHDIST"], run["OUTLIER"]) == ([10, 500, 9000], [0, 0, 1])
    assert Run("global", addresses, NEIGHBORS=2, **options)["NTHDIST"] == [8990, 8500, 9000]


def test_a_percent_that_comes_to_no_feature_of_a_group_gets_a_warning():
    source = layer(cloud(1000), shop=[row % 25 for row in range(1000)])
    assert "0.1 % comes to no feature: 25." in Run("local", source, GROUP_FIELD="shop", PERCENT=0.1).log
    assert "comes to no feature" not in Run("local", source, GROUP_FIELD="shop", PERCENT=10).log


@pytest.mark.parametrize("kind", ["global", "local"])
def test_each_row_names_its_nearest_and_apply_leaves_that_field_out(kind):
    places = cloud(12, seed=1)
    centres = layer(places, beds=list(range(12)), name="centres", title=[f"Centre {row}" for row in range(12)])
    run = Run(kind, layer([*cloud(), None], NEAREST=["own"] * 201), REFERENCE=centres)
    nearest = np.linalg.norm(cloud()[:, None] - places, axis=2).argmin(axis=1)
    assert run["NEAREST_2"] == [*(f"Centre {row}" for row in nearest), None]
    assert Run("apply", run.layer(), UNDECIDED=2).layer().fields().names() == ["NEAREST", "OLD_X", "OLD_Y"]

    centres.setDisplayExpression("beds || ' beds'")
    assert Run(kind, layer(cloud()), REFERENCE=centres)["NEAREST"] == [f"{row} beds" for row in nearest]


def test_each_group_that_is_not_judged_has_its_true_reason():
    source = layer(in_utm([None] * 5 + [7] * 5 + [1, 2]), shop=[1] * 5 + [2] * 5 + [3] * 2)
    run = Run("global", source, GROUP_FIELD="shop", OUTPUT_SUMMARY="TEMPORARY_OUTPUT")
    notes = ["No geometry", "Group has too few distinct locations", "Group too small to judge"]
    assert column(run.layer("OUTPUT_SUMMARY"), "OUT_NOTE") == notes
    assert "degrees" not in run.log


def test_shared_locations_are_those_of_the_input_whatever_its_groups_and_reference():
    source = layer(in_utm(B * 2), shop=[1] * 5 + [2] * 5)
    assert "share a location: 10." in Run("global", source, GROUP_FIELD="shop").log
    assert "share a location: 0." in Run("global", layer(in_utm(B)), REFERENCE=source).log


@pytest.mark.parametrize(("count", "said"), [(20, "and the threshold from the input"), (19, "and threshold come from")])
def test_the_log_says_which_layer_set_the_threshold(count, said):
    assert said in Run("global", layer(cloud(count)), REFERENCE=layer(cloud(seed=1))).log
