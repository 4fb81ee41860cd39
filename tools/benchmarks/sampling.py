"""How the size of a sampled reference changes which curves are flagged."""

from collections.abc import Sequence

import dask.array as da
import numpy as np

from fd_core import create
from fd_core.datasets import make_outliers

SIZES = [500, 5_000, 50_000]


def main(_: Sequence[str]) -> None:
    parts = [
        make_outliers(50_000, 48, model=model, random_state=model)[0] for model in (1, 3, 5, 7)
    ]
    X = np.concatenate(parts)
    print("| Detector | Flagged with all |", " | ".join(f"{size:,}" for size in SIZES), "|")
    print("|---" + "|--:" * (1 + len(SIZES)) + "|")
    for name in "tvdmss", "outliergram", "boxplot", "msplot", "lrt", "depth":
        full = create(name, contamination="auto").fit_predict(X)
        cells = [f"{np.mean(full < 0):.2%}"]
        for size in SIZES:
            detector = create(name, contamination="auto", max_reference=size)
            sampled = detector.fit_predict(da.from_array(X, (20_000, -1)))
            cells.append(f"+{np.mean(sampled < full):.2%} −{np.mean(sampled > full):.2%}")
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)
