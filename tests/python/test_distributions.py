"""Each call against SciPy or an exact value, on each device."""

import json

import mvnsim
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

MEAN = np.array([1.0, -2, 3])
COV = np.array([[2, 0.3, -0.8], [0.3, 1, 0.1], [-0.8, 0.1, 4]])


@pytest.mark.parametrize(
    ("dtype", "first_row"),
    [
        ("float64", [0.651065228867429, 0.38868023906984345, 0.6532465416483484, -0.17714641614230045]),
        (np.float32, [0.0002915264, -0.30484702, 1.7887574, 1.0678725]),
    ],
)
def test_draws_are_the_stream(device, dtype, first_row):
    draws = mvnsim.Normal(None, np.eye(4), dtype, device).sample(1, seed=7)

    assert (draws.shape, draws.dtype) == ((1, 4), dtype)
    assert_allclose(np.asarray(draws)[0], first_row, rtol=0, atol=8 * np.finfo(dtype).eps)


def test_a_normal_agrees_with_scipy(device):
    normal = mvnsim.Normal(MEAN, COV, device=device)
    z = np.asarray(mvnsim.Normal(None, np.eye(3)).sample((4, 25), seed=1, first=9))

    draws = normal.sample((4, 25), seed=1, first=9)

    x = np.asarray(draws)
    assert_allclose(x, MEAN + z @ np.linalg.cholesky(COV).T, atol=1e-14)
    assert_allclose(normal.logpdf(draws), stats.multivariate_normal(MEAN, COV).logpdf(x), rtol=1e-13)
    assert_allclose(normal.mahalanobis2(x), (z * z).sum(-1), rtol=1e-12)
    assert_allclose(normal.factor, np.linalg.cholesky(COV), rtol=1e-14)
    assert_array_equal(normal.mean, MEAN)
    assert_array_equal(normal.cov, COV)
    assert (normal.dim, normal.rank, normal.log_det) == (3, 3, pytest.approx(np.linalg.slogdet(COV)[1]))
    assert not normal.cov.flags.writeable


def test_no_axis_is_dropped_or_added(device):
    normal, scalar = mvnsim.Normal(MEAN, COV, device=device), mvnsim.Normal(1, 4, device=device)

    assert [normal.sample(n).shape for n in (0, 1, 1e2, (2, 0), ())] == [(0, 3), (1, 3), (100, 3), (2, 0, 3), (3,)]
    assert scalar.sample(5).shape == (5, 1)
    assert [normal.logpdf(np.zeros(s)).shape for s in ((3,), (1, 3), (0, 3), (2, 1, 3))] == [(), (1,), (0,), (2, 1)]
    assert isinstance(normal.logpdf(MEAN), float)
    assert_allclose(scalar.logpdf([0, 1, 2]), stats.norm(1, 2).logpdf([0, 1, 2]))
    assert scalar.logpdf(3) == pytest.approx(stats.norm(1, 2).logpdf(3))


def test_a_singular_density_lives_on_its_support(device):
    line = mvnsim.Normal([0, 0], [[1, 1], [1, 1]], device=device)
    plane = mvnsim.Normal(None, COV[:, :2] @ COV[:2], device=device)

    assert line.rank == 1
    assert_allclose(line.logpdf([[1, 1], [1, -1], [np.nan, 0]]), [-1.7655121234846454, -np.inf, np.nan])
    assert np.isfinite(plane.logpdf(np.asarray(plane.sample(100), np.float32))).all()
    assert mvnsim.Normal(None, (COV[:, :2] @ COV[:2]).astype(np.float32), device=device).rank == 2


def test_seeds_generators_and_chunks_walk_one_sequence(device):
    normal = mvnsim.Normal(MEAN, COV, device=device)
    whole = np.asarray(normal.sample(30, seed=2**64 - 1))
    generator = mvnsim.Generator(2**64 - 1)

    chunks = normal.chunks(20, generator, rows=8)
    rest = normal.sample((2, 5), generator)

    assert_array_equal(np.concatenate([np.asarray(chunk) for chunk in chunks]), whole[:20])
    assert_array_equal(np.asarray(rest).reshape(10, 3), whole[20:])
    assert generator.position == 30
    assert not np.array_equal(normal.sample(1), normal.sample(1))
    assert next(normal.chunks(10**18, seed=1, rows=2)).shape == (2, 3)


@pytest.mark.parametrize(
    ("ours", "theirs"), [(mvnsim.Wishart, stats.wishart), (mvnsim.InverseWishart, stats.invwishart)]
)
def test_wishart_distributions_agree_with_scipy(device, ours, theirs):
    law, expected = ours(9.5, COV, device=device), theirs(9.5, COV)

    draws = law.sample((2, 1000), seed=3)

    x, factors = np.asarray(draws), np.asarray(law.sample_factors(2000, seed=3))
    assert x.shape == (2, 1000, 3, 3)
    assert stats.ks_2samp(x[..., 0, 2].ravel(), expected.rvs(2000, 1)[:, 0, 2]).pvalue > 1e-3
    assert_allclose(np.asarray(law.logpdf(draws))[1], expected.logpdf(x[1].T), rtol=1e-10, atol=1e-11)
    assert law.logpdf(np.asfortranarray(x[0, 0])) == pytest.approx(expected.logpdf(x[0, 0]))
    assert_allclose(factors, np.linalg.cholesky(x.reshape(-1, 3, 3)), atol=1e-12)
    assert_allclose([law.mean, law.variance, law.mode], [expected.mean(), expected.var(), expected.mode()])
    assert (law.df, law.dim, law.rank) == (9.5, 3, 3)


def test_moments_agree_with_numpy(device):
    draws = mvnsim.Normal(MEAN, COV, "float32", device).sample(1000, seed=4)
    x = np.asarray(draws, np.float64)

    found = mvnsim.moments(draws)

    assert found.n == 1000
    assert_allclose(found.mean, x.mean(0), rtol=1e-13)
    assert_allclose(found.cov, np.cov(x.T), rtol=1e-12)
    assert mvnsim.moments([1, 2, 6]).to_dict() == {"n": 3, "mean": [3], "cov": [[7]]}


def test_sample_statistics_follow_their_exact_laws(device):
    found = mvnsim.Normal(MEAN, COV, device=device).sample_statistics(n=6, replicates=3000, seed=5)

    means, covariances = np.asarray(found.means), np.asarray(found.covariances)
    assert (means.shape, covariances.shape, found.seed) == ((3000, 3), (3000, 3, 3), 5)
    assert stats.kstest(means[:, 2], stats.norm(3, np.sqrt(4 / 6)).cdf).pvalue > 1e-3
    assert stats.kstest(covariances[:, 2, 2] * 5 / 4, stats.chi2(5).cdf).pvalue > 1e-3
    assert stats.kstest(covariances[:, 2, 2] * 6 / 4, stats.chi2(5).cdf).pvalue < 1e-3


def test_a_study_has_the_exact_coverage_and_power(device):
    exponential = mvnsim.clt_study(
        mvnsim.Normal(0, 1, device=device), parent="exponential", sizes=[5], replicates=3e4, seed=6
    )
    normal = mvnsim.clt_study(
        mvnsim.Normal(MEAN, COV, device=device), sizes=[50], replicates=3000, seed=6, shifts=[0.5, [0, 0, 1]]
    )

    coverage, (by_length, by_vector) = exponential.sizes[0].coverage, normal.sizes[0].shifts
    assert coverage.value == pytest.approx(0.9562033726, abs=4 * coverage.se)
    assert by_length.exact_power == pytest.approx(0.8227775257)
    assert by_length.power.value == pytest.approx(0.8227775257, abs=4 * by_length.power.se)
    assert by_vector.distance == pytest.approx(np.linalg.inv(COV)[2, 2] ** 0.5)
    assert "hotelling_size" in repr(normal)


def test_a_study_is_the_commands_own(cpu, tmp_path):
    table = np.random.default_rng(1).random((20, 2))
    np.save(tmp_path / "table.npy", table)
    expected = cpu.json("clt --parent data:table.npy --sizes 2,5,50 --replicates 500 --seed 7")

    found = mvnsim.clt_study(parent=table, sizes=np.array([2, 5, 50]), replicates=500, seed=7).to_dict()

    del expected["seconds"]
    assert json.loads(json.dumps(found)) == expected | {"parent": "data"}


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda _: mvnsim.Normal([0, 0], [[1, 2], [2, 1]]), ValueError, "eigenvalue -1"),
        (lambda _: mvnsim.Normal([0, 0], COV), ValueError, "the mean has 2 entries"),
        (lambda _: mvnsim.Normal(MEAN, [1, 2, 3]), ValueError, "square matrix"),
        (lambda _: mvnsim.Normal(MEAN, COV * 1j), TypeError, "real numbers"),
        (lambda _: mvnsim.Normal(["1", "2", "3"], COV), TypeError, "real numbers"),
        (lambda _: mvnsim.Normal(MEAN, [[1, 0], [1]]), TypeError, "cov is not an array"),
        (lambda _: mvnsim.Normal(MEAN, COV, "int32"), ValueError, "float64 or float32"),
        (lambda _: mvnsim.Normal(MEAN, COV, device="tpu"), ValueError, "not a device"),
        (lambda _: mvnsim.Normal(MEAN, COV, device="cuda:99"), mvnsim.DeviceUnavailable, "."),
        (lambda _: mvnsim.Wishart(1.5, COV), ValueError, "df is above 2"),
        (lambda _: mvnsim.InverseWishart(3, COV).mean, ValueError, "has a mean only if"),
        (lambda d: d.sample(-1), ValueError, "n must be from 0"),
        (lambda d: d.sample(2.5), TypeError, "whole number"),
        (lambda d: d.sample(), TypeError, "number of draws"),
        (lambda d: d.sample(10**15), MemoryError, "allocate"),
        (lambda d: d.sample(1, seed=-1), ValueError, "seed"),
        (lambda d: d.sample(1, seed=np.random.default_rng()), TypeError, "mvnsim.Generator"),
        (lambda d: d.sample(2, first=2**64 - 1), ValueError, "last row"),
        (lambda d: d.sample(1, mvnsim.Generator(1), first=3), ValueError, "own position"),
        (lambda d: d.logpdf(np.zeros((3, 2))), ValueError, r"shape \(3, 2\), but must end in \(3,\)"),
        (lambda d: d.sample_statistics(5, 5, parent="t:2"), ValueError, "no finite variance"),
        (
            lambda d: mvnsim.clt_study(d, [[1, 2], [3, 5]], sizes=[5], replicates=5),
            ValueError,
            "leave the distribution",
        ),
        (lambda _: mvnsim.set_num_threads(5000), ValueError, "threads"),
    ],
)
def test_bad_input_names_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call(mvnsim.Normal(MEAN, COV))
