"""Each figure shows the numbers of its result."""

import matplotlib
import mvnsim
import numpy as np
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import datasets

matplotlib.use("agg")
SETOSA = datasets.load_iris(as_frame=True).data[:50]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def test_contours_lie_at_their_mahalanobis_distances():
    normal = mvnsim.Normal([1, 2], [[2, 1], [1, 3]])

    (axes,) = normal.plot().axes

    for line, share in zip(axes.lines, (0.5, 0.9, 0.99), strict=True):
        assert_allclose(normal.mahalanobis2(line.get_xydata()), stats.chi2(2).ppf(share))


def test_a_fit_shows_its_data_and_keeps_names_as_text(tmp_path):
    x = SETOSA.set_axis(["a $x_$", "b", "c", "d"], axis=1)

    figure = mvnsim.fit(x).plot(tmp_path / "fit.png", x, ["a $x_$", "d"])

    assert (figure.axes[0].collections[0].get_offsets() == x.to_numpy()[:, [0, 3]]).all()
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_quantile_plots_show_the_ordered_values():
    chi2, first, *_ = mvnsim.normality(SETOSA, seed=1, replicates=199).plot().axes

    positions = (np.arange(50) + 0.5) / 50
    distances = np.sort(mvnsim.outliers(SETOSA).squared_distances)
    values = np.sort(stats.zscore(SETOSA.iloc[:, 0], ddof=1))
    assert_allclose(chi2.collections[1].get_offsets().T, [stats.chi2(4).ppf(positions), distances])
    assert_allclose(first.collections[1].get_offsets().T, [stats.norm.ppf(positions), values], atol=1e-13)


def test_envelopes_hold_their_share_of_normal_samples():
    samples = np.random.default_rng(1).normal(size=(4000, 30))

    band = mvnsim.normality(samples[0], seed=1).plots["qq"]

    ordered = np.sort(stats.zscore(samples, axis=1, ddof=1))
    assert ((band["lower"] <= ordered) & (ordered <= band["upper"])).mean() == pytest.approx(0.95, abs=0.01)


def test_scree_profiles_and_distances_show_their_results():
    axes, powers, far = mvnsim.pca(SETOSA), mvnsim.box_cox(SETOSA), mvnsim.outliers(SETOSA, 0.05)

    assert_allclose([bar.get_height() for bar in axes.plot().axes[0].patches], axes.explained)
    assert_allclose(powers.plot().axes[2].lines[0].get_ydata(), powers.profile_logliks[2])
    assert list(far.plot().axes[0].collections[1].get_offsets()[:, 0]) == far.rows != []


def test_convergence_shows_error_bars_and_the_noise_floor():
    normal = mvnsim.Normal([0, 0], np.eye(2))
    study = mvnsim.clt_study(normal, parent="exponential", sizes=[2, 10, 100], replicates=2500, seed=1)

    errors, _, laws = study.plot().axes

    low, high = errors.containers[0].lines[2][0].get_segments()[1][:, 1]
    assert high - low == pytest.approx(4 * study.sizes[1].mean_error.se)
    assert laws.lines[-1].get_ydata()[0] == pytest.approx(1.36 / 50)
