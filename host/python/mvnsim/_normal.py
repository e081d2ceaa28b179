"""The multivariate normal distribution."""

import copy
import json
import os
import pathlib
from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from mvnsim import _core
from mvnsim._algebra import Conditionals, Ellipsoid, Independence, Regression, blocks
from mvnsim._calls import Calls
from mvnsim._distribution import Gaussian
from mvnsim._estimates import Probability, by_variable, probability
from mvnsim._inputs import epsilon_of, fetched, is_on_card, readable, real_number
from mvnsim._labels import (
    Labels,
    are_names,
    covariance_labels,
    in_order,
    labels_of,
    message_labels,
    position_of,
    positions,
    shown_names,
    square_in_order,
)
from mvnsim._low_rank import LowRankNormal
from mvnsim._results import Path, SampleStatistics, draw
from mvnsim._seeds import Seed, give_back, place
from mvnsim._settings import CPU, FLOAT32, FLOAT64, open_device, precision, whole_number
from mvnsim._truncated import TruncatedNormal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICKLE_VERSION = 1


class Normal(Gaussian):
    """N(mean, cov). Immutable, and safe to share among threads.

    Args:
        mean: p numbers, or None for zeros.
        cov: p by p, and possibly singular. It is judged at the precision of its own type, and factored in float64. If
            pandas objects have names, the mean and later points are matched to the covariance by name.
        dtype: "float64" or "float32", for the arithmetic and the results.
        device: "cpu", "cuda", "cuda:N" or "auto". By default it is where the parameters are.
        names: One for each variable, in place of those of pandas objects.

    Raises:
        ValueError: cov is not a covariance matrix. The message names the entry or eigenvalue.
    """

    _by_factor = False

    def __init__(
        self,
        mean: Any,
        cov: Any,
        dtype: DTypeLike = "float64",
        device: object = None,
        names: Iterable[Hashable] | None = None,
    ) -> None:
        self._read(mean, cov, "cov", dtype, device, names)

    @classmethod
    def from_cholesky(cls, mean: Any, factor: Any, dtype: DTypeLike = "float64", device: object = None) -> "Normal":
        """From a lower triangular L with L @ L.T = cov, which is taken as it is."""
        made = object.__new__(cls)
        made._read(mean, factor, "factor", dtype, device)
        return made

    @classmethod
    def from_precision(cls, mean: Any, precision: Any, dtype: DTypeLike = "float64", device: object = None) -> "Normal":
        """From the inverse of the covariance, which must be positive definite."""
        made = object.__new__(cls)
        made._read(mean, precision, "precision", dtype, device)
        return made

    @staticmethod
    def from_diagonal(mean: Any, variances: Any, dtype: DTypeLike = "float64", device: object = None) -> LowRankNormal:
        """Independent variables, at a cost of O(p)."""
        return LowRankNormal(mean, None, variances, dtype, device)

    @staticmethod
    def from_low_rank(
        mean: Any, loadings: Any, variances: Any, dtype: DTypeLike = "float64", device: object = None
    ) -> LowRankNormal:
        """With cov = loadings @ loadings.T + diag(variances), which is not formed at large p."""
        return LowRankNormal(mean, loadings, variances, dtype, device)

    def _read(
        self, mean: Any, cov: Any, what: str, dtype: DTypeLike, device: object, names: Iterable[Hashable] | None = None
    ) -> None:
        labels = covariance_labels(cov)
        matrix, card = fetched(square_in_order(cov, labels, what), what)
        if matrix.size == 1:
            matrix = matrix.reshape(1, 1)
        if matrix.ndim != 2:
            raise ValueError(f"{what} must be a square matrix, but has the shape {matrix.shape}")
        centre, other_card = (
            (np.zeros(len(matrix)), None) if mean is None else fetched(in_order(mean, labels, "mean"), "mean")
        )
        if centre.ndim > 1:
            raise ValueError(f"mean must be a vector, but has the shape {centre.shape}")
        if not are_names(labels) and set(labels_of(mean) or ()) != set(labels or ()):
            labels = labels_of(mean) or labels
        if names is not None:
            labels = tuple(names)
            if len(labels) != len(matrix):
                raise ValueError(f"there are {len(labels)} names for {len(matrix)} variables")
        on = open_device(device) if device is not None else card or other_card or CPU
        self._create(centre.reshape(-1), matrix, epsilon_of(cov, matrix), precision(dtype), on, labels, what)

    def _create(
        self,
        mean: NDArray[Any],
        cov: NDArray[Any],
        epsilon: float,
        dtype: np.dtype[Any],
        device: _core.Device,
        names: Labels | None,
        what: str = "cov",
    ) -> None:
        kind = _core.Normal32 if dtype == FLOAT32 else _core.Normal64
        create = {"cov": kind.create, "factor": kind.from_cholesky, "precision": kind.from_precision}[what]
        self._by_factor = what == "precision" or (what == "factor" and bool((cov.diagonal() > 0).all()))
        self._core: _core.Normal64 = create(readable(mean, FLOAT64), readable(cov, FLOAT64), epsilon, device)
        self._calls = Calls(device, dtype, (self._core.dim,))
        self._names = names

    @classmethod
    def _of_model(cls, model: Mapping[str, Any], dtype: DTypeLike, device: object) -> "Normal":
        """From the keys of a model file."""
        if (version := model.get("format_version", 1)) > _core.model_format_version:
            raise ValueError(f"the model has the format {version}, and needs a later mvnsim")
        mean, cov, names = np.asarray(model["mean"], FLOAT64), np.asarray(model["cov"], FLOAT64), model.get("names")
        if mean.ndim != 1 or cov.ndim != 2 or (names and len(names) != len(cov)):
            raise ValueError("the model's mean, cov and names do not fit each other")
        made = object.__new__(cls)
        epsilon = model.get("epsilon", 2.0**-52)
        made._create(mean, cov, epsilon, precision(dtype), open_device(device), tuple(names) if names else None)
        return made

    @classmethod
    def load(cls, path: str | os.PathLike[str], dtype: DTypeLike = "float64", device: object = "cpu") -> "Normal":
        """Reads a model file, such as `save` and the command `mvnsim fit` write."""
        try:
            return cls._of_model(json.loads(pathlib.Path(path).read_bytes()), dtype, device)
        except (AttributeError, KeyError, TypeError, json.JSONDecodeError) as error:
            raise ValueError(f"{path} is not a model, which is JSON with a mean and a cov: {error!r}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file for `load` and the command line's --model. Names become text."""
        model = {
            "names": self.names and [str(name) for name in self.names],
            "mean": self.mean.tolist(),
            "cov": self.cov.tolist(),
            "format": _core.model_format,
            "format_version": _core.model_format_version,
            "epsilon": self._core.epsilon,
        }
        pathlib.Path(path).write_text(json.dumps(model) + "\n")

    def _derived(self, core: _core.Normal64, names: Labels | None) -> "Normal":
        made = self.__copy__()
        made._core, made._calls, made._names = core, Calls(self._calls.device, self.dtype, (core.dim,)), names
        made._by_factor = False
        return made

    def _names_at(self, places: list[int]) -> Labels | None:
        return self.names and tuple(self.names[j] for j in places)

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": PICKLE_VERSION,
            "mean": self.mean,
            **({"factor": self.factor} if self._by_factor else {"cov": self.cov}),
            "epsilon": self._core.epsilon,
            "dtype": self.dtype.name,
            "device": self.device,
            "names": self._names,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > PICKLE_VERSION:
            raise ValueError("this distribution was pickled by a later mvnsim")
        what = "factor" if "factor" in state else "cov"
        self._create(
            state["mean"],
            state[what],
            state["epsilon"],
            np.dtype(state["dtype"]),
            open_device(state["device"]),
            state["names"],
            what,
        )

    def __copy__(self) -> "Normal":
        same = object.__new__(type(self))
        same.__dict__.update(self.__dict__)
        return same

    def __repr__(self) -> str:
        return f"Normal(dim={self.dim}, rank={self.rank}, dtype={self.dtype.name!r}, device={self.device!r})"

    def to(self, device: object) -> "Normal":
        """The same distribution, with the very same factor, on another device."""
        moved, on = copy.copy(self), open_device(device)
        moved._core, moved._calls = self._core.on(on), Calls(on, self.dtype, (self.dim,))
        return moved

    @property
    def mean(self) -> NDArray[np.float64]:
        """Read-only and in host memory, like `cov` and `factor`."""
        return self._core.mean[:, 0]

    @property
    def cov(self) -> NDArray[np.float64]:
        return self._core.cov

    @property
    def factor(self) -> NDArray[np.float64]:
        """L with L @ L.T = cov: the Cholesky factor, unless the correlation matrix is singular."""
        return self._core.factor

    def probability(
        self,
        lower: Any = None,
        upper: Any = None,
        tolerance: float | None = 1e-5,
        seed: int | None = None,
        relative_tolerance: float | None = 1e-3,
        max_points: int | None = None,
    ) -> Probability:
        """P(lower <= x <= upper), for one box or, with leading axes, for many.

        A bound is p numbers, one for all variables, a dict of some, or None. The work goes on until three standard
        errors are within both tolerances, of which None sets one aside. It warns if `max_points` come first.
        """
        low, high = self._bounds(lower, upper)
        return probability(self._core.in_float64(), low, high, tolerance, relative_tolerance, max_points, seed)

    def truncated(self, lower: Any = None, upper: Any = None) -> TruncatedNormal:
        """This distribution within a box, whose bounds are as in `probability`."""
        return TruncatedNormal(self, *self._bounds(lower, upper))

    def _bounds(self, lower: Any, upper: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        return by_variable(lower, -np.inf, self._names, self.dim, "lower"), by_variable(
            upper, np.inf, self._names, self.dim, "upper"
        )

    def marginal(self, variables: Any) -> "Normal":
        """The distribution of some variables, in the order given: positions, names, a slice or a mask."""
        return self._marginal(positions(variables, self._names, self.dim))

    def _marginal(self, places: list[int]) -> "Normal":
        return self._derived(_core.marginal(self._core, places), self._names_at(places))

    def affine(self, matrix: Any, offset: Any = None) -> "Normal":
        """The distribution of matrix @ x + offset. A vector is one row, and a DataFrame's index gives the new names."""
        rows = np.atleast_2d(fetched(in_order(matrix, self._names, "the matrix"), "the matrix")[0])
        names = tuple(matrix.index) if hasattr(matrix, "columns") else None
        shift = np.zeros(()) if offset is None else fetched(in_order(offset, names, "the offset"), "the offset")[0]
        if rows.ndim != 2 or shift.shape not in ((), rows.shape[:1]):
            raise ValueError(f"a matrix of shape {rows.shape} and an offset of shape {shift.shape} are no affine map")
        offsets = np.broadcast_to(shift, len(rows)).astype(FLOAT64).tolist()
        return self._derived(_core.affine(self._core, readable(rows, FLOAT64), offsets), names)

    def regression(self, given: Any) -> Regression:
        """How the mean of the other variables depends on those given, and the covariance that is left."""
        chosen = positions(given, self._names, self.dim)
        return Regression(**self._regression_fields(chosen, self._conditional(chosen)))

    def condition(self, given: Any, values: Any = None) -> Any:
        """The Normal of the other variables, in their order, once those given have these values.

        A dict or a Series in place of both arguments maps variables to values. With a table of values, one case a row,
        it returns Conditionals, which has a mean for each. The given variables may be collinear, but values that
        cannot occur raise ValueError.
        """
        if values is not None:
            chosen = positions(given, self._names, self.dim)
            values = in_order(values, self._names_at(chosen), "values")
        elif hasattr(given, "items"):
            chosen = positions([position_of(key, self._names, self.dim) for key, _ in given.items()], None, self.dim)
            values = given if hasattr(given, "iloc") else np.array(np.broadcast_arrays(*given.values())).T
        else:
            raise TypeError("condition needs values, or a dict of them; regression() needs none")
        conditional = self._conditional(chosen)
        if not is_on_card(values) or len(values.shape) < 2:
            array = fetched(values, "values")[0]
            if array.ndim < 2:
                at = conditional.at(array.astype(FLOAT64).reshape(-1).tolist(), epsilon_of(values, array))
                return self._derived(at, self._names_at(conditional.others))
        calls = Calls(self._calls.device, self.dtype, (len(chosen),))
        rows, shape, epsilon = calls.rows_of(values, 0, "values")
        means, out = calls.empty((*shape, len(conditional.others)), is_on_card(values))
        conditional.means(rows, out, epsilon)
        return Conditionals(means=means, **self._regression_fields(chosen, conditional))

    def _conditional(self, given: list[int]) -> "_core.Conditional64":
        return _core.conditional(self._core, given, message_labels(self._names, self.dim, "variable"))

    def _regression_fields(self, given: list[int], conditional: "_core.Conditional64") -> dict[str, Any]:
        names = shown_names(self._names, self.dim)
        return {
            "names": [names[j] for j in conditional.others],
            "given": [names[j] for j in given],
            "intercepts": conditional.intercepts[:, 0],
            "coefficients": conditional.coefficients,
            "cov": conditional.cov,
            "device": self.device,
        }

    def kl(self, other: "Normal") -> float:
        """KL(self ‖ other) in nats, with the variables matched by name. It is infinite if the supports differ."""
        if not isinstance(other, Normal):
            raise TypeError(f"other must be an mvnsim.Normal, not a {type(other).__name__}")
        if self.names and other.names and self.names != other.names and self.dim == other.dim:
            other = other._marginal([position_of(name, other.names, other.dim) for name in self.names])
        return _core.kl(self._core.in_float64(), other._core.in_float64())

    def ellipsoid(self, coverage: float = 0.95) -> Ellipsoid:
        """The smallest region that holds a draw with this probability."""
        share = real_number(coverage, "coverage")
        found = _core.ellipsoid(self._core, share)
        return Ellipsoid(coverage=share, centre=self.mean.copy(), **found, **self._context())

    def independence(self, first: Any, second: Any = None) -> Independence:
        """Whether two blocks of variables are independent, and how far from it. The second is the rest by default."""
        one, two, named = blocks(first, second, self._names, self.dim)
        return Independence(**_core.independence(self._core, one, two), **named, **self._context())

    def _context(self) -> dict[str, Any]:
        return {"names": shown_names(self._names, self.dim), "device": self.device, "_labels": self._names}

    def plot(self, path: Path = None, x: Any = None, variables: Any = None) -> "Figure":
        """Pairs of variables, with the ellipses that hold 50%, 90% and 99% of each pair's draws.

        Args:
            path: Where to save the figure too.
            x: Points to show in place of draws.
            variables: As in `marginal`. By default they are the first five.
        """
        points = None if x is None else fetched(in_order(x, self._names, "x"), "x")[0]
        return draw("pairs", self, path, points=points, variables=variables)

    def _parent(self, law: str) -> _core.Parent64:
        if not isinstance(law, str):
            raise TypeError(f"parent must be a name such as 'exponential' or 't:5', not a {type(law).__name__}")
        return (_core.Parent32 if self._calls.float32 else _core.Parent64).create(self._core, law)

    def sample_statistics(
        self, n: int, replicates: int, seed: Seed = None, first: int = 0, parent: str = "normal"
    ) -> SampleStatistics:
        """The means and covariances (divisor n - 1) of many samples of n, which are never stored.

        For the normal parent they come from their exact law, at a cost that does not grow with n. The others are as in
        `clt_study`.
        """
        size, count, source = whole_number(n, "n"), whole_number(replicates, "replicates"), self._parent(parent)
        means, mean_tensor = self._calls.empty((count, self.dim), not self._calls.on_cpu)
        covariances, covariance_tensor = self._calls.empty((count, self.dim, self.dim), not self._calls.on_cpu)
        chosen, start = place(seed, first, count)
        try:
            source.statistics(size, mean_tensor, covariance_tensor, chosen, start)
        except BaseException:
            give_back(seed, start, count)
            raise
        return SampleStatistics(size, means, covariances, chosen)
