"""Spell the keywords that a message names as the command line's flags.

Messages are written for Python, with each keyword in backticks: `skip_rows` or `period="day"`.
"""

import re
import shlex

import click

_KEYWORD = re.compile(r"`([a-z_]+)(?:=([^`]+))?`")
_QUOTES = "\"'"


def as_flags(message: str, commands: click.Group) -> str:
    """`message` with the flags of `commands` in place of their keywords.

    Examples
    --------
    >>> from fdkit.cli import commands
    >>> as_flags('Pass `period="day"`, `header=False` or `skip_rows`.', commands)
    'Pass --period day, --no-header or --skip-rows.'
    """
    options = {
        option.name: option
        for command in commands.commands.values()
        for option in command.params
        if isinstance(option, click.Option)
    }

    def flag(match: re.Match[str]) -> str:
        option, value = options.get(match[1]), match[2]
        if option is None:
            return match[0]
        if value == "False" and option.secondary_opts:
            return option.secondary_opts[0]
        name = min(option.opts, key=len) if option.name == "output" else max(option.opts, key=len)
        if value is None or option.is_flag:
            return name
        return f"{name} {shlex.quote(value.strip(_QUOTES))}"

    return _KEYWORD.sub(flag, message)
