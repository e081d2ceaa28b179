"""Probabilities, truncated draws, expectations and risks, against exact values and SciPy."""

import pickle

import mvnsim
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

INF = np.inf


def equi(p, rho=0.5, **options):
    return mvnsim.Normal(None, np.full((p, p), rho) + (1 - rho) * np.eye(p), **options)


def one_factor_log_probability(loadings, lower, upper):
    """With correlations loadings[i]·loadings[j], the variables are independent given one normal."""
    z, rest = np.linspace(-80, 80, 320_001)[:, None], np.sqrt(1 - loadings**2)
    a, b = (lower - loadings * z) / rest, (upper - loadings * z) / rest
    a, b = np.where(a > 0, -b, a), np.where(a > 0, -a, b)
    with np.errstate(divide="ignore"):
        masses = special.log_ndtr(b) + np.log(-np.expm1(special.log_ndtr(a) - special.log_ndtr(b)))
    return special.logsumexp(masses.sum(axis=1) + stats.norm.logpdf(z[:, 0])) + np.log(160 / 320_000)


def one_factor(loadings, **options):
    return mvnsim.Normal(None, np.outer(loadings, loadings) + np.diag(1 - loadings**2), **options)


def wishart_normal(p):
    return mvnsim.Normal(None, stats.wishart(p, np.eye(p)).rvs(random_state=0))


def assert_covers(values, errors, truth, law):
    """The 80% and 95% intervals, each to four standard errors of its count."""
    for level in (0.8, 0.95):
        covered = np.mean(np.abs(np.subtract(values, truth)) <= law.ppf(0.5 + level / 2) * np.asarray(errors))
        assert covered == pytest.approx(level, abs=4 * np.sqrt(level * (1 - level) / len(values)))


@pytest.mark.parametrize("rho", [-1 + 1e-12, -0.999, -0.6, 0, 0.3, 0.93, 1 - 1e-7])
def test_two_variables_are_exact(rho):
    h, k = np.random.default_rng(1).normal(scale=2, size=(2, 300))
    normal = mvnsim.Normal.from_cholesky(None, [[1, 0], [rho, root := np.sqrt((1 - rho) * (1 + rho))]])

    found = normal.probability(upper=np.c_[h, k])

    owen = special.owens_t(h, (k - rho * h) / (h * root)) + special.owens_t(k, (h - rho * k) / (k * root))
    assert_allclose(found.value, (special.ndtr(h) + special.ndtr(k) - (h * k < 0)) / 2 - owen, rtol=0, atol=1e-14)
    assert normal.probability(lower=0).value == pytest.approx(0.25 + np.arcsin(rho) / (2 * np.pi), abs=1e-14)
    assert not found.se.any()


@pytest.mark.parametrize("p", [2, 3, 12])
@pytest.mark.parametrize("kind", ["central", "far", "narrow", "one-sided"])
def test_boxes_of_every_kind_agree_with_a_one_factor_integral(device, p, kind):
    rng = np.random.default_rng(p)
    loadings, lower = rng.uniform(-0.95, 0.95, p), rng.normal(size=p) * (12 if kind == "far" else 1)
    upper = lower + (1e-6 if kind == "narrow" else rng.uniform(0.5, 4, p))
    if kind == "one-sided":
        lower[::2], upper[1::2] = -INF, INF

    found = one_factor(loadings, device=device).probability(lower, upper, 1e-4, seed=1)

    assert found.converged
    assert found.relative_se <= 1e-3 / 3
    expected = one_factor_log_probability(loadings, lower, upper)
    assert found.log_value == pytest.approx(expected, abs=5 * found.relative_se + (1e-8 if kind == "narrow" else 1e-10))


@pytest.mark.parametrize(("p", "lower"), [(3, 0), (20, 0), (10, 5)])
def test_the_errors_of_probabilities_cover_the_truth(p, lower):
    found = [equi(p).probability(lower, None, None, seed, None) for seed in range(500)]

    truth = np.exp(one_factor_log_probability(np.full(p, np.sqrt(0.5)), lower, INF))
    assert_covers([each.value for each in found], [each.se for each in found], truth, stats.t(15))


def test_a_tolerance_is_kept_or_reported():
    errors = [equi(5).probability(0, tolerance=1e-5, seed=seed).value - 1 / 6 for seed in range(300)]

    assert np.mean(np.abs(errors) > 1e-5) < 0.03
    with pytest.warns(UserWarning, match="tolerance was not reached"):
        short = equi(5).probability(0, tolerance=1e-12, max_points=10_000)
    assert (short.converged, short.n) == (False, 8192)


@pytest.mark.parametrize(
    ("rho", "p", "upper"), [(0.99, 10, 4), (0.999, 10, 3), (0.9, 3, 4), (0.7, 5, 4), (0.9999, 3, 0)]
)
def test_a_thin_region_is_not_passed_by(rho, p, upper):
    values = [equi(p, rho).probability(upper=upper, seed=seed).value for seed in range(40)]

    truth = np.exp(one_factor_log_probability(np.full(p, np.sqrt(rho)), -INF, upper))
    assert (np.abs(np.subtract(values, truth)) > 1e-5).sum() <= 2


def test_many_boxes_get_what_each_gets_alone(device):
    normal = equi(4, device=device, names="abcd")
    upper = np.array([[[0, 1, 2, 3], [INF, 0, 0, INF]], [[-INF, 0, 0, 0], [-3, -3, INF, -3]]])

    found = normal.probability(upper=upper, tolerance=1e-4, seed=3)

    alone = [normal.probability(upper=box, tolerance=1e-4, seed=3).value for box in upper.reshape(4, 4)]
    assert found.value.ravel().tolist() == alone
    assert alone[1:3] == pytest.approx([1 / 3, 0], abs=1e-15)
    assert normal.probability(upper={"b": 0, "c": [0, INF]}).value == pytest.approx([1 / 3, 1 / 2])


def test_singular_covariances_have_probabilities(device):
    pair = mvnsim.Normal(None, np.eye(2), device=device)
    triangle = pair.affine([[1, 0], [0, 1], [1, 1], [0, 0]])

    found = triangle.probability([0, 0, -INF, -1], [INF, INF, 1, 0], seed=1)

    expected = integrate.quad(lambda x: stats.norm.pdf(x) * (special.ndtr(1 - x) - 0.5), 0, 1)[0]
    assert found.value == pytest.approx(expected, abs=5 * found.se)
    assert triangle.probability(lower=[0, 0, 0, 1e-9]).value == 0
    assert pair.affine([[1, 0], [-2, 0]]).probability([0, -2]).value == pytest.approx(special.ndtr(1) - 0.5, abs=1e-15)


@pytest.mark.parametrize(("a", "b"), [(-1, 2), (5.25, 1e6), (-INF, -40), (1000, 1001), (0.3, 0.3 + 1e-7), (-INF, INF)])
def test_one_truncated_variable_has_its_law(a, b):
    x = mvnsim.Normal(0, 1).truncated(a, b).sample(100_000, seed=1)[:, 0]

    assert stats.kstest(x, stats.truncnorm(a, b).cdf).pvalue > 1e-4


@pytest.mark.parametrize("singular", [False, True])
def test_truncated_draws_are_like_those_that_fall_in_the_box(device, singular):
    root = np.random.default_rng(2).normal(size=(5, 3 if singular else 7))
    normal = mvnsim.Normal(np.arange(5), root @ root.T, device=device)
    lower, upper = np.array([0.5, -INF, 0, -INF, -INF]), np.array([INF, 1, 4, 6, INF])

    x = np.asarray(normal.truncated(lower, upper).sample(20_000, seed=1))

    pool = normal.to("cpu").sample(1_000_000, seed=2)
    pool = pool[((pool >= lower) & (pool <= upper)).all(axis=1)]
    assert ((x >= lower) & (x <= upper)).all()
    assert np.isfinite(normal.logpdf(x)).all()
    for direction in [*np.eye(5), [1, -1, 1, -1, 1]]:
        assert stats.ks_2samp(x @ direction, pool @ direction).pvalue > 1e-4


def test_draws_from_a_far_orthant_have_its_conditional_probabilities():
    loadings = np.full(20, np.sqrt(0.5))
    further = np.r_[np.full(19, 8), 9.5]

    x = one_factor(loadings).truncated(8).sample(200_000, seed=1)

    share = np.exp(one_factor_log_probability(loadings, further, INF) - one_factor_log_probability(loadings, 8, INF))
    for column in (0, 19):
        assert stats.binomtest(int((x[:, column] > 9.5).sum()), len(x), share).pvalue > 1e-4


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: equi(3).probability([0, 2, 0], 1), "variable 2 .* lower bound 2 above its upper bound 1"),
        (lambda: equi(3).probability([[0, 0, 0], [0, 0, np.nan]]), "in box 2, lower bound 3 is nan"),
        (lambda: equi(3).probability([0, 0]), r"must end in \(3,\)"),
        (lambda: equi(3).truncated([0, 1, 0], 1), "variable 2 .* no probability between 1 and 1"),
        (lambda: equi(2, 1.0).truncated([1, -INF], [INF, 0]), "misses the support"),
        (lambda: wishart_normal(250).truncated(0), "hopeless"),
        (lambda: equi(2).expect(lambda x: x), r"must map the shape .* but gave \(\d+, 2\)"),
        (lambda: equi(2).expect(lambda x: np.where(x[:, 0] > 3, np.nan, 0)), "gave nan"),
        (lambda: equi(2).expect(np.sum, method="halton"), "plain, antithetic or sobol"),
        (lambda: equi(2).risk([1, 1], 0.999, 5000), "needs 10000 scenarios"),
        (lambda: equi(2).risk([1, 1], 99), "level must lie between 0 and 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def smooth(x):
    return np.cos(np.asarray(x) @ [0.5, 0.25, -0.25] + 1)


SMOOTH_MEAN = np.cos(1) * np.exp(-0.3125 / 2)


@pytest.mark.parametrize(("method", "law"), [("plain", stats.norm), ("antithetic", stats.norm), ("sobol", stats.t(15))])
def test_the_errors_of_expectations_cover_the_truth(method, law):
    found = [equi(3).expect(smooth, 4096, seed, method) for seed in range(600)]

    assert_covers([each.value for each in found], [each.se for each in found], SMOOTH_MEAN, law)


def test_sobol_sampling_converges_faster():
    def rate(method):
        errors = [
            [equi(3).expect(smooth, n, seed, method).value - SMOOTH_MEAN for seed in range(24)] for n in (2**12, 2**19)
        ]
        small, large = np.sqrt(np.mean(np.square(errors), axis=1))
        return np.log(small / large) / np.log(2**7)

    assert rate("plain") == pytest.approx(0.5, abs=0.15)
    assert rate("sobol") > 0.8


def test_sobol_points_are_as_even_as_scipys():
    seen = []
    mvnsim.Normal(None, np.eye(40)).expect(lambda x: seen.append(x) or x[:, 0], 2**13, 1, "sobol")

    def rank_of_cells(u):
        cells = (16 * u).astype(int)
        return sorted(len(set(16 * cells[:, i] + cells[:, j])) for i in range(40) for j in range(i))

    ours = special.ndtr(seen[0][:256])
    assert (np.arange(256) == np.sort((256 * ours).astype(int), axis=0).T).all()
    assert rank_of_cells(ours) == rank_of_cells(stats.qmc.Sobol(40, scramble=False).random(256))


@pytest.mark.parametrize("method", ["plain", "antithetic", "sobol"])
def test_an_expectation_meets_its_tolerance_on_any_device(device, method):
    found = equi(3, device=device).expect(smooth, seed=1, method=method, tolerance=0.01)

    assert found.converged
    assert 3 * found.se <= 0.01
    assert found.value == pytest.approx(equi(3).expect(smooth, found.n, 1, method).value, abs=1e-13)
    with pytest.warns(UserWarning, match="not reached"):
        assert not equi(3).expect(smooth, 5000, 1, method, tolerance=1e-9).converged


def test_a_plain_expectation_averages_the_seeds_own_draws():
    normal = mvnsim.StudentT(5, None, equi(3).cov)

    found = normal.expect(smooth, 700_001, seed=4)

    values = smooth(normal.sample(700_001, seed=4))
    assert (found.value, found.se) == pytest.approx((values.mean(), stats.sem(values)), rel=1e-12)
    with pytest.raises(ZeroDivisionError):
        normal.expect(lambda x: 1 / 0)


@pytest.mark.parametrize("level", [0.01, 0.5, 0.95, 0.9999])
@pytest.mark.parametrize(
    "loss", [lambda x: np.exp(x[:, 0]), lambda x: np.maximum(x[:, 1], 0), lambda x: x[:, 0].round()]
)
def test_streamed_risks_are_those_of_the_sorted_losses(level, loss):
    found = equi(2).risk(loss, level, 1_000_000, seed=5)

    losses, rank = np.sort(loss(equi(2).sample(1_000_000, seed=5))), round(level * 1_000_000)
    assert found.value_at_risk.value == losses[rank - 1]
    assert found.expected_shortfall.value == pytest.approx(losses[rank:].mean(), rel=1e-10)


@pytest.mark.parametrize("df", [None, 8])
def test_the_errors_of_risks_cover_the_truth(df):
    mean, cov, weights = np.array([0.1, 0.3]), np.array([[2, 0.5], [0.5, 1]]), np.array([0.7, -0.2])
    model = mvnsim.Normal(mean, cov) if df is None else mvnsim.StudentT(df, mean, cov)

    found = [model.risk(weights, 0.99, 50_000, seed) for seed in range(600)]

    law = (stats.norm if df is None else lambda *at: stats.t(df, *at))(
        -weights @ mean, np.sqrt(weights @ cov @ weights)
    )
    truths = {"value_at_risk": law.ppf(0.99), "expected_shortfall": law.expect(lb=law.ppf(0.99), conditional=True)}
    for name, truth in truths.items():
        estimates = [getattr(each, name) for each in found]
        assert_covers([each.value for each in estimates], [each.se for each in estimates], truth, stats.norm)


def test_heavy_tails_get_no_misleading_shortfall():
    assert mvnsim.StudentT(2, 0, 1).risk([1], n=10_000).expected_shortfall.se is None
    assert mvnsim.StudentT(1, 0, 1).risk([1], n=10_000).expected_shortfall.value == INF


def test_a_truncated_distribution_pickles():
    box = equi(3, dtype="float32").truncated(0.1, 2)

    assert (pickle.loads(pickle.dumps(box)).sample(5, seed=1) == box.sample(5, seed=1)).all()
