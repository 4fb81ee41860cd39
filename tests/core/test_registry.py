import subprocess
import sys
import warnings
from importlib import invalidate_caches
from importlib.metadata import entry_points

import numpy as np
import pytest
from sklearn.ensemble import IsolationForest

from fd_core import available, create, registry, resolve
from fd_core.registry import BUILT_IN, PluginWarning

FOREST = 'Method("forest", "detector", "sklearn.ensemble:IsolationForest", "Random splits.")'


def hook(*methods, name="fdkit_methods", mark="@hookimpl"):
    return (
        "from fd_core import Method, hookimpl\n"
        f"{mark}\ndef {name}():\n    return [{', '.join(methods)}]\n"
    )


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay a plugin out on the path as an installer would."""
    modules = []

    def write(distribution, source, entry=None):
        module = distribution.replace("-", "_")
        modules.append(module)
        (tmp_path / f"{module}.py").write_text(source)
        info = tmp_path / f"{module}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {distribution}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[fdkit]\n{entry or distribution} = {module}\n")
        invalidate_caches()

    monkeypatch.syspath_prepend(tmp_path)
    registry._methods.cache_clear()
    yield write
    registry._methods.cache_clear()
    for module in modules:
        sys.modules.pop(module, None)


@pytest.fixture
def without_fd_thresh(install, monkeypatch):
    def others(group):
        return [entry for entry in entry_points(group=group) if entry.dist.name != "fd-thresh"]

    monkeypatch.setattr(registry, "entry_points", others)


def test_the_reserved_names_are_those_that_our_packages_register():
    for package, names in BUILT_IN.items():
        assert sorted(m.name for m in available() if m.distribution == package) == names.split()


def test_spelling_does_not_matter():
    assert resolve("Magnitude_Shape") is resolve("magnitude-shape") is resolve("MAGNITUDESHAPE")
    assert create("ZScore", factor=2).factor == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mol"], "Did you mean moll"),
        (["xxxxxx", "transformer"], "Available: bspline, derivative, elastic, fpca"),
        (["moll", "detector"], "is a thresholder, but a detector is needed"),
        (["xxxxxx", "detectors"], "kind must be one of"),
        ([None], "must be a string"),
    ],
)
def test_a_wrong_name_gets_advice(arguments, message):
    with pytest.raises(ValueError, match=message):
        resolve(*arguments)


def test_a_plain_isolation_forest_is_a_detector(install):
    install("fd-forest", hook(FOREST))
    (method,) = (m for m in available("detector") if m.name == "forest")
    assert (method.distribution, method.summary) == ("fd-forest", "Random splits.")
    X = np.random.default_rng(0).normal(size=(50, 8))
    X[3] += 20
    forest = create("forest", contamination=0.02, random_state=0)
    assert type(forest) is IsolationForest
    assert np.flatnonzero(forest.fit_predict(X) == -1).tolist() == [3]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import absent_library", "ModuleNotFoundError.*absent_library"),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        (hook(FOREST, name="fdkit_method"), "unknown hook 'fdkit_method'"),
        (hook(FOREST, mark=""), "no function fdkit_methods marked with @hookimpl"),
        (hook("1 / 0"), "ZeroDivisionError"),
        (hook("'forest'"), "must return a list of Method records"),
        (hook(FOREST).replace("return [", "return (").replace(")]", "))"), "a list of Method"),
        (hook(FOREST).replace("return", ""), "a list of Method"),
        (hook('Method("forest", "detector", dict)'), 'as "module:Class"'),
        (hook('Method("forest", ["detector"], "a:B")'), "must be strings"),
        (hook('Method("forest", "outlier", "a:B")'), "its kind 'outlier' is not one of"),
    ],
)
def test_a_broken_plugin_is_named_and_the_rest_work(install, source, message):
    install("a-broken", source)
    install("z-sound", hook(FOREST.replace("forest", "trees")))
    with pytest.warns(PluginWarning, match=f"'a-broken'.*{message}"):
        names = {method.name for method in available()}
    assert {"trees", "moll", "muod"} <= names
    assert "forest" not in names


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("absent_module:Forest", "cannot be imported"),
        ("sklearn.ensemble:IsolationForrest", "cannot be imported"),
        ("not a target", "cannot be imported"),
        ("math:sqrt", "not a class with fit and fit_predict"),
        ("sklearn.preprocessing:StandardScaler", "not a class with fit and fit_predict"),
    ],
)
def test_a_wrong_target_is_named_on_use(install, target, message):
    install("fd-wrong", hook(f'Method("wrong", "detector", "{target}")', FOREST))
    with pytest.raises(ImportError, match=f"'fd-wrong' points to '{target}'.*{message}"):
        create("wrong")
    assert resolve("forest") is IsolationForest


def test_no_plugin_takes_a_built_in_name(install):
    install("a-rival", hook(FOREST.replace("forest", "MU_OD"), FOREST), entry="fd-outlier")
    with pytest.warns(PluginWarning, match="'a-rival'.*'MU_OD'.*belongs to fd-outlier"):
        assert resolve("muod").__name__ == "MUODDetector"
    assert resolve("forest") is IsolationForest


def test_a_clash_of_two_plugins_names_both(install):
    install("fd-second", hook('Method("Forest", "clusterer", "sklearn.cluster:KMeans")'))
    install("fd-first", hook(FOREST))
    with pytest.warns(PluginWarning, match="'fd-second'.*belongs to fd-first"):
        assert resolve("forest") is IsolationForest


@pytest.mark.usefixtures("without_fd_thresh")
def test_a_built_in_name_says_what_to_install_and_stays_reserved(install):
    install("fd-squatter", hook(FOREST.replace("forest", "moll")))
    with pytest.warns(PluginWarning, match="belongs to fd-thresh"):
        assert not [m for m in available() if m.name == "moll"]
    with pytest.raises(ValueError, match="fd-thresh, which is not installed"):
        create("muod", contamination="moll").fit(np.eye(5))


def test_plugins_load_once(install):
    install("a-broken", "import absent_library")
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert available() == available()
    assert len(caught) == 1


def test_listing_imports_no_numerical_library():
    code = (
        "import sys, fd_core; fd_core.available(); print({'numpy', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
