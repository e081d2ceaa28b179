"""Whether data look normal, and which rows do not."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mvnsim._inputs import real_number
from mvnsim._results import Analysis, Estimate, Path, Result, draw, table_lines
from mvnsim._seeds import Generator, choose_seed
from mvnsim._settings import whole_number
from mvnsim._table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

JOINT_TESTS = ("mardia_skewness", "mardia_kurtosis", "henze_zirkler")


@dataclass(frozen=True)
class NormalityTest(Result):
    """`method` is "simulated" or "asymptotic". The two points are the statistic's quantiles for normal data."""

    statistic: float
    p_value: float
    p_value_se: float | None
    method: str
    point_05: float
    point_95: float

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]


@dataclass(frozen=True, eq=False, repr=False)
class Normality(Analysis):
    """A test for each column, and three of all together. The manual's page on diagnostics defines them."""

    n: int
    qq_correlation: list[NormalityTest]
    mardia_skewness: NormalityTest
    mardia_kurtosis: NormalityTest
    henze_zirkler: NormalityTest
    henze_zirkler_rows: int
    replicates: int
    skipped_rows: int
    plots: dict[str, Any]
    seed: int

    def plot(self, path: Path = None, variables: Any = None) -> "Figure":
        """The χ² plot and the Q-Q plots, with the band in which 95% of normal samples have each point."""
        return draw("quantiles", vars(self), path, variables=variables)

    def __repr__(self) -> str:
        tests = [
            (f"qq_correlation of {name}", test) for name, test in zip(self.names, self.qq_correlation, strict=True)
        ]
        rows = [["test", "statistic", "p_value", "method"]]
        for name, test in tests + [(name, getattr(self, name)) for name in JOINT_TESTS]:
            rows.append([name, f"{test.statistic:.6g}", repr(Estimate(test.p_value, test.p_value_se)), test.method])
        title = (
            f"Normality(n={self.n}, skipped_rows={self.skipped_rows}, replicates={self.replicates}, seed={self.seed})"
        )
        return "\n".join([title, *table_lines(rows)])


@dataclass(frozen=True, eq=False, repr=False)
class Outliers(Analysis):
    """`rows` are the positions, from 0, whose squared distance (divisor n - 1) is beyond the cutoff."""

    n: int
    alpha: float
    cutoff: float
    rows: list[int]
    squared_distances: NDArray[np.float64] = field(repr=False)
    skipped_rows: int

    def plot(self, path: Path = None) -> "Figure":
        """Each row's squared distance, and the cutoff."""
        return draw("distances", vars(self), path, first_row=0)


def normality(x: Any, seed: int | None = None, replicates: int | None = None, device: object = None) -> Normality:
    """Q-Q correlations, Mardia's tests and the Henze-Zirkler test, on the complete rows of x.

    Args:
        replicates: The normal samples to simulate for the p-values; 0 takes the asymptotic laws. By default they are up
            to 9999, or 0 where even a few hundred would take more than seconds.
    """
    if isinstance(seed, Generator):
        raise TypeError("the simulation always starts at the first replicate, so its seed is a number")
    table, chosen = Table(x, device), choose_seed(seed)
    fields = table.data().normality(chosen, -1 if replicates is None else whole_number(replicates, "replicates"))
    fields["qq_correlation"] = [NormalityTest(**test) for test in fields["qq_correlation"]]
    fields.update({name: NormalityTest(**fields[name]) for name in JOINT_TESTS})
    return Normality(**fields, seed=chosen, **table.context())


def qq_correlation(x: Any) -> NDArray[np.float64]:
    """Each column's correlation with the normal quantiles at (j - 1/2)/n, over the complete rows."""
    return np.array(Table(x).data().qq_correlation())


def outliers(x: Any, alpha: float | None = None, device: object = None) -> Outliers:
    """Finds the rows that a normal sample would have with probability `alpha` each, which is 0.05/n by default."""
    table = Table(x, device)
    return Outliers(**table.data().outliers(None if alpha is None else real_number(alpha, "alpha")), **table.context())
