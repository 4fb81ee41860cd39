from fd_core.arrays import FloatArray, IntArray

def log_coefficients(sums: FloatArray, size: int, ridge: float) -> FloatArray: ...
def step(
    Z: FloatArray,
    forms: FloatArray,
    labels: IntArray | None = None,
    sums: FloatArray | None = None,
    responsibilities: FloatArray | None = None,
    densities: FloatArray | None = None,
) -> float: ...
