"""Expectations, risks and probabilities, with their errors."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mvnsim import _core
from mvnsim._device_array import DeviceArray
from mvnsim._inputs import fetched, readable, real_number
from mvnsim._labels import Labels, in_order, position_of
from mvnsim._results import Estimate, Result
from mvnsim._seeds import Generator, choose_seed
from mvnsim._settings import FLOAT64, whole_number


@dataclass(frozen=True, repr=False)
class Average(Estimate):
    """The mean of `n` values of a function. `converged` says whether it met its tolerance."""

    n: int
    converged: bool
    method: str
    seed: int


@dataclass(frozen=True)
class Risk(Result):
    """The loss that a share `level` of the scenarios do not exceed, and the mean of the worse ones."""

    value_at_risk: Estimate
    expected_shortfall: Estimate
    level: float
    n: int
    seed: int


@dataclass(frozen=True, eq=False)
class Probability(Result):
    """Numbers for one box, and arrays for many. `relative_se` is also the standard error of `log_value`."""

    value: Any
    se: Any
    log_value: Any
    relative_se: Any
    n: Any
    converged: Any
    seed: int

    def __float__(self) -> float:
        return float(self.value)


def own_seed(seed: object) -> int:
    if isinstance(seed, Generator):
        raise TypeError("an estimate always starts at the beginning of its sequence, so its seed is a number")
    return choose_seed(seed)


def on_chunks(function: Callable[[Any], Any], what: str) -> Callable[[Any], _core.Tensor]:
    if not callable(function):
        raise TypeError(f"{what} must be a function from rows to one number each, not a {type(function).__name__}")

    def values_of(rows: Any) -> _core.Tensor:
        count = rows.shape[0]
        values = fetched(function(DeviceArray(rows) if isinstance(rows, _core.Tensor) else rows), f"what {what} gave")[
            0
        ]
        if values.shape not in ((count,), (count, 1)):
            raise ValueError(f"{what} must map the shape {rows.shape} to {(count,)}, but gave {values.shape}")
        return readable(values.reshape(count), FLOAT64)

    return values_of


def average(source: Any, f: Callable[[Any], Any], n: Any, seed: object, method: str, tolerance: Any) -> Average:
    bound = 0.0 if tolerance is None else real_number(tolerance, "tolerance")
    if tolerance is not None and not bound > 0:
        raise ValueError(f"the tolerance must be positive, not {bound}")
    count, chosen = whole_number(n, "n") if n is not None else 2**30 if bound else 2**20, own_seed(seed)
    found = Average(*_core.expect(source, on_chunks(f, "f"), count, bound, chosen, method), method, chosen)
    if not found.converged:
        warnings.warn(f"the tolerance was not reached with {found.n} values: {found!r}", stacklevel=3)
    return found


def risk_from(compute: Callable[[float, int, int], tuple[float, ...]], level: Any, n: Any, seed: object) -> Risk:
    settings = real_number(level, "level"), whole_number(n, "n"), own_seed(seed)
    quantile, quantile_se, shortfall, se = compute(*settings)
    return Risk(Estimate(quantile, quantile_se), Estimate(shortfall, None if math.isnan(se) else se), *settings)


def by_variable(values: Any, default: float, names: Labels | None, dim: int, what: str) -> NDArray[np.float64]:
    """A number stands for every variable. A dict has some, and the others get the default, as all do for None."""
    if isinstance(values, dict):
        columns: list[Any] = [default] * dim
        for name, value in values.items():
            columns[position_of(name, names, dim)] = fetched(value, what)[0]
        return np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=FLOAT64)
    array = fetched(default if values is None else in_order(values, names, what), what)[0].astype(FLOAT64, copy=False)
    if array.ndim == 0:
        return np.full(dim, array)
    if array.shape[-1] != dim and not array.ndim == dim == 1:
        raise ValueError(f"{what} has the shape {array.shape}, but must end in ({dim},)")
    return array if array.shape[-1] == dim else array[:, None]


def probability(
    normal: _core.Normal64,
    lower: NDArray[Any],
    upper: NDArray[Any],
    tolerance: Any,
    relative: Any,
    most: Any,
    seed: object,
) -> Probability:
    chosen, sides = own_seed(seed), np.broadcast_arrays(lower, upper)
    fields = _core.probabilities(
        normal,
        readable(sides[0].reshape(-1, normal.dim), FLOAT64),
        readable(sides[1].reshape(-1, normal.dim), FLOAT64),
        math.inf if tolerance is None else real_number(tolerance, "tolerance"),
        math.inf if relative is None else real_number(relative, "relative_tolerance"),
        0 if most is None else whole_number(most, "max_points"),
        chosen,
    ).reshape(6, *sides[0].shape[:-1])
    if missed := np.count_nonzero(fields[5] == 0):
        boxes = f" for {missed} of {fields[5].size} boxes" if fields.ndim > 1 else ""
        warnings.warn(f"the tolerance was not reached{boxes}; max_points allows more work", stacklevel=3)
    value, se, log_value, relative_se, n, converged = (
        each if fields.ndim > 1 else each.item() for each in (*fields[:4], fields[4].astype(int), fields[5] > 0)
    )
    return Probability(value, se, log_value, relative_se, n, converged, chosen)
