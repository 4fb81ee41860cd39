"""Reading a command's files while scikit-learn, which takes as long, is being imported."""

import gc
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

from fdkit.cli.large import is_large
from fdkit.progress import progress, stage

if TYPE_CHECKING:
    from fdkit.io.table import CurveTable


def read_inputs(
    file: str, scheduler: str | None, layout: dict[str, Any], reference: str | None = None
) -> tuple["CurveTable | None", "CurveTable | None"]:
    """The curves, or None if they must be read in blocks; and the reference, if any."""
    in_blocks = is_large(file, scheduler, layout)
    with progress() as bars, stage(bars, "Reading"), _importing_scikit_learn():
        from fdkit.io.read import read_curves

        clean = None if reference is None else read_curves(reference, **layout)
        return None if in_blocks else read_curves(file, like=clean, **layout), clean


@contextmanager
def _importing_scikit_learn() -> Iterator[None]:
    if "sklearn" in sys.modules:
        yield
        return
    interval = sys.getswitchinterval()
    gc.disable()  # imports leave no garbage, but set the collector off again and again
    try:
        import_module("fdkit.io.read")  # first, so that two threads never race for pandas
        sys.setswitchinterval(2e-4)  # the reader waits this long after each call without the GIL
        with ThreadPoolExecutor(1) as pool:
            pool.submit(import_module, "sklearn.base")
            yield
    finally:
        sys.setswitchinterval(interval)
        gc.freeze()
        gc.enable()
