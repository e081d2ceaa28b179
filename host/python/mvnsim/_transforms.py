"""Transformations that bring data nearer to normality."""

import dataclasses
import warnings
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mvnsim import _core
from mvnsim._inputs import fetched, readable
from mvnsim._labels import in_order, labels_of, message_labels
from mvnsim._results import Analysis, Path, draw
from mvnsim._settings import FLOAT64
from mvnsim._table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def mapped(function: _core.Transformation, x: Any, inverse: bool, dim: int | None = None) -> NDArray[np.float64]:
    """With several columns, the last axis of x has them. Otherwise any shape will do."""
    array = fetched(x, "x")[0]
    width = dim or (array.shape[-1] if array.ndim > 1 else 1)
    if array.shape[-1:] != (width,) and (width > 1 or array.ndim > 1):
        raise ValueError(f"x has the shape {array.shape}, but must end in ({width},)")
    result = np.empty(array.shape)
    rows, out = readable(array.reshape(-1, width), FLOAT64), _core.Tensor(result.reshape(-1, width), True)
    if not inverse:
        function.apply(rows, out, message_labels(labels_of(x) if array.ndim == 2 else None, width, "column"))
    elif outside := function.invert(rows, out):
        warnings.warn(f"{outside} values are outside the transformation's range, and become NaN", stacklevel=3)
    return result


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

    def _function(self) -> _core.Transformation:
        return _core.Transformation.box_cox(self.lambdas.tolist(), self.scales.tolist())

    def transform(self, x: Any) -> NDArray[np.float64]:
        """Applies the same powers to other rows."""
        return mapped(self._function(), in_order(x, self._labels, "x"), False, len(self.lambdas))

    def inverse(self, y: Any) -> NDArray[np.float64]:
        """Back to the data's units. A value outside the transformation's range becomes NaN, with a warning."""
        return mapped(self._function(), in_order(y, self._labels, "y"), True, len(self.lambdas))

    def plot(self, path: Path = None, variables: Any = None) -> "Figure":
        """The profile log-likelihood of each λ, with its 95% interval."""
        return draw("profiles", vars(self), path, variables=variables)


def box_cox(x: Any, joint: bool = False, device: object = None) -> BoxCox:
    """The powers that make each positive column of x, or all of them jointly, most nearly normal."""
    table = Table(x, device)
    fields = table.data().box_cox(bool(joint))
    fields.update({name: np.array(fields[name]) for name in ("lambdas", "scales")})
    found = BoxCox(joint=bool(joint), **fields, **table.context())
    return dataclasses.replace(found, transformed=mapped(found._function(), x, False, table.dim))


def transform(x: Any, to: str, inverse: bool = False) -> NDArray[np.float64]:
    """Applies "sqrt", "log", "logit" or "fisher" (atanh), or undoes it. A value outside the domain raises ValueError."""
    return mapped(_core.Transformation.named(str(to)), x, inverse)
