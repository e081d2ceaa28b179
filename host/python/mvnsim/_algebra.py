"""What follows from a normal distribution."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mvnsim._labels import Labels, positions, shown_names
from mvnsim._results import Analysis, Path, draw

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Analysis):
    """The variables `names` have the mean intercepts + coefficients @ values of those `given`, and this covariance."""

    given: list[Any]
    intercepts: NDArray[np.float64]
    coefficients: NDArray[np.float64]
    cov: NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class Conditionals(Regression):
    """`means` has a row for each row of values, and is where they are. A row with a NaN gets NaN."""

    means: Any


@dataclass(frozen=True, eq=False, repr=False)
class Ellipsoid(Analysis):
    """The half-axes descend, and each has a row of `directions`. The volume has as many dimensions as the rank."""

    coverage: float
    centre: NDArray[np.float64]
    half_axes: NDArray[np.float64]
    directions: NDArray[np.float64]
    squared_radius: float
    volume: float
    log_volume: float = field(repr=False)

    def plot(self, path: Path = None, variables: Any = None) -> "Figure":
        """Draws, with the ellipsoid's outline as each pair of variables sees it."""
        return draw("ellipsoid", vars(self), path, variables=variables)


@dataclass(frozen=True, eq=False, repr=False)
class Independence(Analysis):
    """A distribution gives `independent`. Data give Wilks' Λ as `statistic`, with its `p_value`."""

    first: list[Any]
    second: list[Any]
    canonical_correlations: list[float]
    mutual_information: float
    independent: bool | None = None
    n: int | None = None
    statistic: float | None = None
    p_value: float | None = None
    skipped_rows: int | None = None


def blocks(first: Any, second: Any, labels: Labels | None, dim: int) -> tuple[list[int], list[int], dict[str, Any]]:
    """The positions of two blocks, and their names as the fields of an Independence."""
    one = positions(first, labels, dim)
    two = sorted(set(range(dim)) - set(one)) if second is None else positions(second, labels, dim)
    names = shown_names(labels, dim)
    if both := set(one) & set(two):
        raise ValueError(f"variable {names[min(both)]!r} is chosen twice")
    return one, two, {"first": [names[j] for j in one], "second": [names[j] for j in two]}
