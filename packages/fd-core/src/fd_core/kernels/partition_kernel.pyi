from fd_core.arrays import FloatArray, IntArray

class Partition:
    centres: FloatArray
    labels: IntArray
    mass: FloatArray
    def __init__(
        self,
        X: FloatArray,
        weights: FloatArray,
        metric: FloatArray,
        centres: FloatArray,
        labels: IntArray | None = None,
        residual_sum: FloatArray | None = None,
        outer_mass: FloatArray | float = 0.0,
    ) -> None: ...
    def seed(self, j: int, quantiles: FloatArray, order: IntArray) -> None: ...
    def place(self, j: int, centre: FloatArray) -> None: ...
    def step(self) -> float: ...
    def transfer(self, order: IntArray) -> int: ...
    def inertia(self) -> float: ...
