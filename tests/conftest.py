import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
FOLDERS = [ROOT / "docs/data", ROOT / "tests/data", SHARED / "data", SHARED / "reference"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_file():
    """The path of a data file by name; skips the test if it is not redistributed and absent."""

    def find(name):
        for folder in FOLDERS:
            if (folder / name).exists():
                return folder / name
        pytest.skip(f"{name} is not part of the repository")

    return find


@pytest.fixture(scope="session")
def load_curves(data_file):
    """A data set as a DataFrame with one curve a row."""
    return lambda name: pd.read_csv(data_file(f"{name}.csv"), index_col=0)


@pytest.fixture(scope="session")
def load_reference(data_file):
    """What other tools compute from a data set."""
    return lambda name: json.loads(data_file(f"{name}.json").read_text())
