"""From a symmetric matrix that is not a covariance matrix to one that is."""

from dataclasses import dataclass
from typing import Any

from mvnsim import _core
from mvnsim._inputs import epsilon_of, fetched, readable, real_number
from mvnsim._labels import covariance_labels, labelled_as, shown_names, square_in_order
from mvnsim._results import Analysis
from mvnsim._settings import CPU, FLOAT64, open_device


@dataclass(frozen=True, eq=False, repr=False)
class Repair(Analysis):
    """`distance` (Frobenius), `largest_change` and the old `smallest_eigenvalue` are on the correlation scale."""

    distance: float
    largest_change: float
    smallest_eigenvalue: float
    iterations: int
    cov: Any


def repair(cov: Any, min_eigenvalue: float = 0.0, device: object = None) -> Repair:
    """Keeps the variances, and replaces the correlations by the nearest valid ones. A valid matrix stays as it is.

    A repaired matrix is singular, unless `min_eigenvalue` sets a floor for its correlation matrix, such as 1e-4.
    It is a DataFrame if `cov` is.
    """
    labels = covariance_labels(cov)
    ordered = square_in_order(cov, labels, "cov")
    matrix, card = fetched(ordered, "cov")
    if matrix.ndim != 2:
        raise ValueError(f"cov must be a square matrix, but has the shape {matrix.shape}")
    on, floor = (
        open_device(device) if device is not None else card or CPU,
        real_number(min_eigenvalue, "min_eigenvalue"),
    )
    fields = _core.repair(readable(matrix, FLOAT64), floor, epsilon_of(cov, matrix), on)
    fields["cov"] = labelled_as(ordered, fields["cov"])
    return Repair(**fields, names=shown_names(labels, len(matrix)), device=on.id)
