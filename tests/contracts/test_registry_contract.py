"""The contract and the hard inputs, over everything in the registry."""

import pytest

from fd_core import available, create, resolve
from fd_core.registry import BUILT_IN
from fd_core.testing import check_method, samples


@pytest.mark.parametrize("method", available(), ids=lambda method: method.name)
def test_contract(method):
    report = check_method(method.name)
    if method.distribution in BUILT_IN:
        # scikit-learn skips its array API check unless an environment variable asks for it.
        excused = {
            "check_array_api_input",
            *getattr(resolve(method.name), "expected_failed_checks", ()),
        }
        assert {name for name in report.skipped if "check_" in name} <= excused


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("depth", {"depth": "fm"}),
        ("depth", {"depth": "tvd"}),
        ("chau", {"method": "classic"}),
        ("hist", {"method": "otsu"}),
        ("hist", {"method": "yen"}),
    ],
    ids=str,
)
def test_contract_with_an_option_that_picks_another_method(name, option):
    assert "score_direction" in check_method(create(name, **option)).passed


@pytest.mark.parametrize("depth", ["mbd", "fm", "tvd"])
@pytest.mark.parametrize("sign", [1, -1])
def test_depth_finds_curves_on_either_side_of_a_tied_bulk(depth, sign):
    detector = create("depth", depth=depth, contamination="auto")
    for X in samples.planted(samples.copies_of(1)), *samples.degenerate().values():
        flagged = detector.fit_predict(sign * X) == -1
        assert flagged[: samples.N_PLANTED].all()
        assert flagged.mean() < 0.2


def test_our_methods_are_excused_only_where_their_definition_demands_it():
    declared = {
        (method.name, row)
        for method in available()
        if method.distribution in BUILT_IN
        for row in getattr(resolve(method.name), "contract_exceptions", ())
    }
    assert declared == {
        ("depth", "farther_is_worse"),
        ("magnitude-shape", "scale"),
        ("muod", "offset"),
    }


@pytest.mark.parametrize("name", ["auto", "lrt", "boxplot", "outliergram", "tvdmss", "depthgram"])
def test_output_at_night_is_flagged(name):
    X = samples.solar()
    detector = create(name, contamination="auto").fit(X)
    curve = X[[detector.score_samples(X).argmax()]]
    assert detector.predict(curve) == 1
    curve[0, 5] = 1
    assert detector.predict(curve) == -1


@pytest.mark.parametrize("name", ["auto", "muod"])
def test_a_flat_curve_among_wavy_ones_is_flagged(name):
    assert create(name, contamination="auto").fit_predict(samples.with_flat_curve())[-1] == -1
