"""From data to a normal model, and tests on its parameters."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mvnsim._algebra import Independence, blocks
from mvnsim._inputs import fetched, real_number
from mvnsim._labels import in_order
from mvnsim._normal import Normal
from mvnsim._results import Analysis, Path
from mvnsim._table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Analysis):
    """`cov` maximises the likelihood, and `sample_cov` has the divisor n - 1. `method` is "direct" or "em"."""

    n: int
    mean: NDArray[np.float64]
    cov: NDArray[np.float64]
    sample_cov: NDArray[np.float64] = field(repr=False)
    loglik: float
    generalised_variance: float
    log_generalised_variance: float = field(repr=False)
    rank: int
    method: str
    missing_cells: int
    incomplete_rows: int = field(repr=False)
    em_iterations: int = field(repr=False)
    skipped_rows: int = field(repr=False)
    format: str = field(repr=False)
    format_version: int = field(repr=False)
    epsilon: float = field(repr=False)

    def distribution(self, dtype: DTypeLike = "float64", device: object = None) -> Normal:
        """N(mean, cov), with the data's names."""
        return Normal._of_model({**vars(self), "names": self._labels}, dtype, device or self.device)

    def plot(self, path: Path = None, x: Any = None, variables: Any = None) -> "Figure":
        """As `Normal.plot`. Pass the data as x to see them against the fitted ellipses."""
        return self.distribution(device="cpu").plot(path, x, variables)


@dataclass(frozen=True, eq=False, repr=False)
class MeanTest(Analysis):
    """`statistic` is T². The `intervals` for the means hold together with probability 1 - alpha or more."""

    n: int
    statistic: float
    p_value: float
    f: float
    df: list[int]
    alpha: float
    critical_value: float
    null_mean: NDArray[np.float64]
    sample_mean: NDArray[np.float64]
    intervals: NDArray[np.float64]
    skipped_rows: int


def fit(x: Any, device: object = None) -> Fit:
    """The maximum-likelihood normal for the rows of x.

    NaN and masked cells are missing. EM then uses every value that is there, and assumes that the others are missing at
    random. Like all the methods, it computes in float64, on `device` or else where x is.
    """
    table = Table(x, device)
    return Fit(**table.data().fit(), **table.context())


def hotelling(x: Any, mean: Any, alpha: float = 0.05, device: object = None) -> MeanTest:
    """Tests that the rows of x have this true mean. It leaves incomplete rows out."""
    table, level = Table(x, device), real_number(alpha, "alpha")
    null = fetched(in_order(mean, table.labels, "mean"), "mean")[0].astype(np.float64).reshape(-1)
    return MeanTest(**table.data().hotelling(null.tolist(), level), alpha=level, null_mean=null, **table.context())


def independence(x: Any, first: Any, second: Any = None, device: object = None) -> Independence:
    """Wilks' test that two blocks of columns are independent. The second is the rest by default."""
    table = Table(x, device)
    one, two, named = blocks(first, second, table.labels, table.dim)
    return Independence(**table.data().independence(one, two), **named, **table.context())
