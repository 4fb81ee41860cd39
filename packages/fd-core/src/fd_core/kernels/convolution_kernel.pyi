from fd_core.arrays import IntArray, Singles

def count_above(
    X: Singles,
    dilations: IntArray,
    raised: IntArray,
    levels: Singles,
    edges: IntArray,
    out: Singles,
) -> None: ...
