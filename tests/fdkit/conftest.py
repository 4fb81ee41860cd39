import io
from dataclasses import dataclass

import pandas as pd
import pytest

from fdkit import read_curves
from fdkit.cli import main


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def frame(self):
        return pd.read_csv(io.StringIO(self.out), dtype={"id": str}).set_index("id")

    def refused(self, *phrases):
        """A user's mistake: exit code 2, one line, and nothing on standard output."""
        assert (self.code, self.out, self.err.count("\n")) == (2, "", 1), self
        assert all(phrase in self.err for phrase in phrases), self.err


@pytest.fixture
def fdkit(capsys):
    """Run a command in this process."""

    def run(*words):
        with pytest.raises(SystemExit) as end:
            main([str(word) for word in words])
        return Run(end.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def read():
    """The curves in a text, or in bytes."""
    return lambda content, **options: read_curves(
        io.BytesIO(content.encode() if isinstance(content, str) else content), **options
    )
