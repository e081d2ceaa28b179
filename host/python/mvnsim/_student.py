"""The multivariate Student t distribution."""

from typing import Any

from numpy.typing import DTypeLike

from mvnsim import _core
from mvnsim._distribution import WithDensity
from mvnsim._inputs import real_number
from mvnsim._normal import Normal


class StudentT(WithDensity):
    """With SciPy's parameters. The covariance is scale·df/(df - 2). All but `df` is as for Normal."""

    def __init__(self, df: float, mean: Any, scale: Any, dtype: DTypeLike = "float64", device: object = None) -> None:
        self.__setstate__((real_number(df, "df"), Normal(mean, scale, dtype, device)))

    def __getstate__(self) -> tuple[float, Normal]:
        return self.df, self._normal

    def __setstate__(self, state: tuple[float, Normal]) -> None:
        df, normal = state
        self._core = (_core.StudentT32 if normal._calls.float32 else _core.StudentT64).create(df, normal._core)
        self._normal, self._calls, self._names = normal, normal._calls, normal._names
        self.df, self.mean, self.scale = df, normal.mean, normal.cov

    def __repr__(self) -> str:
        return f"StudentT(df={self.df:g}, dim={self.dim}, dtype={self.dtype.name!r}, device={self.device!r})"
