from fd_core.arrays import FloatArray, IntArray, Singles

def differences(X: FloatArray, before: FloatArray, unit: float, out: Singles) -> None: ...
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
def scan_differences(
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
    low: float,
    high: float,
    steps: Singles,
    out: FloatArray,
) -> None: ...
def count_repeats(
    X: FloatArray, tolerance: float, low: float, high: float, counts: FloatArray
) -> None: ...
def scan_repeats(
    X: FloatArray,
    surprise: FloatArray,
    tolerance: float,
    low: float,
    high: float,
    zeros: FloatArray,
) -> None: ...
