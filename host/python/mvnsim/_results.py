"""Results. Their attributes are the JSON keys of the command line."""

import dataclasses
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mvnsim import _core
from mvnsim._device_array import DeviceArray

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Path = str | os.PathLike[str] | None


def plain(value: Any) -> Any:
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, np.ndarray | DeviceArray) or hasattr(value, "iloc"):
        return np.asarray(value).tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


@dataclass(frozen=True, eq=False)
class Result:
    def to_dict(self) -> dict[str, Any]:
        """As plain lists, numbers and text."""
        names = [each.name for each in dataclasses.fields(self) if not each.name.startswith("_")]
        return {name: plain(getattr(self, name)) for name in names}


def draw(kind: str, result: Any, path: Path, **options: Any) -> "Figure":
    """matplotlib is imported only now."""
    from mvnsim import _plots

    figure: Figure = getattr(_plots, kind)(result, **options)
    if path is not None:
        figure.savefig(path)
    return figure


def table_lines(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in rows]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Analysis(Result):
    """The result of a statistical method. Variables without names are called x1, x2 and so on."""

    names: list[Any]
    device: str = field(repr=False)
    dtype: str = field(default="f64", repr=False)
    version: str = field(default=_core.version, repr=False)
    stream_version: int = field(default=_core.stream_version, repr=False)
    _labels: Any = field(default=None, repr=False)

    def __repr__(self) -> str:
        shown = {each.name: getattr(self, each.name) for each in dataclasses.fields(self) if each.repr}
        width = max(map(len, shown))
        lines = [type(self).__name__]
        for name, value in shown.items():
            if isinstance(value, np.ndarray) or hasattr(value, "iloc") or name == "names":
                text = np.array2string(np.asarray(value), precision=6, threshold=100, prefix=" " * (width + 4))
            else:
                text = f"{value:.8g}" if isinstance(value, float) else repr(value)
            if value is not None:
                lines.append(f"  {name:<{width}}  {text}")
        return "\n".join(lines)


@dataclass(frozen=True)
class Estimate(Result):
    """A Monte Carlo answer. Its standard error is None where heavy tails would make one misleading."""

    value: float
    se: float | None

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        return f"{self.value:.5g}" + ("" if self.se is None else f" ± {self.se:.2g}")


@dataclass(frozen=True, eq=False)
class Moments(Result):
    """The mean, and the covariance with divisor n - 1."""

    n: int
    mean: NDArray[np.float64]
    cov: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class SampleStatistics(Result):
    """`means` has the shape (replicates, p) and `covariances` (replicates, p, p), on the distribution's device."""

    n: int
    means: Any
    covariances: Any
    seed: int


@dataclass(frozen=True)
class Histogram(Result):
    """Bin i starts at low + i * width. The first and last also hold all that lies beyond them."""

    low: float
    width: float
    counts: list[int] = field(repr=False)


@dataclass(frozen=True)
class Power(Result):
    """How often T² rejects when the true mean is a Mahalanobis `distance` away, and would for normal data."""

    distance: float
    power: Estimate
    exact_power: float


@dataclass(frozen=True)
class CltSize(Result):
    """The results at one sample size. The manual's page on studies defines each."""

    n: int
    failed: int
    mean_error: Estimate
    cov_error: Estimate | None
    coverage: Estimate
    hotelling_size: Estimate | None
    ks_chi2: float
    ks_marginal: float
    ks_noise_floor: float
    histograms: dict[str, Histogram] = field(repr=False)
    shifts: list[Power] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """As plain lists, numbers and text; `shifts` only if there are any."""
        return {key: value for key, value in super().to_dict().items() if key != "shifts" or value}


@dataclass(frozen=True)
class CltRates(Result):
    """The exponent of n for each quantity, or None without three usable sizes."""

    mean_error: Estimate | None
    cov_error: Estimate | None
    ks_chi2: Estimate | None
    ks_marginal: Estimate | None


@dataclass(frozen=True)
class CltStudy(Result):
    """The results of `clt_study`, with all that is needed to repeat it."""

    parent: str
    p: int
    rank: int
    replicates: int
    alpha: float
    sizes: list[CltSize]
    rates: CltRates
    seed: int
    device: str
    dtype: str
    version: str
    stream_version: int

    def plot(self, path: Path = None) -> "Figure":
        """The errors, error rates and distances from the limit laws against n. It saves to `path`, if given."""
        return draw("convergence", self.to_dict(), path)

    def __repr__(self) -> str:
        columns = ["n", "failed", "mean_error", "cov_error", "coverage", "hotelling_size", "ks_chi2", "ks_marginal"]
        rows = [columns]
        for size in self.sizes:
            values = [getattr(size, name) for name in columns]
            rows.append(["-" if v is None else f"{v:.3g}" if isinstance(v, float) else repr(v) for v in values])
        title = f"CltStudy(parent={self.parent!r}, p={self.p}, replicates={self.replicates}, seed={self.seed})"
        return "\n".join(
            [title, *table_lines(rows), f"ks_noise_floor {self.sizes[0].ks_noise_floor:.3g}; {self.rates}"]
        )
