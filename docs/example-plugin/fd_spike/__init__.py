"""An example plugin. Listing methods imports this file, so it imports nothing slow."""

from fd_core import Method, hookimpl


@hookimpl
def fdkit_methods():
    return [
        Method("spike", "detector", "fd_spike.methods:SpikeDetector", "Finds one-point spikes."),
        Method("gap", "thresholder", "fd_spike.methods:WidestGap", "Cuts at the widest gap."),
    ]
