"""The commands in the manual print what it shows; "..." stands for any text."""

import doctest
import re
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"
SESSIONS = [
    pytest.param(page, block, id=block[8:50])
    for page in sorted(DOCS.glob("*.md"))
    for block in re.findall(r"(?ms)^```console\n(.*?)^```", page.read_text("utf-8"))
    if block.startswith("$ fdkit ") and block.count("$ fdkit ") == 1
]


@pytest.fixture(autouse=True)
def beside_the_sample_data(tmp_path, monkeypatch):
    (tmp_path / "docs").symlink_to(DOCS)
    monkeypatch.chdir(tmp_path)


def make_folders(text):
    """Run the examples that write the Parquet folders of later commands."""
    for block in re.findall(r"(?ms)^```python\n(.*?)^```", text):
        if ".to_parquet(" in block:
            exec(block, {})


@pytest.mark.parametrize(("page", "session"), SESSIONS)
def test_console_block(fdkit, page, session):
    make_folders(page.read_text("utf-8").partition(session)[0])
    commands, _, code = session.partition("$ echo $?\n")
    command, _, shown = commands.partition("\n")
    run = fdkit(*shlex.split(command.removeprefix("$ fdkit ")))
    assert run.code == int(code or 0), run.err
    # A line of dots may also stand for no lines.
    wanted = re.sub(r"(?m)\n?^\.\.\.\n", "...", shown)
    loosely = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.OutputChecker().check_output(wanted, run.out, loosely), run.out


def test_on_a_cluster(fdkit, monkeypatch):
    monkeypatch.setattr("fdkit.blocks.running.PATIENCE", 60)
    text = (DOCS / "large-data.md").read_text("utf-8")
    make_folders(text)
    (lines,) = re.findall(r"(?ms)^```sh\n(.*?)^```", text)
    with socket.create_server(("127.0.0.1", 0)) as free:
        lines = lines.replace("8786", str(free.getsockname()[1])).replace("8787", "0")
    *servers, command = map(shlex.split, lines.splitlines())
    with ExitStack() as stack:
        for words in servers:
            server = stack.enter_context(subprocess.Popen([sys.executable, "-m", *words]))
            stack.callback(server.terminate)
        run = fdkit(*command[1:])
    assert "among 6,000 curves" in run.out, run.err
