"""Progress bars for long work."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


class Progress:
    """The bars of one run. Without `bars`, a rich display, it shows nothing."""

    def __init__(self, bars: Any = None) -> None:
        self._bars = bars

    @contextmanager
    def stage(self, description: str) -> Iterator[None]:
        """A step whose length is not known."""
        task = self._bars and self._bars.add_task(description, total=None)
        yield
        if self._bars:
            self._bars.update(task, total=1, completed=1)

    def track(self, items: Iterable[T], total: int, description: str) -> Iterable[T]:
        return self._bars.track(items, total, description=description) if self._bars else items


@contextmanager
def progress() -> Iterator[Progress]:
    """Bars on standard error, if it is a terminal and the work takes more than a second."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield Progress()
        return
    from rich import progress as rich
    from rich.console import Console

    bars = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    delay = threading.Timer(1.0, bars.start)
    delay.start()
    try:
        yield Progress(bars)
    finally:
        delay.cancel()
        delay.join()
        if bars.live.is_started:
            bars.stop()
