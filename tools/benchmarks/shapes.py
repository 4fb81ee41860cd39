"""Everything that users call, on inputs of every shape and form, beside its fastest peer.

Words pick inputs, and rows by any part of their name: `tools/bench shapes muod kmeans float32`.
"""

import contextlib
import multiprocessing
import os
import signal
import tempfile
import warnings
from collections.abc import Sequence
from multiprocessing.connection import Connection

import numpy as np

from benchmarks.contests import WORK, picked, warm_up
from benchmarks.inputs import INPUTS, Input
from benchmarks.timing import laps, spell

# A peer is stopped after these seconds, or three times ours; its ratio is then a floor.
PATIENCE = 0.8


def _measure(work: str, contestant: int, data: Input, pipe: Connection) -> None:
    warnings.simplefilter("ignore")
    os.setpgrp()  # so that a command is stopped with it
    try:
        call = WORK[work][contestant](data)
        pipe.send(None)
        # Longer than BLAS's threads spin when they start again after the fork.
        for lap in laps(call, budget=0.3, long=0.5):
            pipe.send(lap)
    except ValueError:  # it does not take this input
        pass


def timed(work: str, contestant: int, data: Input, patience: float | None) -> tuple[float, bool]:
    """The best time and whether it was cut short. A child process, so that it can be stopped."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(
        target=_measure, args=(work, contestant, data, sender)
    )
    child.start()
    sender.close()
    times = []
    try:
        receiver.recv()
        while receiver.poll(patience):
            times.append(receiver.recv())
        return min(times, default=patience or 0), not times
    except EOFError:
        return min(times, default=np.inf), False
    finally:
        os.killpg(child.pid or 0, signal.SIGKILL)
        child.join()


def cell(work: str, data: Input) -> str:
    own, _ = timed(work, 0, data, None)
    if own == np.inf:
        return ""
    patience = max(PATIENCE, 3 * own)
    theirs, cut = min(timed(work, peer, data, patience) for peer in range(1, len(WORK[work])))
    if theirs == np.inf:
        return spell(own)
    ratio = theirs / own
    shown = f"{'>' * cut}{ratio:,.{0 if ratio >= 10 else 1}f}×"
    return f"{spell(own)}, " + (f"**{shown}**" if ratio < (2 if theirs > 0.01 else 1) else shown)


def main(words: Sequence[str]) -> None:
    warm_up()
    inputs = {name: INPUTS[name]() for name in [n for n in INPUTS if n in words] or INPUTS}
    print("| |", " | ".join(inputs), "|\n|---" + "|--:" * len(inputs) + "|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for work in picked([word for word in words if word not in INPUTS]):
            cells = (cell(work, data) for data in inputs.values())
            print(f"| {work} |", " | ".join(cells), "|", flush=True)
