"""The examples in docstrings and in the manual run."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot

ROOT = Path(__file__).resolve().parents[2]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def text(path):
    return path.read_text(encoding="utf-8")


MODULES = [
    ".".join(path.relative_to(source).with_suffix("").parts).removesuffix(".__init__")
    for source in sorted(ROOT.glob("packages/*/src"))
    for path in sorted(source.rglob("*.py"))
    if ">>>" in text(path)
]
PAGES = [
    path
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if PYTHON_BLOCK.search(text(path))
]


@pytest.fixture(autouse=True)
def beside_the_sample_data(tmp_path, monkeypatch):
    """Paths read as from the repository's root, but what examples write lands elsewhere."""
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/data").symlink_to(ROOT / "docs/data")
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    result = doctest.testmod(
        import_module(name), extraglobs={"np": np}, optionflags=doctest.NORMALIZE_WHITESPACE
    )
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_manual_examples(page):
    namespace = {"__name__": "__main__"}
    for block in PYTHON_BLOCK.findall(text(page)):
        exec(compile(block, page.name, "exec"), namespace)


def test_the_readme_shows_what_its_command_finds():
    import fdkit

    shown = re.search(r"```text\n(.*?)```", text(ROOT / "README.md"), re.DOTALL)[1]
    found = fdkit.detect("docs/data/nyc_taxi.csv", period="day").summary.text()
    assert set(shown.splitlines()) <= set(found.splitlines())


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_no_table_has_more_than_eight_columns(page):
    rules = re.findall(r"(?m)^\|[-:| ]+\|$", text(page))
    assert max((rule.count("|") - 1 for rule in rules), default=0) <= 8
