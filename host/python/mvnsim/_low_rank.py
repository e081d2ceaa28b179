"""Normal distributions whose covariance is diagonal, or diagonal plus low rank."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from mvnsim import _core
from mvnsim._calls import Calls
from mvnsim._distribution import Gaussian
from mvnsim._inputs import fetched, kept, readable
from mvnsim._labels import are_names, in_order, labels_of
from mvnsim._settings import CPU, FLOAT32, FLOAT64, open_device, precision


class LowRankNormal(Gaussian):
    """N(mean, loadings @ loadings.T + diag(variances)), at a cost of O(p·k) for each row.

    `loadings` is p by k, or None. `mean` and `variances` may be one number for all, and variances may be zero. It
    computes in float64, whatever its `dtype`.
    """

    def __init__(
        self, mean: Any, loadings: Any, variances: Any, dtype: DTypeLike = "float64", device: object = None
    ) -> None:
        by_row = loadings.T if hasattr(loadings, "columns") else loadings
        self._names = next(filter(are_names, map(labels_of, (by_row, variances, mean))), None)
        given = {"mean": 0 if mean is None else mean, "variances": variances}
        (centre, card), (noise, other_card) = (fetched(in_order(v, self._names, k), k) for k, v in given.items())
        matrix, third_card = (None, None) if loadings is None else fetched(loadings, "loadings")
        if matrix is None:
            matrix = np.empty((max(centre.size, noise.size), 0))
        if matrix.ndim == 1:
            matrix = matrix[:, None]
        if matrix.ndim != 2 or not {centre.shape, noise.shape} <= {(), matrix.shape[:1]}:
            shapes = f"{centre.shape}, {matrix.shape} and {noise.shape}"
            raise ValueError(f"mean, loadings and variances need the shapes (p,), (p, k) and (p,), not {shapes}")
        self.mean, self.variances = (kept(np.broadcast_to(each, len(matrix))) for each in (centre, noise))
        self.loadings = kept(matrix)
        on = open_device(device) if device is not None else card or other_card or third_card or CPU
        self._calls = Calls(on, precision(dtype), (len(matrix),))
        self._core = (_core.LowRank32 if self.dtype == FLOAT32 else _core.LowRank64).create(
            readable(self.mean, FLOAT64), readable(self.loadings, FLOAT64), readable(self.variances, FLOAT64), on
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return (
            LowRankNormal,
            (self.mean, self.loadings, self.variances, self.dtype.name, self.device),
            {"_names": self._names},
        )

    def __repr__(self) -> str:
        factors = self.loadings.shape[1]
        return f"LowRankNormal(dim={self.dim}, factors={factors}, dtype={self.dtype.name!r}, device={self.device!r})"
