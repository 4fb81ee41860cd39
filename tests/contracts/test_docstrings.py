"""Every public name has a complete numpydoc docstring."""

import inspect
from dataclasses import is_dataclass

import pytest
from docstring_parser import DocstringStyle, parse

import fdkit
from fd_core import available, resolve
from fd_core.registry import BUILT_IN

OURS = ("fd_", "fdkit")
# Our own designs and textbook rules, which have no one source.
UNPUBLISHED = {"auto", "impute", "magnitude-shape", "quantile", "sparse", "tail", "zscore"}


def public_names():
    """The exported functions and classes, and the methods that our classes give those."""
    found = {}
    for module in fdkit, fdkit.plot:
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.isfunction(value) or inspect.isclass(value):
                found[value] = name
    for cls in filter(inspect.isclass, list(found)):
        for name, member in inspect.getmembers(cls, inspect.isroutine):
            function = getattr(member, "__func__", member)
            module = getattr(function, "__module__", None) or ""
            if not name.startswith("_") and module.startswith(OURS):
                found.setdefault(function, f"{cls.__name__}.{name}")
    return found


def inherited_docstring(value, name):
    if inspect.isclass(value) or "." not in name:
        return inspect.getdoc(value)
    owner, method = name.split(".")
    return inspect.getdoc(getattr(getattr(fdkit, owner), method))


@pytest.mark.parametrize(("value", "name"), public_names().items(), ids=public_names().values())
def test_parameters_and_returns_are_described(value, name):
    text = parse(inherited_docstring(value, name) or "", DocstringStyle.NUMPYDOC)
    assert text.short_description
    if inspect.isclass(value) and issubclass(value, Exception):
        return
    entries = text.params
    if inspect.isclass(value):  # a subclass need not repeat the attributes of its bases
        bases = [base.__doc__ or "" for base in value.__mro__[1:] if is_dataclass(base)]
        entries += [e for doc in bases for e in parse(doc, DocstringStyle.NUMPYDOC).params]
    described = {
        word.strip(" *")
        for entry in entries
        if entry.description
        for word in entry.arg_name.split(",")
    }
    signature = inspect.signature(value)
    public = {name for name in signature.parameters if not name.startswith("_")}
    assert public - {"self", "cls"} <= described
    if not inspect.isclass(value) and signature.return_annotation is not None:
        assert text.many_returns


@pytest.mark.parametrize(
    "method", [m for m in available() if m.distribution in BUILT_IN], ids=lambda m: m.name
)
def test_a_method_has_an_example_and_its_sources(method):
    text = inspect.getdoc(resolve(method.name))
    assert "Examples\n--------" in text
    assert "References\n----------" in text or method.name in UNPUBLISHED
