"""``fdkit methods``."""

import inspect

import click

from fd_core.registry import available, lookup, resolve
from fdkit.cli.terminal import noting, say, show_table


@click.command()
@click.argument("name", required=False)
def methods(name: str | None) -> None:
    """List the methods, or show the parameters of one."""
    with noting():
        if name is None:
            rows = [(m.name, m.kind, m.distribution, m.summary) for m in available()]
            show_table(["name", "kind", "from", "summary"], rows)
        else:
            _describe(name)


def _describe(name: str) -> None:
    method, estimator = lookup(name), resolve(name)
    say(f"{method.name}: {method.kind} from {method.distribution} ({estimator.__name__})")
    say(method.summary)
    parameters = inspect.signature(estimator).parameters.values()
    if not parameters:
        say("It has no parameters.")
        return
    meanings = _meanings(estimator)
    rows = [
        (p.name, "" if p.default is p.empty else repr(p.default), meanings.get(p.name, ""))
        for p in parameters
    ]
    show_table(["parameter", "default in Python", "meaning"], rows)
    say()
    say("Set one with --set NAME=VALUE.")


def _meanings(estimator: type) -> dict[str, str]:
    """What the docstrings of a class and its bases say of each parameter."""
    from docstring_parser import parse

    found: dict[str, str] = {}
    for cls in reversed(estimator.__mro__):
        for parameter in parse(inspect.cleandoc(cls.__doc__ or "")).params:
            if parameter.args[0] != "attribute":
                form = f"({parameter.type_name}) " if parameter.type_name else ""
                meaning = form + " ".join((parameter.description or "").split())
                found |= dict.fromkeys(map(str.strip, parameter.arg_name.split(",")), meaning)
    return found
