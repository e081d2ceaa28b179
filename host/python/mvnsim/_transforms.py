"""Transformations that bring data nearer to normality."""

import dataclasses
import warnings
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mvnsim import _core
from mvnsim._inputs import fetched, readable
from mvnsim._labels import are_names, in_order, labelled_as, labels_of, message_labels
from mvnsim._results import Analysis, Path, draw
from mvnsim._settings import FLOAT64
from mvnsim._table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def mapped(function: _core.Transformation, x: Any, inverse: bool, dim: int | None = None) -> Any:
    """With several columns, the last axis of x has them. Otherwise any shape will do. A DataFrame stays one."""
    array = fetched(x, "x")[0]
    width = dim or (array.shape[-1] if array.ndim > 1 else 1)
    if array.shape[-1:] != (width,) and (width > 1 or array.ndim > 1):
        raise ValueError(f"x has the shape {array.shape}, but must end in ({width},)")
    result = np.empty(array.shape)
    rows, out = readable(array.reshape(-1, width), FLOAT64), _core.Tensor(result.reshape(-1, width), True)
    if not inverse:
        try:
            function.apply(rows, out, [])
        except ValueError:  # Labels cost more than a short row's logarithms, so only the message gets them.
            function.apply(rows, out, message_labels(labels_of(x) if array.ndim == 2 else None, width, "column"))
    elif outside := function.invert(rows, out):
        warnings.warn(f"{outside} values are outside the transformation's range, and become NaN", stacklevel=3)
    return labelled_as(x, result)


@dataclass(frozen=True, eq=False, repr=False)
class BoxCox(Analysis):
    """A column becomes ((x / scale)^λ - 1) / λ. Its scale is 1, unless the power would then lose its digits."""

    n: int
    joint: bool
    lambdas: NDArray[np.float64]
    intervals: NDArray[np.float64]
    scales: NDArray[np.float64]
    profile_lambdas: NDArray[np.float64] = field(repr=False)
    profile_logliks: NDArray[np.float64] = field(repr=False)
    skipped_rows: int
    transformed: Any = field(default=None, repr=False)

    def _arguments(self, x: Any, inverse: bool) -> tuple[_core.Transformation, Any, bool, int]:
        chosen = list(range(len(self.lambdas)))
        if are_names(self._labels) and are_names(found := labels_of(x)):
            chosen = [j for j in chosen if self._labels[j] in (found or ())] or chosen
        function = _core.Transformation.box_cox(self.lambdas[chosen].tolist(), self.scales[chosen].tolist())
        return function, in_order(x, self._labels and tuple(self._labels[j] for j in chosen), "x"), inverse, len(chosen)

    def transform(self, x: Any) -> Any:
        """Applies the same powers to other rows. A pandas object may have only some of the variables."""
        return mapped(*self._arguments(x, False))

    def inverse(self, y: Any) -> Any:
        """Back to the data's units. A value outside the transformation's range becomes NaN, with a warning."""
        return mapped(*self._arguments(y, True))

    def plot(self, path: Path = None, variables: Any = None) -> "Figure":
        """The profile log-likelihood of each λ, with its 95% interval."""
        return draw("profiles", vars(self), path, variables=variables)


def box_cox(x: Any, joint: bool = False, device: object = None) -> BoxCox:
    """The powers that make each positive column of x, or all of them jointly, most nearly normal."""
    table = Table(x, device)
    fields = table.data().box_cox(bool(joint))
    fields.update({name: np.array(fields[name]) for name in ("lambdas", "scales")})
    found = BoxCox(joint=bool(joint), **fields, **table.context())
    return dataclasses.replace(found, transformed=found.transform(x))


def transform(x: Any, to: str, inverse: bool = False) -> Any:
    """Applies "sqrt", "log", "logit" or "fisher" (atanh), or undoes it. A value outside the domain is an error."""
    return mapped(_core.Transformation.named(str(to)), x, inverse)
