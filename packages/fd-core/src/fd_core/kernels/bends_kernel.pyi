from fd_core.arrays import FloatArray, IntArray, Singles

def bends(X: FloatArray, before: FloatArray, unit: float, out: Singles) -> None: ...
def summarise(
    X: FloatArray,
    rows: IntArray,
    before: FloatArray,
    unit: float,
    floor: float,
    width: int,
    cap: float,
    out: Singles,
    excess: Singles,
) -> None: ...
def scan_bends(
    X: FloatArray,
    before: FloatArray,
    unit: float,
    usual: Singles,
    width: int,
    extra: Singles,
    floor: float,
    cap: float,
    rough_drift: float,
    smooth_drift: float,
    out: FloatArray,
) -> None: ...
def count_repeats(X: FloatArray, tolerance: float, counts: FloatArray) -> None: ...
def scan_repeats(
    X: FloatArray, surprise: FloatArray, tolerance: float, penalty: float, zeros: FloatArray
) -> None: ...
