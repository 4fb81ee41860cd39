from fd_core.arrays import FloatArray

def predict(
    Y: FloatArray,
    design: FloatArray,
    weights: FloatArray,
    decays: FloatArray,
    prior: FloatArray,
    use_later_rows: bool,
    zeros: FloatArray,
    gains: FloatArray,
    predicted: FloatArray,
    variance: FloatArray,
) -> None: ...
