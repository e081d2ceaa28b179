"""mvnsim's call for each cell, from Python and from C."""

import ctypes
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from grid import SAMPLE_SIZE, Problem

Call = Callable[[], Any]


def in_python(mvnsim: Any, operation: str, q: Problem) -> Call:
    """Each entry makes what a user would keep between calls, and then the call."""
    bind, first = functools.partial, list(range(q.half))

    def normal() -> Any:
        return mvnsim.Normal(q.mean, q.cov, q.dtype)

    def low_rank() -> Any:
        return mvnsim.Normal.from_low_rank(q.mean, q.loadings, 1, q.dtype)

    def of(made: Any, use: Callable[..., Any], *arguments: Any) -> Call:
        return bind(use, made, *arguments)

    makers: dict[str, Callable[[], Call]] = {
        "construct": lambda: lambda: normal().log_det,
        "from_cholesky": lambda: lambda: mvnsim.Normal.from_cholesky(q.mean, q.factor).log_det,
        "from_precision": lambda: lambda: mvnsim.Normal.from_precision(q.mean, q.cov).log_det,
        "condition": lambda: of(normal(), lambda d: d.condition(first, q.mean[: q.half] + 1).log_det),
        "marginal": lambda: of(normal(), lambda d, rest: d.marginal(rest).log_det, list(range(q.half, q.p))),
        "affine": lambda: of(normal(), lambda d: d.affine(q.cov).log_det),
        "kl": lambda: bind(normal().kl, mvnsim.Normal(q.mean + 1, q.cov + 1)),
        "ellipsoid": lambda: of(normal(), lambda d: d.ellipsoid().half_axes),
        "sample": lambda: bind(normal().sample, q.n, 1),
        "logpdf": lambda: bind(normal().logpdf, q.points()),
        "mahalanobis2": lambda: bind(normal().mahalanobis2, q.points()),
        "grad_logpdf": lambda: bind(normal().grad_logpdf, q.points()),
        "condition_rows": lambda: of(normal(), lambda d, x: d.condition(first, x).means, q.points()[:, : q.half]),
        "student_sample": lambda: bind(mvnsim.StudentT(9, q.mean, q.cov, q.dtype).sample, q.n, 1),
        "student_logpdf": lambda: bind(mvnsim.StudentT(9, q.mean, q.cov).logpdf, q.points()),
        "low_rank_sample": lambda: bind(low_rank().sample, q.n, 1),
        "low_rank_logpdf": lambda: bind(low_rank().logpdf, q.points()),
        "expect": lambda: of(normal(), lambda d: d.expect(lambda x: x[:, 0] * x[:, -1], q.n, 1).value),
        "risk": lambda: of(normal(), lambda d: d.risk(lambda x: x[:, 0] * x[:, -1], 0.99, q.n, 1).expected_shortfall),
        "transform": lambda: bind(mvnsim.transform, q.points(), "log"),
        "moments": lambda: of(q.points(), lambda x: mvnsim.moments(x).cov),
        "fit": lambda: of(q.points(), lambda x: mvnsim.fit(x).loglik),
        "pca": lambda: of(q.points(), lambda x: abs(mvnsim.pca(x).scores[0, 0])),
        "outliers": lambda: of(q.points(), lambda x: mvnsim.outliers(x).squared_distances),
        "hotelling": lambda: of(q.points(), lambda x: mvnsim.hotelling(x, q.mean).statistic),
        "independence": lambda: of(q.points(), lambda x: mvnsim.independence(x, first).canonical_correlations[0]),
        "qq_correlation": lambda: bind(mvnsim.qq_correlation, q.points()),
        "box_cox": lambda: of(np.exp(q.points() / 4), lambda x: 1 + mvnsim.box_cox(x).lambdas),
        "wishart_sample": lambda: bind(mvnsim.Wishart(q.df, q.cov, q.dtype).sample, q.n, 1),
        "inverse_wishart_sample": lambda: bind(mvnsim.InverseWishart(q.df, q.cov).sample, q.n, 1),
        "wishart_logpdf": lambda: bind(mvnsim.Wishart(q.df, q.cov).logpdf, q.matrices()),
        "batch_sample": lambda: of(q.matrices(), lambda c: mvnsim.NormalBatch(c[:, 0], c).sample(1, 1)[:, 0]),
        "batch_logpdf": lambda: of(q.matrices(), lambda c: mvnsim.NormalBatch(c[:, 0], c).logpdf(c[:, -1])),
        "sample_statistics": lambda: of(
            normal(), lambda d: d.sample_statistics(SAMPLE_SIZE, q.n, 1, 0, "uniform").covariances
        ),
        "clt_study": lambda: of(
            normal(),
            lambda d: (
                mvnsim.clt_study(d, "uniform", sizes=SAMPLE_SIZE, replicates=q.n, seed=1).sizes[0].mean_error.value
            ),
        ),
        "truncated": lambda: bind(mvnsim.Normal(0, 1).truncated(3).sample, q.n, 1),
        "probability": lambda: of(normal(), lambda d: d.probability(None, q.mean + 2, 1e-5, 1, None).value),
    }
    return makers[operation]()


def in_c(build: Path, operation: str, q: Problem) -> Call:
    """Into memory that the caller keeps."""
    c, size, zero = ctypes.CDLL(str(build / "libmvnsim.so")), ctypes.c_int64, ctypes.c_uint64(0)
    normal, wishart = ctypes.c_void_p(), ctypes.c_void_p()

    def call(result: Any, name: str, *arguments: Any) -> Call:
        function = getattr(c, f"mvnsim_{name}")
        passed = [a.ctypes.data_as(ctypes.c_void_p) if isinstance(a, np.ndarray) else a for a in arguments]
        return lambda: None if function(*passed) else result

    create = call(normal, "normal_create", size(q.p), q.mean, q.cov, 0, None, ctypes.byref(normal))
    if operation == "construct":
        log_det = np.linalg.slogdet(q.cov)[1]
        return lambda: create() and (c.mvnsim_normal_destroy(normal), log_det)[1]
    create()
    c.mvnsim_wishart_create(ctypes.c_double(q.df), normal, 0, ctypes.byref(wishart))
    kind, handle = ("wishart", wishart) if operation.startswith("wishart") else ("normal", normal)
    x, values, cov = q.matrices() if kind == "wishart" else q.points(), np.empty(max(q.n, q.p)), q.cov.copy()
    if operation == "moments":
        return call(cov, "moments", size(q.n), size(q.p), x, values, cov)
    if operation.endswith("sample"):
        return call(x, f"{kind}_sample", handle, size(q.n), zero, zero, x, None)
    return call(values[: q.n], f"{kind}_logpdf", handle, size(q.n), x, values, None)
