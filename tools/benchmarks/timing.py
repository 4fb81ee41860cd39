"""Time our call beside its peers' and print the ratios as a Markdown table."""

import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

Call = Callable[[], object]


@dataclass(frozen=True)
class Race:
    """One row: the fastest of `peers` over `ours` should reach `goal`."""

    work: str
    size: str
    ours: Call
    peers: Mapping[str, Call]
    goal: float | None = None
    remark: Callable[[], str] | None = None


def laps(call: Call, budget: float, long: float) -> Iterator[float]:
    """The times of as many calls as fit the budget; at least two, unless one takes `long`."""
    spent = 0.0
    for count in range(500):
        start = time.perf_counter()
        call()
        yield (lap := time.perf_counter() - start)
        spent += lap
        if spent >= (budget if count else long):
            return


def seconds(call: Call) -> float:
    """The best time of about a second's calls."""
    time.sleep(0.15)  # the BLAS and OpenMP threads of the last contestant spin for a while
    return min(laps(call, budget=1.0, long=3.0))


def peak_bytes(call: Call) -> int:
    """The most memory that the call holds at once, NumPy's arrays included."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def spell(duration: float) -> str:
    return f"{duration:.3g} s" if duration >= 0.9995 else f"{duration * 1e3:.3g} ms"


def run(races: Iterable[Race], words: Sequence[str] = ()) -> None:
    """Run the races whose work or size holds every one of `words`."""
    print("| Work | Size | fdkit | Fastest peer | Ratio | Goal | |\n|---|---|--:|---|--:|--:|---|")
    for race in races:
        if not all(word in f"{race.work} {race.size}" for word in words):
            continue
        with warnings.catch_warnings(action="ignore"):
            ours = seconds(race.ours)
            theirs, peer = min((seconds(call), name) for name, call in race.peers.items())
            remark = race.remark() if race.remark else ""
        ratio = theirs / ours
        goal = "" if race.goal is None else f"{race.goal:.3g}×{' MISSED' * (ratio < race.goal)}"
        shown = f"{ratio:,.0f}" if ratio >= 20 else f"{ratio:.2g}" if ratio < 1 else f"{ratio:.1f}"
        cells = [race.work, race.size, spell(ours), f"{peer} {spell(theirs)}", f"{shown}×"]
        print("|", " | ".join([*cells, goal, remark]), "|", flush=True)
    print()
