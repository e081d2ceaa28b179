"""A normal distribution within a box."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mvnsim import _core
from mvnsim._distribution import Distribution

if TYPE_CHECKING:
    from mvnsim._normal import Normal


class TruncatedNormal(Distribution):
    """Exact, independent draws, as `Normal.truncated` makes them. `acceptance` is the share of proposals kept."""

    def __init__(self, normal: "Normal", lower: NDArray[np.float64], upper: NDArray[np.float64]) -> None:
        if lower.ndim > 1 or upper.ndim > 1:
            raise ValueError(
                f"a truncation takes one box, but the bounds have the shapes {lower.shape} and {upper.shape}"
            )
        kind = _core.Truncated32 if normal._calls.float32 else _core.Truncated64
        self._core = core = kind.create(normal._core, lower.tolist(), upper.tolist())
        self._calls, self._names = normal._calls, normal._names
        self.normal, self.lower, self.upper, self.acceptance = normal, lower.copy(), upper.copy(), core.acceptance

    def __reduce__(self) -> tuple[Any, ...]:
        return TruncatedNormal, (self.normal, self.lower, self.upper)

    def __repr__(self) -> str:
        return f"TruncatedNormal({self.normal!r}, acceptance={self.acceptance:.2g})"
