"""Progress bars for long work."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


@contextmanager
def progress() -> Iterator["Progress"]:
    """Bars on standard error, if it is a terminal and the work takes more than a second."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )
    delay = threading.Timer(1.0, bars.start)
    delay.start()
    try:
        yield bars
    finally:
        delay.cancel()
        delay.join()
        if bars.live.is_started:
            bars.stop()


@contextmanager
def stage(bars: "Progress", description: str) -> Iterator[None]:
    """A step whose length is not known."""
    task = bars.add_task(description, total=None)
    yield
    bars.update(task, total=1, completed=1)
