"""Pick a suite and run it."""

import argparse
from importlib import import_module

SPEED = ["detectors", "clusterers", "thresholders", "files", "logs", "fleets", "warping", "spectra"]
ON_REQUEST = ["accuracy", "rules", "shapes", "scaling", "large", "sampling"]

parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
parser.add_argument(
    "suite", nargs="?", choices=SPEED + ON_REQUEST, help=f"default: {', '.join(SPEED)}"
)
parser.add_argument("rest", nargs=argparse.REMAINDER, help="words that pick rows of the suite")
arguments = parser.parse_args()
for suite in [arguments.suite] if arguments.suite else SPEED:
    import_module(f"benchmarks.{suite}").main(arguments.rest)
