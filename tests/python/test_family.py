"""Structured covariances, batches, Student's t and gradients, against SciPy."""

import os
import pickle
import subprocess
import sys

import mvnsim
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

RNG = np.random.default_rng(0)
ROOT = RNG.normal(size=(4, 8))
MEAN, COV = RNG.normal(size=4), ROOT @ ROOT.T / 4
POINTS = RNG.normal(size=(3, 5, 4))


def test_a_factor_or_a_precision_gives_the_same_distribution(device):
    expected = mvnsim.Normal(MEAN, COV)

    for normal in (
        mvnsim.Normal.from_cholesky(MEAN, np.linalg.cholesky(COV), device=device),
        mvnsim.Normal.from_precision(MEAN, np.linalg.inv(COV), device=device),
    ):
        assert_allclose(normal.cov, COV, rtol=1e-13)
        assert_allclose(normal.sample(9, seed=1), expected.sample(9, seed=1), atol=1e-13)
        assert_allclose(normal.logpdf(POINTS), stats.multivariate_normal(MEAN, COV).logpdf(POINTS))


def test_a_given_factor_keeps_what_its_covariance_would_lose():
    normal = pickle.loads(pickle.dumps(mvnsim.Normal.from_cholesky(None, [[1, 0], [1, 1e-12]])))

    assert normal.rank == 2
    assert normal.logpdf([0, 1e-12]) == pytest.approx(-0.5 - np.log(2 * np.pi * 1e-12))
    assert mvnsim.Normal.from_cholesky(None, [[1, 0], [1, 0]]).rank == 1


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-12), ("float32", 1e-4)])
def test_the_gradient_is_that_of_the_quadratic_form(device, dtype, tolerance):
    found = mvnsim.Normal(MEAN, COV, dtype, device).grad_logpdf(POINTS)

    assert found.dtype == dtype
    assert_allclose(found, (MEAN - POINTS) @ np.linalg.inv(COV), atol=tolerance)


@pytest.mark.parametrize(
    ("p", "k", "zeros"),
    [(1, 0, 0), (5, 0, 2), (3, 5, 0), (40, 3, 0), (40, 3, 2), (40, 3, 7), (40, 3, 40), (1100, 2, 1)],
)
def test_low_rank_plus_diagonal_is_its_dense_distribution(device, p, k, zeros):
    rng = np.random.default_rng(p)
    mean, loadings, variances = rng.normal(size=p), rng.normal(size=(p, k)), rng.uniform(0.5, 2, p)
    variances[rng.permutation(p)[:zeros]] = 0
    cov = loadings @ loadings.T + np.diag(variances)
    normal = mvnsim.Normal.from_low_rank(mean, loadings, variances, device=device)

    x = np.asarray(normal.sample(4000 if p < 100 else 30, seed=1))

    dense = stats.multivariate_normal(mean, cov, allow_singular=True)
    assert normal.rank == np.linalg.matrix_rank(cov, hermitian=True)
    assert_allclose(normal.logpdf(x), dense.logpdf(x), rtol=1e-9)
    assert stats.kstest(normal.mahalanobis2(x), stats.chi2(normal.rank).cdf).pvalue > 1e-4
    assert (np.abs(np.cov(x.T) - cov) <= 8 * np.sqrt(np.outer(np.diag(cov), np.diag(cov)) / len(x)) + 1e-20).all()
    assert_allclose(normal.grad_logpdf(x[:9]) @ cov, mean - x[:9], atol=1e-9)
    assert np.isneginf(normal.logpdf(x[0] + 1e-3 * rng.normal(size=p))) == (normal.rank < p)


@pytest.mark.parametrize("p", [7, 97])
def test_a_float32_low_rank_density_is_the_rounded_float64_one(device, p):
    loadings = np.random.default_rng(p).normal(size=(p, 2))
    narrow, wide = (mvnsim.Normal.from_low_rank(1, loadings, 2, dtype, device) for dtype in ("float32", "float64"))
    x = np.asarray(narrow.sample(3000, seed=1))

    dense = stats.multivariate_normal(np.ones(p), loadings @ loadings.T + 2 * np.eye(p))
    assert_allclose(wide.logpdf(x), dense.logpdf(x), rtol=1e-12)
    assert np.array_equal(narrow.logpdf(x), wide.logpdf(x).astype(np.float32))


def test_tiny_noise_costs_a_low_rank_density_no_digits():
    loadings, variances = np.array([[1.0], [1.0]]), np.array([1e-16, 3e-16])

    found = mvnsim.Normal.from_low_rank(None, loadings, variances).logpdf([0.5, 0.5])

    assert found == pytest.approx(stats.norm.logpdf(0.5) + stats.norm.logpdf(0, scale=2e-8), rel=1e-13)


@pytest.mark.parametrize("tiny", [1e-10, 1e-14, 1e-18, 1e-22, 1e-30])
def test_one_tiny_variance_leaves_density_and_gradient_right(tiny):
    loadings, variances, x = np.array([[0.5, 1], [1, 0.3], [0.7, -0.2]]), [1, tiny, 1], np.array([1, 0.3, 2])

    normal = mvnsim.Normal.from_low_rank(None, loadings, variances)

    cov = loadings @ loadings.T + np.diag(variances)
    assert normal.logpdf(x) == pytest.approx(stats.multivariate_normal(None, cov).logpdf(x), abs=1e-8)
    assert_allclose(normal.grad_logpdf(x), -np.linalg.solve(cov, x), atol=1e-8)


@pytest.mark.parametrize(("dtype", "far"), [("float32", 1e25), ("float64", 1e200)])
def test_a_student_density_is_finite_where_its_distance_overflows(device, dtype, far):
    found = mvnsim.StudentT(3, None, COV, dtype, device).logpdf([[far] * 4, [np.inf] * 4])

    expected = stats.multivariate_t(None, COV, 3).logpdf([1e9] * 4) - 7 * np.log(far / 1e9)
    assert_allclose(found, [expected, -np.inf], rtol=1e-6)


def test_a_diagonal_gives_the_draws_of_its_dense_matrix(device):
    normal = mvnsim.Normal.from_diagonal(MEAN, [1, 4, 0, 0.25], device=device)

    assert (np.asarray(normal.sample(99, 1)) == mvnsim.Normal(MEAN, np.diag([1, 4, 0, 0.25])).sample(99, 1)).all()
    assert_allclose(normal.logpdf([[np.inf, 0, MEAN[2], 0], [np.nan, 0, MEAN[2], 0]]), [-np.inf, np.nan])


def test_a_million_dimensions_fit_in_a_gigabyte():
    script = """
import resource, mvnsim, numpy as np
mvnsim.set_num_threads(2)
normal = mvnsim.Normal.from_low_rank(0, np.random.default_rng(0).normal(size=(10**6, 10)), 0.5)
print(*normal.mahalanobis2(normal.sample(8, seed=1)), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}

    *distances, kilobytes = map(float, subprocess.check_output([sys.executable, "-c", script], env=environment).split())

    assert_allclose(distances, 1e6, atol=5 * np.sqrt(2e6))
    assert kilobytes * 1024 < 1e9


@pytest.mark.parametrize("p", [1, 4, 30, 90])
def test_each_member_of_a_batch_is_its_own_normal(device, p):
    rng = np.random.default_rng(p)
    roots, means = rng.normal(size=(6, p, 2 * p)), rng.normal(size=(6, p))
    roots[2, :, max(p - 1, 0) :] = 0
    covs = roots @ roots.transpose(0, 2, 1)
    batch = mvnsim.NormalBatch(means, covs, device=device)

    x = np.asarray(batch.sample(7, seed=1, first=2))

    densities = batch.logpdf(x)
    for b in range(6):
        member = mvnsim.Normal(means[b], covs[b])
        assert_allclose(x[b], member.sample(9 * 6, seed=1)[2 * 6 + b :: 6], atol=1e-11)
        assert_allclose(densities[b], member.logpdf(x[b]), rtol=1e-10)
    assert batch.logpdf(x[:, 0] + 1)[2] == -np.inf


@pytest.mark.parametrize("df", [0.3, 1, 4.5, 1e12])
def test_student_t_is_scipys(device, df):
    student = mvnsim.StudentT(df, MEAN[:3], COV[:3, :3], device=device)

    x = np.asarray(student.sample(5000, seed=1))

    law = (
        stats.multivariate_t(MEAN[:3], COV[:3, :3], df)
        if df < 1e9
        else stats.multivariate_normal(MEAN[:3], COV[:3, :3])
    )
    assert_allclose(student.logpdf(x), law.logpdf(x), rtol=1e-10)
    distances = mvnsim.Normal(MEAN[:3], COV[:3, :3]).mahalanobis2(x)
    assert stats.kstest(distances / 3, stats.f(3, min(df, 1e7)).cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    "make",
    [
        lambda **options: mvnsim.StudentT(4, MEAN, COV, **options),
        lambda **options: mvnsim.Normal.from_low_rank(MEAN, ROOT[:, :1], [1, 0, 0, 2], **options),
        lambda **options: mvnsim.NormalBatch(POINTS[0], COV, **options),
    ],
)
def test_float32_rounds_the_same_draws_and_survives_a_pickle(device, make):
    narrow = pickle.loads(pickle.dumps(make(dtype="float32", device=device)))

    x = np.asarray(narrow.sample(50, seed=1))

    wide = make().sample(50, seed=1)
    assert x.dtype == np.float32
    assert_allclose(x, wide, rtol=2e-7)
    assert_allclose(narrow.logpdf(x), make().logpdf(wide), atol=1e-4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mvnsim.Normal.from_cholesky(None, [[1, 2], [0, 1]]), "lower triangular.* 2 in row 1, column 2"),
        (lambda: mvnsim.Normal.from_precision(None, [[1, 1], [1, 1]]), "precision matrix .* singular"),
        (lambda: mvnsim.Normal.from_diagonal(None, [1, -2]), "variance 2 is -2"),
        (lambda: mvnsim.Normal.from_low_rank(MEAN, ROOT.T, 1), r"\(p, k\)"),
        (lambda: mvnsim.NormalBatch(None, [np.eye(2), [[1, 2], [2, 1]]]), "member 1 .* eigenvalue -1"),
        (lambda: mvnsim.NormalBatch(None, [[[0.8, 0.2], [0.1, 1.4]]]), "member 0 .*symmetric"),
        (lambda: mvnsim.NormalBatch([[0, 0], [0, np.nan]], np.eye(2)), "member 1 .* mean is nan"),
        (lambda: mvnsim.NormalBatch(POINTS[0], COV).logpdf(POINTS), r"needs \(5, ..., 4\)"),
        (lambda: mvnsim.StudentT(0, MEAN, COV), "degrees of freedom"),
    ],
)
def test_bad_parameters_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
