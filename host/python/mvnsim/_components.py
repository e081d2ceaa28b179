"""Principal components."""

import dataclasses
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mvnsim import _core
from mvnsim._calls import Calls
from mvnsim._inputs import readable
from mvnsim._labels import in_order, message_labels
from mvnsim._normal import Normal
from mvnsim._results import Analysis, Path, draw
from mvnsim._settings import FLOAT32, FLOAT64, whole_number
from mvnsim._table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class PrincipalComponents(Analysis):
    """The `components` are unit rows with their largest entry positive, and their `variances` descend."""

    n: int | None
    correlation: bool
    variances: NDArray[np.float64]
    explained: NDArray[np.float64]
    components: NDArray[np.float64]
    centre: NDArray[np.float64] = field(repr=False)
    scale: NDArray[np.float64] = field(repr=False)
    skipped_rows: int
    scores: Any = field(default=None, repr=False)

    def transform(self, x: Any) -> Any:
        """The scores of the rows of x: ((x - centre) / scale) @ components.T, in x's type and where x is."""
        return self._scores(Table(in_order(x, self._labels, "x")))

    def _scores(self, table: Table) -> Any:
        rows = table.rows
        calls = Calls(rows.device, FLOAT32 if rows.is_float32 else FLOAT64, ())
        scores, out = calls.empty((rows.shape[0], len(self.variances)), not calls.on_cpu)
        axes, centre, scale = (readable(each, FLOAT64) for each in (self.components, self.centre, self.scale))
        _core.scores(axes, centre, scale, rows, out, table.device if calls.on_cpu else rows.device)
        return scores

    def plot(self, path: Path = None) -> "Figure":
        """The scree plot."""
        return draw("scree", vars(self), path)


def pca(
    x: Any, correlation: bool = False, keep: int | None = None, scores: bool = True, device: object = None
) -> PrincipalComponents:
    """The principal components of a table (divisor n - 1, incomplete rows left out) or of a Normal.

    Args:
        correlation: Standardises each variable first.
        keep: How many components to return; all by default.
        scores: Whether to compute those of the table's rows.
    """
    count, scaled = 0 if keep is None else whole_number(keep, "keep"), bool(correlation)
    if keep is not None and count == 0:
        raise ValueError("keep must be 1 or more")
    if isinstance(x, Normal):
        normal = x if device is None else x.to(device)
        fields = _core.pca(normal._core, scaled, count, message_labels(x._names, x.dim, "variable"))
        return PrincipalComponents(correlation=scaled, **fields, **normal._context())
    table = Table(x, device)
    found = PrincipalComponents(correlation=scaled, **table.data().pca(scaled, count), **table.context())
    return dataclasses.replace(found, scores=found._scores(table)) if scores else found
