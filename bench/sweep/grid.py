"""The cells of the sweep, and their data."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

DIMENSIONS = (1, 3, 23, 211, 1001, 2999)
COUNTS = (1, 100, 10**4, 10**7)
MOST_VALUES, MOST_PRODUCTS = 10**7, 10**10
SAMPLE_SIZE = 300  # Of a replicate.
LOW_RANK = 5
Array = NDArray[Any]

ON_ROWS = "sample logpdf mahalanobis2 grad_logpdf condition_rows student_sample student_logpdf low_rank_sample"
ON_ROWS += " low_rank_logpdf expect risk transform"
ON_TABLES = "moments fit pca outliers hotelling independence qq_correlation box_cox"
ON_MATRICES = "wishart_sample inverse_wishart_sample wishart_logpdf batch_sample batch_logpdf"
ON_PARAMETERS = "construct from_cholesky from_precision condition marginal affine kl ellipsoid"


@dataclass(frozen=True)
class Cell:
    """`form` is the interface or the kind of input, if that is not Python with contiguous float64."""

    operation: str
    p: int
    n: int = 0
    form: str = ""


def counts(values: int, products: int, least: int = 1) -> list[int]:
    """A count that would take too long gives way to the largest that does not."""
    most = max(min(MOST_VALUES // values, MOST_PRODUCTS // products), least)
    return sorted({max(min(n, most), least) for n in COUNTS})


def sizes_of(operation: str, p: int) -> list[int]:
    if operation in ("independence", "condition", "condition_rows", "marginal") and p == 1:
        return []
    if operation in ON_PARAMETERS.split():
        return [0]
    if operation in ON_MATRICES.split():
        return counts(3 * p * p, 4 * p**3) if p < 2000 else []
    if operation in ("sample_statistics", "clt_study"):
        return counts(p * SAMPLE_SIZE, p**3 + p * p * SAMPLE_SIZE, 2) if p < SAMPLE_SIZE else []
    if operation in ("qq_correlation", "box_cox"):
        return counts(p * (10 if operation == "qq_correlation" else 300), 1, 100) if p < 300 else []
    if operation in ON_TABLES.split():
        return counts(p if p > 3 else 1, p * p, 2 * p + 20)
    if operation == "truncated":
        return counts(10, 1) if p == 1 else []
    if operation == "probability":
        return [0] if p < 30 else []
    return counts(p if p > 3 else 1, p * p, 10**4 if operation == "risk" else 100 if operation == "expect" else 1)


def cells() -> Iterator[Cell]:
    everything = (
        f"{ON_PARAMETERS} {ON_ROWS} {ON_TABLES} {ON_MATRICES} sample_statistics clt_study truncated probability"
    )
    by_form = {
        "": everything,
        "float32": "sample logpdf grad_logpdf moments student_sample low_rank_sample low_rank_logpdf wishart_sample",
        "unaligned": "logpdf moments",
        "strided": "logpdf moments",
        "Fortran order": "logpdf grad_logpdf moments pca",
        "singular": "construct sample logpdf",
        "AVX2": "sample logpdf moments wishart_sample",
        "C": "construct sample logpdf moments wishart_sample wishart_logpdf",
        "C++": "sample logpdf moments wishart_sample",
        "command, .npy": "sample logpdf fit wishart_sample",
        "command, CSV": "sample logpdf fit",
    }
    for p in DIMENSIONS:
        for form, operations in by_form.items():
            for operation in operations.split() if (form, p) != ("singular", 1) else []:
                sizes = sizes_of(operation, p)
                if form == "command, CSV":
                    sizes = [min(sizes[-1], max(3 * 10**6 // p, sizes[0]))] if p < 2000 else []
                elif form == "command, .npy":
                    sizes = sizes[-1:]
                elif form:
                    sizes = [n for n in sizes if n in (100, sizes[-1])]
                yield from (Cell(operation, p, n, form) for n in sizes)


@functools.lru_cache(maxsize=2)
def parameters(p: int, singular: bool) -> tuple[Array, Array, Array]:
    """The mean, a dense covariance, and a factor of it."""
    rng = np.random.default_rng(p)
    loadings = rng.normal(size=(p, p // 2 if singular else 20)) / 4
    cov = loadings @ loadings.T + (0 if singular else np.eye(p))
    return rng.normal(size=p) + 20, cov, loadings if singular else np.linalg.cholesky(cov)


class Problem:
    """Every contender makes the same arrays."""

    def __init__(self, cell: Cell) -> None:
        self.p, self.n, self.form = cell.p, cell.n, cell.form
        self.dtype = np.dtype(np.float32 if cell.form == "float32" else np.float64)
        self.mean, self.cov, self.factor = parameters(cell.p, cell.form == "singular")
        self.df, self.half = cell.p + 5.5, cell.p // 2
        self.loadings = np.random.default_rng(0).normal(size=(cell.p, LOW_RANK))

    def repeated(self, block: Array) -> Array:
        return np.resize(block.astype(self.dtype), (self.n, *block.shape[1:]))

    def points(self) -> Array:
        rows = min(self.n, max(2 * self.p + 20, 10**5 // self.p))
        x = self.repeated(
            np.random.default_rng(0).normal(size=(rows, self.factor.shape[1])) @ self.factor.T + self.mean
        )
        if self.form == "Fortran order":
            return np.asfortranarray(x)
        if self.form == "strided":
            return np.repeat(x, 2, axis=1)[:, ::2]
        if self.form == "unaligned":
            shifted = np.empty(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
            shifted[:] = x
            return shifted
        return x

    def matrices(self) -> Array:
        roots = np.random.default_rng(0).normal(size=(min(self.n, 5), self.p, 2 * self.p))
        return self.repeated(roots @ roots.transpose(0, 2, 1))
