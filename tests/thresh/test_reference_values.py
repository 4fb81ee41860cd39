import json
from pathlib import Path

import numpy as np
import pytest

from fd_core import create
from fd_thresh import MOLL

REFERENCE = json.loads((Path(__file__).parent.parent / "data/thresholds.json").read_text())
ENTRIES = [
    pytest.param(case["scores"], entry, id=f"{case['name']}-{entry['method']}-{entry['params']}")
    for case in REFERENCE["cases"]
    for entry in case["expected"]
]


@pytest.mark.parametrize(("scores", "entry"), ENTRIES)
def test_cut_and_labels(scores, entry):
    rule = create(entry["method"], **entry["params"]).fit_quietly(scores)
    assert rule.thresh_ == pytest.approx(entry["thresh"], rel=0, abs=entry["atol"])
    assert np.flatnonzero(rule.labels_).tolist() == entry["flagged"]


@pytest.mark.parametrize("entry", REFERENCE["moll_ramp"], ids=lambda entry: entry["n"])
def test_moll_on_a_ramp(entry):
    rule = MOLL().fit_quietly(np.arange(entry["n"]))
    assert rule.thresh_ == pytest.approx(entry["thresh"], rel=0, abs=1e-9)
