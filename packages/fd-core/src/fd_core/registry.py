"""Find methods by name. This module imports neither numpy nor any estimator."""

import difflib
import pkgutil
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

hookimpl = pluggy.HookimplMarker("fdkit")

# What an estimator of each kind must be able to do.
KINDS = {
    "detector": ("fit", "fit_predict"),
    "clusterer": ("fit", "fit_predict"),
    "thresholder": ("fit", "predict"),
    "transformer": ("fit", "transform"),
}

# Our own names are reserved even where their package is absent, to say what to install.
BUILT_IN = {
    "fd-core": "bspline derivative elastic fpca impute msc shift snv sparse-fpca",
    "fd-outlier": "auto boxplot depth depthgram lrt magnitude-shape msplot muod outliergram pca "
    "sparse tvdmss",
    "fd-cluster": "dtw-kmeans fuzzy-cmeans gmm kmeans kshape shape",
    "fd-thresh": "chau dsn gesd hist iqr mad moll mtt qmcd quantile tail zscore",
}


class PluginWarning(UserWarning):
    """A plugin, or one of its methods, was left out."""


@dataclass(frozen=True)
class Method:
    """An entry of the registry.

    Attributes
    ----------
    name : str
        What users call it; letter case, "-" and "_" do not matter.
    kind : {"detector", "clusterer", "thresholder", "transformer"}
        What the estimator does.
    target : str
        The class, as ``"module:Class"``; imported on first use.
    summary : str
        One line for listings.
    distribution : str
        Where it came from; the registry fills this in.

    Examples
    --------
    >>> Method("spike", "detector", "fd_spike:SpikeDetector", "Finds one-point spikes.").kind
    'detector'
    """

    name: str
    kind: str
    target: str
    summary: str = ""
    distribution: str = field(default="", compare=False)


class _Hooks:
    @pluggy.HookspecMarker("fdkit")
    def fdkit_methods(self) -> list[Method]:
        """The methods that a plugin adds."""
        raise NotImplementedError


def _key(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")


_OWNERS = {_key(name): owner for owner, names in BUILT_IN.items() for name in names.split()}


def _distribution(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.name


def _leave_out(plugin: str, reason: str) -> None:
    warnings.warn(f"fdkit plugin {plugin!r}: {reason}", PluginWarning, stacklevel=2)


def _declared(entry: EntryPoint, source: str) -> Iterator[Method]:
    # A manager of its own keeps one plugin's failure from the others.
    manager = pluggy.PluginManager("fdkit")
    manager.add_hookspecs(_Hooks)
    manager.register(entry.load(), name=source)
    manager.check_pending()
    if not manager.hook.fdkit_methods.get_hookimpls():
        raise ValueError(f"{entry.value} has no function fdkit_methods marked with @hookimpl")
    # pluggy drops the result of a hook that forgets to return.
    for methods in manager.hook.fdkit_methods() or [None]:
        if not isinstance(methods, list | tuple) or not all(isinstance(m, Method) for m in methods):
            raise TypeError(f"fdkit_methods must return a list of Method records, not {methods!r}")
        for method in methods:
            if not all(isinstance(value, str) for value in vars(method).values()):
                raise TypeError(f'fields must be strings, the target as "module:Class": {method}')
            yield replace(method, distribution=source)


@cache
def _methods() -> dict[str, Method]:
    found: dict[str, Method] = {}
    entries = [(_distribution(entry), entry) for entry in entry_points(group="fdkit")]
    for source, entry in sorted(entries, key=lambda pair: (pair[0], pair[1].name)):
        try:
            methods = list(_declared(entry, source))
        except (Exception, SystemExit) as error:
            _leave_out(source, f"not loaded ({type(error).__name__}: {error}).")
            continue
        for method in methods:
            key = _key(method.name)
            owner = found[key].distribution if key in found else _OWNERS.get(key, source)
            if key in found or owner != source:
                _leave_out(source, f"{method.name!r} is left out: the name belongs to {owner}.")
            elif method.kind not in KINDS:
                reason = f"its kind {method.kind!r} is not one of {', '.join(KINDS)}"
                _leave_out(source, f"{method.name!r} is left out: {reason}.")
            else:
                found[key] = method
    return found


def available(kind: str | None = None) -> list[Method]:
    """The registered methods, or those of one kind, sorted by kind and name.

    Parameters
    ----------
    kind : {"detector", "clusterer", "thresholder", "transformer"}, optional
        By default all.

    Returns
    -------
    list of Method
        No estimator is imported for them.

    Examples
    --------
    >>> available("transformer")[0].name
    'bspline'
    """
    if kind is not None and kind not in KINDS:
        raise ValueError(f"kind must be one of {', '.join(KINDS)}; got {kind!r}.")
    methods = [method for method in _methods().values() if kind in (None, method.kind)]
    return sorted(methods, key=lambda method: (list(KINDS).index(method.kind), method.name))


def lookup(name: str, kind: str | None = None) -> Method:
    """The record of a method, without importing it. `kind`, if given, must match."""
    if not isinstance(name, str):
        raise ValueError(f"The name of a method must be a string; got {name!r}.")
    key = _key(name)
    if method := _methods().get(key):
        if kind in (None, method.kind):
            return method
        raise ValueError(f"{method.name!r} is a {method.kind}, but a {kind} is needed.")
    if owner := _OWNERS.get(key):
        raise ValueError(
            f"{name!r} comes with the package {owner}, which is not installed. "
            f"In a checkout of fdkit, run: pip install ./packages/{owner}"
        )
    names = {_key(method.name): method.name for method in available(kind)}
    nearest = [names[match] for match in difflib.get_close_matches(key, names)]
    advice = f"Did you mean {' or '.join(nearest)}?"
    if not nearest:
        advice = f"Available: {', '.join(names.values()) or 'none'}."
    raise ValueError(f"Unknown {kind or 'method'} {name!r}. {advice}")


def resolve(name: str, kind: str | None = None) -> type[Any]:
    """The class of a method.

    Parameters
    ----------
    name : str
        As registered; letter case, "-" and "_" do not matter.
    kind : str, optional
        The kind that it must be.

    Returns
    -------
    type
        The estimator's class.

    Examples
    --------
    >>> resolve("Magnitude_Shape").__name__
    'MagnitudeShapeDetector'
    """
    method = lookup(name, kind)
    culprit = f"{method.name!r} of the plugin {method.distribution!r} points to {method.target!r}"
    try:
        target = pkgutil.resolve_name(method.target)
    except Exception as error:
        raise ImportError(f"{culprit}, which cannot be imported: {error}") from error
    needs = KINDS[method.kind]
    if not isinstance(target, type) or not all(hasattr(target, need) for need in needs):
        raise ImportError(f"{culprit}, which is not a class with {' and '.join(needs)}.")
    return target


def create(name: str, /, **parameters: Any) -> Any:
    """An instance of a method.

    Parameters
    ----------
    name : str
        As registered; letter case, "-" and "_" do not matter.
    **parameters
        For its constructor.

    Returns
    -------
    estimator
        Not yet fitted.

    Examples
    --------
    >>> create("muod", contamination="moll")
    MUODDetector(contamination='moll')
    """
    return resolve(name)(**parameters)
