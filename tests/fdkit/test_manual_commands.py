"""The commands in the manual print what it shows; "..." stands for any text."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"
SESSIONS = [
    block
    for page in sorted(DOCS.glob("*.md"))
    for block in re.findall(r"(?ms)^```console\n(.*?)^```", page.read_text("utf-8"))
    if block.startswith("$ fdkit ") and block.count("$ fdkit ") == 1
]


@pytest.mark.parametrize("session", SESSIONS, ids=lambda session: session[8:50])
def test_console_block(fdkit, session, tmp_path, monkeypatch):
    (tmp_path / "docs").symlink_to(DOCS)
    monkeypatch.chdir(tmp_path)
    commands, _, code = session.partition("$ echo $?\n")
    command, _, shown = commands.partition("\n")
    run = fdkit(*shlex.split(command.removeprefix("$ fdkit ")))
    assert run.code == int(code or 0), run.err
    # A line of dots may also stand for no lines.
    wanted = re.sub(r"(?m)\n?^\.\.\.\n", "...", shown)
    loosely = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(wanted, run.out, loosely), run.out
