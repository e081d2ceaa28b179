"""Moments of data, and studies of the central limit theorem."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from mvnsim import _core
from mvnsim._inputs import fetched, host_array, readable, real_number
from mvnsim._labels import in_order, labels_of
from mvnsim._normal import Normal
from mvnsim._results import CltRates, CltSize, CltStudy, Estimate, Histogram, Moments, Power
from mvnsim._seeds import Generator, choose_seed
from mvnsim._settings import CPU, FLOAT32, FLOAT64, open_device, precision, whole_number
from mvnsim._table import Table


def moments(x: Any) -> Moments:
    """The mean and covariance of the rows of x, summed in float64 where x is. A vector is one column."""
    n, mean, cov = _core.moments(Table(x).rows)
    return Moments(n, mean[:, 0], cov)


def to_result(entry: dict[str, Any]) -> Any:
    """Tells the objects of a study's JSON apart by a key that only they have."""
    for key, kind in (
        ("se", Estimate),
        ("counts", Histogram),
        ("exact_power", Power),
        ("failed", CltSize),
        ("ks_chi2", CltRates),
    ):
        if key in entry:
            return kind(**entry)
    return entry


def clt_study(
    distribution: Normal | None = None,
    parent: Any = "normal",
    *,
    sizes: Iterable[int] | int,
    replicates: int,
    seed: int | None = None,
    alpha: float = 0.05,
    shifts: Any = (),
    dtype: DTypeLike | None = None,
    device: object = None,
) -> CltStudy:
    """Measures how fast the mean and covariance of a parent's samples reach their limits, in constant memory.

    Args:
        distribution: Gives the parent its mean, covariance, dtype and device. Leave it out when resampling.
        parent: "normal", "uniform", "exponential", "lognormal", "t:DF", "bernoulli:Q" or "pareto:ALPHA"; or a table
            whose rows are resampled, for which `dtype` and `device` are as in `Normal`.
        sizes: The sample sizes. All use the same replicates.
        alpha: The level of the T² test, and one less the ellipsoid's nominal coverage.
        shifts: Shifts of the true mean, for the power of T². Each is a Mahalanobis length or a vector. A Series
            is one vector, and a DataFrame has one in each row.
    """
    if isinstance(parent, str):
        if not isinstance(distribution, Normal):
            raise TypeError(
                f"the parent {parent!r} needs an mvnsim.Normal as the distribution; a table goes in parent="
            )
        if dtype is not None or device is not None:
            raise ValueError("dtype and device come from the distribution; they are only for a resampled table")
        source, kind, on, names = (
            distribution._parent(parent),
            distribution.dtype,
            distribution.device,
            distribution._names,
        )
    else:
        if distribution is not None:
            raise ValueError("a resampled table has its own mean and covariance, so leave the distribution out")
        table, card = fetched(parent, "the table")
        if table.ndim not in (1, 2):
            raise ValueError(f"the table must have one observation a row, but has the shape {table.shape}")
        kind, where = precision("float64" if dtype is None else dtype), open_device(device) if device else card or CPU
        rows = readable(table[:, None] if table.ndim == 1 else table, FLOAT64)
        source = (_core.Parent32 if kind == FLOAT32 else _core.Parent64).resampling(rows, where)
        on, names = where.id, labels_of(parent) if table.ndim == 2 else None
    if isinstance(seed, Generator):
        raise TypeError("a study always starts at the first replicate, so its seed is a number")

    if hasattr(shifts, "columns"):
        shifts = [row for _, row in shifts.iterrows()]
    elif hasattr(shifts, "iloc") or not isinstance(shifts, Iterable):
        shifts = [shifts]
    vectors = []
    for shift in shifts:
        given = host_array(in_order(shift, names, "a shift"), "a shift").astype(np.float64)
        vectors.append(source.shift_by(float(given)) if given.ndim == 0 else given.ravel().tolist())
    count, chosen, level = whole_number(replicates, "replicates"), choose_seed(seed), real_number(alpha, "alpha")
    text = source.clt_json(
        [whole_number(n, "each of sizes") for n in (sizes if isinstance(sizes, Iterable) else [sizes])],
        count,
        chosen,
        level,
        vectors,
    )
    return CltStudy(
        parent=source.name,
        p=source.dim,
        rank=source.rank,
        replicates=count,
        alpha=level,
        **json.loads(text, object_hook=to_result),
        seed=chosen,
        device=on,
        dtype="f32" if kind == FLOAT32 else "f64",
        version=_core.version,
        stream_version=_core.stream_version,
    )
