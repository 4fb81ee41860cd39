import ast
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PARTS = {"fd_cluster", "fd_outlier", "fd_thresh"}
NUMERICAL = {"joblib", "lazy_loader", "numpy", "pluggy", "scipy", "sklearn", "threadpoolctl"}
# Each of these is imported only where the caller has already brought it.
OPTIONAL = {"dask": "dask_storage.py", "pandas": "testing"}
# The parts of a package, from the bottom up.
LAYERS = {
    "fd_core": [
        {"arrays", "parallel", "registry"},
        {"data"},
        {"stats", "datasets"},
        {"kernels"},
        {"base"},
        {"depth", "preprocessing"},
        {"testing"},
        {"__init__"},
    ],
    "fdkit": [
        {"wording", "progress"},
        {"io"},
        {"findings", "adapter"},
        {"plot", "workflow"},
        {"report"},
        {"results"},
        {"blocks"},
        {"api"},
        {"cli"},
        {"__init__", "__main__"},
    ],
}


def imports(package):
    (folder,) = ROOT.glob(f"packages/*/src/{package}")
    for path in [*folder.rglob("*.py"), *folder.rglob("*.pyi")]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from ((path, f"{node.module}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize("package", ["fd_core", *sorted(PARTS)])
def test_imports_run_one_way(package):
    allowed = {package, "fd_core", *NUMERICAL, *sys.stdlib_module_names}
    strays = [
        (path.name, name)
        for path, name in imports(package)
        if (top := name.partition(".")[0]) not in allowed and OPTIONAL.get(top) not in path.parts
    ]
    assert not strays


@pytest.mark.parametrize("package", LAYERS)
def test_the_parts_of_a_package_import_only_downwards(package):
    height = {part: level for level, parts in enumerate(LAYERS[package]) for part in parts}
    (source,) = ROOT.glob(f"packages/*/src/{package}")
    edges = {
        (Path(path.relative_to(source).parts[0]).stem, name.split(".")[1])
        for path, name in imports(package)
        if name.startswith(f"{package}.")
    }
    assert {user for user, _ in edges} <= height.keys()
    assert not [(a, b) for a, b in edges if a != b and height[a] <= height[b]]


@pytest.mark.parametrize("package", ["fd_core", "fdkit", *sorted(PARTS)])
def test_only_public_parts_of_other_libraries_are_imported(package):
    private = [
        (path.name, name)
        for path, name in imports(package)
        if name.partition(".")[0] in {*NUMERICAL, *PARTS, "fd_core"} - {package} and "._" in name
    ]
    assert not private


def test_all_distributions_have_one_version_and_pin_it():
    files = [ROOT / "pyproject.toml", *ROOT.glob("packages/*/pyproject.toml")]
    projects = [tomllib.loads(file.read_text(encoding="utf-8"))["project"] for file in files]
    (version,) = {project["version"] for project in projects}
    pins = [need for p in projects for need in p["dependencies"] if need.startswith("fd-")]
    assert len(projects) == 5
    assert {pin.partition("==")[2] for pin in pins} == {version}
    assert "+" in version


@pytest.mark.parametrize(
    ("origin", "url"),
    [
        ("https://me:secret@example.org/a/b.git", "git+https://example.org/a/b.git"),
        ("https://token@example.org:8443/b.git?key=secret", "git+https://example.org:8443/b.git"),
        ("ssh://git:secret@example.org/b.git", "git+ssh://git@example.org/b.git"),
        ("git@example.org:a/b.git", "git+ssh://git@example.org/a/b.git"),
        ("file:///srv/b", "git+file://localhost/srv/b"),
        ("/srv/my repo", "git+file://localhost/srv/my%20repo"),
    ],
)
def test_no_credentials_reach_the_metadata(origin, url, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    from fd_backend import clone_url

    assert clone_url(origin) == url
