"""The Wishart and inverse Wishart distributions."""

import functools
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mvnsim import _core
from mvnsim._calls import Array, Calls
from mvnsim._inputs import real_number
from mvnsim._labels import square_in_order
from mvnsim._normal import Normal
from mvnsim._seeds import Seed


class WishartFamily:
    _inverse: ClassVar[bool]

    def __init__(self, df: float, scale: Any, dtype: DTypeLike = "float64", device: object = None) -> None:
        self.__setstate__({"df": real_number(df, "df"), "scale": Normal(None, scale, dtype, device)})

    def __getstate__(self) -> dict[str, Any]:
        return {"df": self._df, "scale": self._scale}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._df: float = state["df"]
        self._scale: Normal = state["scale"]
        given = self._scale._calls
        self._core = (_core.Wishart32 if given.float32 else _core.Wishart64).create(
            self._df, self._scale._core, self._inverse
        )
        self._calls = Calls(given.device, given.dtype, (self.dim, self.dim))

    def __repr__(self) -> str:
        return f"{type(self).__name__}(df={self.df}, dim={self.dim}, dtype={self.dtype.name!r}, device={self.device!r})"

    @property
    def df(self) -> float:
        return self._df

    @property
    def scale(self) -> NDArray[np.float64]:
        return self._scale.cov

    @property
    def dim(self) -> int:
        return self._scale.dim

    @property
    def rank(self) -> int:
        """That of a draw."""
        return self._core.rank

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._scale.dtype

    @property
    def device(self) -> str:
        return self._scale.device

    @property
    def mean(self) -> NDArray[np.float64]:
        """Like `variance` and `mode`, it raises ValueError if df is too small for it to exist."""
        return self._core.mean()

    @property
    def variance(self) -> NDArray[np.float64]:
        """Entry by entry."""
        return self._core.variance()

    @property
    def mode(self) -> NDArray[np.float64]:
        return self._core.mode()

    def sample(self, n: Any = None, seed: Seed = None, first: int = 0, out: Any = None, stream: Any = None) -> Array:
        """Matrices of the shape (n, p, p). The arguments are those of `Normal.sample`."""
        return self._calls.sample(functools.partial(self._core.sample, False), n, seed, first, out, stream)

    def sample_factors(
        self, n: Any = None, seed: Seed = None, first: int = 0, out: Any = None, stream: Any = None
    ) -> Array:
        """The same draws as factors F, with the draw F @ F.T. For a scale of full rank, Cholesky factors."""
        return self._calls.sample(functools.partial(self._core.sample, True), n, seed, first, out, stream)

    def logpdf(self, x: Any, out: Any = None, stream: Any = None) -> Array:
        """The log-density of each matrix, where the last two axes of x are a matrix and any others are kept.

        It is NaN for a matrix with a NaN, and -inf for one that is not symmetric and positive definite.
        """
        x = square_in_order(x, self._scale._names, "x")
        return self._calls.evaluate(
            lambda matrices, values, _, handle: self._core.logpdf(matrices, values, handle), x, out, stream
        )


class Wishart(WishartFamily):
    """The law of X.T @ X for df rows of N(0, scale), with SciPy's parameters.

    df is any number above p - 1, or a smaller whole number, which gives singular draws. The scale, `dtype` and `device`
    are as the covariance and those arguments of `Normal`.
    """

    _inverse = False


class InverseWishart(WishartFamily):
    """The law of the inverse of a Wishart(df, inv(scale)) matrix, with SciPy's parameters. df is above p - 1."""

    _inverse = True
