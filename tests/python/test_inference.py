"""Fits and diagnostics, against SciPy, scikit-learn and published values."""

import json
import tracemalloc

import mvnsim
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats
from sklearn import datasets, decomposition

IRIS = datasets.load_iris(as_frame=True).data
SETOSA = IRIS[:50]
WINE = datasets.load_wine().data
JOINT_TESTS = ("mardia_skewness", "mardia_kurtosis", "henze_zirkler")


def test_a_fit_is_scipys(device):
    found = mvnsim.fit(IRIS, device)

    mean, cov = stats.multivariate_normal.fit(IRIS)
    assert (found.n, found.method, found.names) == (150, "direct", list(IRIS.columns))
    assert_allclose(found.mean, mean, rtol=1e-14)
    assert_allclose(found.cov, cov, rtol=1e-13)
    assert_allclose(found.sample_cov, IRIS.cov(), rtol=1e-13)
    assert found.loglik == pytest.approx(stats.multivariate_normal(mean, cov).logpdf(IRIS).sum(), rel=1e-13)
    assert found.generalised_variance == pytest.approx(np.linalg.det(IRIS.cov()), rel=1e-12)
    assert found.distribution().names == tuple(IRIS.columns)


def observed_loglik(x, mean, cov):
    total = 0
    for seen in np.unique(~np.isnan(x), axis=0):
        if seen.any():
            rows = x[(~np.isnan(x) == seen).all(axis=1)][:, seen]
            total += np.sum(stats.multivariate_normal(mean[seen], cov[np.ix_(seen, seen)]).logpdf(rows))
    return total


@pytest.mark.parametrize("copies", [1, 40])
def test_em_maximises_the_likelihood_of_what_was_seen(device, copies):
    x = np.tile(IRIS.to_numpy(), (copies, 1))
    gaps = np.random.default_rng(1).random(x.shape) < 0.3

    found = mvnsim.fit(np.ma.masked_array(x, gaps), device)

    x[gaps] = np.nan
    assert (found.method, found.n) == ("em", (~gaps).any(axis=1).sum())
    assert found.loglik == pytest.approx(observed_loglik(x, found.mean, found.cov), rel=1e-12)
    for step in np.random.default_rng(2).normal(scale=1e-6, size=(4, 5, 4)):
        up, down = (observed_loglik(x, found.mean + s[4], found.cov + s[:4] + s[:4].T) for s in (step, -step))
        assert abs(up - down) < 0.01 * (2 * found.loglik - up - down)


def test_em_refuses_what_the_data_cannot_decide():
    x = IRIS.copy()
    x.iloc[:75, 0] = x.iloc[75:, 1] = np.nan
    with pytest.raises(ValueError, match=r"'sepal length \(cm\)' and column 'sepal width \(cm\)' both have .* none"):
        mvnsim.fit(x)
    x = IRIS.copy()
    x.iloc[4:, 3] = np.nan
    with pytest.raises(ValueError, match=r"'petal width \(cm\)' has a value in only 4"):
        mvnsim.fit(x)
    x = IRIS.assign(total=IRIS.sum(axis=1))
    x.iloc[::3, 0] = np.nan
    with pytest.raises(ValueError, match=r"no maximum: .* is a linear combination"):
        mvnsim.fit(x)


def test_hotelling_is_the_t_test_along_the_worst_direction(device):
    null = np.array([5.0, 3.4, 1.5, 0.25])

    found = mvnsim.hotelling(SETOSA, null, device=device)

    worst = np.linalg.solve(SETOSA.cov(), SETOSA.mean() - null)
    assert found.statistic == pytest.approx(stats.ttest_1samp(SETOSA @ worst, null @ worst).statistic ** 2)
    assert found.p_value == pytest.approx(stats.f(4, 46).sf(found.statistic * 46 / (4 * 49)))
    one, t_test = mvnsim.hotelling(SETOSA.iloc[:, 0], 4.9), stats.ttest_1samp(SETOSA.iloc[:, 0], 4.9)
    assert one.p_value == pytest.approx(t_test.pvalue)
    assert_allclose(one.intervals[0], t_test.confidence_interval())


def test_independence_of_two_columns_is_pearsons_test(device):
    found = mvnsim.independence(SETOSA, [0], [2], device)

    expected = stats.pearsonr(SETOSA.iloc[:, 0], SETOSA.iloc[:, 2])
    assert found.canonical_correlations == pytest.approx([abs(expected.statistic)])
    assert found.p_value == pytest.approx(expected.pvalue)


def test_the_p_value_of_independent_blocks_is_uniform():
    samples = np.random.default_rng(3).normal(size=(2000, 20, 7))

    p_values = [mvnsim.independence(x, [0, 1, 2]).p_value for x in samples]

    assert stats.kstest(p_values, "uniform").pvalue > 1e-4


@pytest.mark.parametrize(
    "x", [WINE, np.asfortranarray(WINE), np.random.default_rng(4).normal(size=(20, 300))], ids=["tall", "F", "wide"]
)
@pytest.mark.parametrize("correlation", [False, True])
def test_components_are_scikit_learns(device, x, correlation):
    found = mvnsim.pca(x, correlation, keep=6, device=device)

    scaled = stats.zscore(x, ddof=1) if correlation else x
    expected = decomposition.PCA(6, svd_solver="full").fit(scaled)
    assert_allclose(found.variances, expected.explained_variance_, rtol=1e-10)
    assert_allclose(found.explained, expected.explained_variance_ratio_, rtol=1e-10)
    assert_allclose(found.components, expected.components_, atol=1e-10)
    assert_allclose(found.scores, expected.transform(scaled), atol=1e-8)


def test_rows_on_a_card_give_scores_on_the_card(card):
    rows = mvnsim.Normal([1, 2, 3], np.eye(3) + 1, device=card).sample(100, seed=1)

    found, expected = mvnsim.pca(rows), mvnsim.pca(rows.numpy())

    assert found.device != "cpu"
    assert_allclose(found.scores.numpy(), expected.scores, atol=1e-12)
    assert_allclose(mvnsim.outliers(rows).squared_distances, mvnsim.outliers(rows.numpy()).squared_distances)


def test_setosa_has_its_published_statistics(device):
    found = mvnsim.normality(SETOSA, seed=1, replicates=99, device=device)

    assert [getattr(found, name).statistic for name in JOINT_TESTS] == pytest.approx(
        [3.079721342, 26.53765616, 0.9488453160], rel=1e-9
    )
    scores = stats.norm.ppf((np.arange(50) + 0.5) / 50)
    assert_allclose([test.statistic for test in found.qq_correlation], np.corrcoef(scores, np.sort(SETOSA.T))[0, 1:])
    assert json.loads(json.dumps(found.to_dict()))["henze_zirkler"]["method"] == "simulated"


def test_qq_correlations_hold_with_many_ties():
    rng = np.random.default_rng(9)
    x = np.where(rng.random((9000, 40)) < 0.99, 2, rng.integers(0, 50, (9000, 40)))

    scores = stats.norm.ppf((np.arange(9000) + 0.5) / 9000)
    assert_allclose(mvnsim.qq_correlation(x), np.corrcoef(scores, np.sort(x.T))[0, 1:], rtol=1e-11)


def rejection_rates(samples, replicates):
    results = [mvnsim.normality(x, seed=i, replicates=replicates) for i, x in enumerate(samples)]
    tests = [[each.qq_correlation[0], *(getattr(each, name) for name in JOINT_TESTS)] for each in results]
    return np.mean([[test.p_value <= 0.05 for test in four] for four in tests], axis=0)


@pytest.mark.parametrize("p", [2, 5, 10])
def test_simulated_tests_have_their_size_at_twenty_rows(p):
    rng = np.random.default_rng(p)
    samples = rng.normal(size=(4000, 20, p)) @ rng.normal(size=(p, p)) + 7

    assert_allclose(rejection_rates(samples, 39), 0.05, atol=4 * np.sqrt(0.05 * 0.95 / 4000))


def test_simulated_tests_reject_skewed_samples():
    assert (rejection_rates(np.random.default_rng(5).exponential(size=(400, 20, 2)), 199) > 0.2).all()


def test_asymptotic_laws_meet_simulated_ones_in_large_samples():
    x = np.random.default_rng(6).normal(size=(1000, 3))

    simulated, asymptotic = mvnsim.normality(x, 1, 1999), mvnsim.normality(x, 1, 0)

    for name in JOINT_TESTS:
        assert (getattr(simulated, name).method, getattr(asymptotic, name).method) == ("simulated", "asymptotic")
        assert getattr(asymptotic, name).p_value == pytest.approx(getattr(simulated, name).p_value, abs=0.05)


def test_a_hundred_thousand_rows_are_tested_in_full():
    x = np.random.default_rng(7).normal(size=(100_000, 2))

    found, heavy = mvnsim.normality(x, seed=1), mvnsim.normality(x[:30_000] * np.abs(x[:30_000]) ** 0.1, seed=1)

    assert (found.henze_zirkler_rows, found.henze_zirkler.method) == (100_000, "asymptotic")
    assert all(1e-3 < test.p_value < 1 for test in [found.henze_zirkler, found.mardia_kurtosis, *found.qq_correlation])
    assert max(heavy.henze_zirkler.p_value, heavy.mardia_kurtosis.p_value, heavy.qq_correlation[0].p_value) < 1e-3


def test_outliers_are_found_by_position_with_gaps_left_out(device):
    x = SETOSA.to_numpy().copy()
    x[3, 1], x[20, 2] = np.nan, 3

    found = mvnsim.outliers(x, device=device)

    whole = np.delete(x, 3, axis=0)
    centred = x - whole.mean(axis=0)
    assert (found.rows, found.n, found.skipped_rows) == ([20], 49, 1)
    assert_allclose(found.squared_distances, (centred @ np.linalg.inv(np.cov(whole.T)) * centred).sum(axis=1))
    assert found.cutoff == pytest.approx(48**2 / 49 * stats.beta(2, 22).isf(0.05 / 49))


def test_marginal_powers_are_scipys(device):
    found = mvnsim.box_cox(WINE[:, :5], device=device)

    for j, column in enumerate(WINE.T[:5]):
        _, power, interval = stats.boxcox(column, alpha=0.05)
        assert found.lambdas[j] == pytest.approx(power, abs=1e-5)
        assert_allclose(found.intervals[j], interval, atol=1e-5)
        assert_allclose(found.transformed[:, j], special.boxcox(column, found.lambdas[j]), rtol=1e-13)
        curve = [stats.boxcox_llf(each, column) - stats.boxcox_llf(power, column) for each in found.profile_lambdas[j]]
        assert_allclose(found.profile_logliks[j], curve, atol=1e-4)
    assert_allclose(found.inverse(found.transformed), WINE[:, :5], rtol=1e-12)


def test_joint_powers_and_their_intervals_follow_the_profile_likelihood(device):
    x = SETOSA.to_numpy()[:, 2:]

    def loglik(*powers):
        cov = np.cov(special.boxcox(x, powers).T)
        return np.log(x).sum(axis=0) @ np.subtract(powers, 1) - 25 * np.log(np.linalg.det(cov))

    found = mvnsim.box_cox(x, joint=True, device=device)

    best = optimize.minimize(lambda powers: -loglik(*powers), [1, 1], method="Nelder-Mead", tol=1e-10)
    assert_allclose(found.lambdas, best.x, atol=1e-6)
    for end in found.intervals[0]:
        profile = optimize.minimize_scalar(lambda other, end=end: -loglik(end, other))
        assert 2 * (profile.fun - best.fun) == pytest.approx(stats.chi2(1).ppf(0.95), abs=1e-6)


@pytest.mark.parametrize(
    ("name", "function", "outside"),
    [("sqrt", np.sqrt, -1), ("log", np.log, 0), ("logit", special.logit, 1), ("fisher", np.arctanh, -1)],
)
def test_fixed_transformations_invert_and_refuse_values_outside_their_domain(name, function, outside):
    x = np.array([[1e-9, 0.3], [0.999999, np.nan]])

    assert_allclose(mvnsim.transform(x, name), function(x), rtol=1e-15)
    assert_allclose(mvnsim.transform(function(x), name, inverse=True), x, rtol=1e-14)
    with pytest.raises(ValueError, match=f"column 'b' has {outside} in data row 2"):
        mvnsim.transform(pd.DataFrame({"a": [0.5, 0.5], "b": [0.5, outside]}), name)


def test_the_logarithm_is_within_one_last_place_over_every_float():
    rng = np.random.default_rng(3)
    any_bits = rng.integers(1, 0x7FF << 52, 10**5).view(float)
    x = np.concatenate([any_bits, rng.uniform(0.3, 3, 10**6), 1 + rng.normal(size=10**4) * 1e-9, [5e-324, 1e-310, 1]])

    found = mvnsim.transform(x, "log")

    assert np.all(abs(found - np.log(x.astype(np.longdouble))) <= np.spacing(abs(found)))


def test_transformed_frames_keep_their_labels_and_may_have_fewer_columns():
    found = mvnsim.box_cox(SETOSA)

    some = found.inverse(found.transformed.iloc[:, [3, 1]])

    pd.testing.assert_frame_equal(some, SETOSA.iloc[:, [1, 3]])
    assert found.to_dict()["transformed"] == found.transformed.to_numpy().tolist()


def test_arrays_are_not_copied_to_be_fitted():
    x = np.random.default_rng(8).normal(size=(200_000, 5)).astype(np.float32)[::2, ::-1]
    tracemalloc.start()

    found = mvnsim.fit(x)

    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.size
    assert_allclose(found.sample_cov, np.cov(x.T, dtype=float), atol=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mvnsim.fit(IRIS[:4]), "too few rows: a fit needs 5 or more for 4 columns, and there are 4"),
        (lambda: mvnsim.normality(IRIS.assign(k=2.5)), "column 'k' is constant at 2.5"),
        (lambda: mvnsim.outliers(IRIS.assign(total=IRIS.sum(axis=1))), "column 'total' is a linear combination"),
        (lambda: mvnsim.box_cox(IRIS.assign(k=np.arange(150))), "column 'k' has 0 in data row 1"),
        (lambda: mvnsim.pca(IRIS, keep=5), "5 components cannot be kept of 4"),
        (lambda: mvnsim.hotelling(IRIS, [1, 2]), "mean to test"),
        (lambda: mvnsim.fit(IRIS.assign(species="setosa")), "column 'species'"),
        (lambda: mvnsim.fit(np.ones((3, 3, 3))), "one observation a row"),
    ],
)
def test_bad_data_are_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
