"""The build back end of the root distribution: meson-python, plus where its siblings live.

The fd-* names are on no index, so the metadata that an installer resolves a checkout with
names their folders. A wheel or sdist that may travel keeps its plain pins.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import mesonpy
from mesonpy import (
    build_editable,
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
)
from wheel.wheelfile import WheelFile

__all__ = [
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

ROOT = Path(__file__).resolve().parent.parent
SIBLING_PIN = re.compile(r"^Requires-Dist: (fd-\w+)==[^\s;]+", re.MULTILINE)
PIP_FOLDER = re.compile(r"pip-(req-build|install|wheel|download)-\w{8}")


def clone_url(origin: str) -> str:
    """A git remote as pip wants it, without the credentials that it may hold."""
    if "://" not in origin:
        is_path = Path(origin).is_absolute()
        origin = Path(origin).as_uri() if is_path else "ssh://" + origin.replace(":", "/", 1)
    parts = urlsplit(origin)
    host = parts.netloc.rpartition("@")[2] or "localhost"  # pip 23 insists on a host
    # Over ssh the user is an account name; over http it is often a token.
    account = f"{parts.username}@" if parts.scheme == "ssh" and parts.username else ""
    return f"git+{parts.scheme}://{account}{host}{parts.path}"


def _git(*arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).strip()


def _in_pip_clone() -> bool:
    return (ROOT / ".git").exists() and any(map(PIP_FOLDER.fullmatch, ROOT.parts[-2:]))


def _location(sibling: str) -> str:
    if not _in_pip_clone():
        return (ROOT / "packages" / sibling).as_uri()
    # pip deletes its clone after the install, so name the commit.
    url = clone_url(_git("config", "remote.origin.url"))
    return f"{url}@{_git('rev-parse', 'HEAD')}#subdirectory=packages/{sibling}"


def _with_locations(metadata: bytes) -> bytes:
    text = metadata.decode()
    return SIBLING_PIN.sub(lambda m: f"Requires-Dist: {m[1]} @ {_location(m[1])}", text).encode()


def get_requires_for_build_editable(config_settings: dict[str, Any] | None = None) -> list[str]:
    """Only an isolated build asks this, and an editable install would not survive one."""
    sys.exit(
        "An editable fdkit rebuilds on import, so it needs its build tools and its four fd-* "
        "packages in the same environment. Run `tools/dev COMMAND`, which sets up .venv, or:\n\n"
        "    pip install cython meson-python ninja wheel\n"
        "    pip install --no-build-isolation"
        + "".join(f" -e packages/{part.name}" for part in sorted(ROOT.glob("packages/fd-*")))
        + " -e ."
    )


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: dict[str, Any] | None = None
) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        built = Path(scratch, mesonpy.build_wheel(scratch, config_settings))
        with WheelFile(built) as wheel:
            folder: str = wheel.dist_info_path
            members = [name for name in wheel.namelist() if name.startswith(folder)]
            wheel.extractall(metadata_directory, members)
    if not (ROOT / "PKG-INFO").exists():
        metadata = Path(metadata_directory, folder, "METADATA")
        metadata.write_bytes(_with_locations(metadata.read_bytes()))
    return folder


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    if not _in_pip_clone():
        return str(mesonpy.build_wheel(wheel_directory, config_settings))
    # pip may cache this wheel and later resolve with it alone.
    with tempfile.TemporaryDirectory() as scratch:
        name: str = mesonpy.build_wheel(scratch, config_settings)
        with (
            WheelFile(Path(scratch, name)) as plain,
            WheelFile(Path(wheel_directory, name), "w") as located,
        ):
            for member in plain.infolist():
                content = plain.read(member)
                if member.filename == f"{plain.dist_info_path}/METADATA":
                    content = _with_locations(content)
                if member.filename != plain.record_path:
                    located.writestr(member, content)
    return name
