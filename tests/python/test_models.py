"""The algebra of a normal distribution, against NumPy and SciPy."""

import json

import mvnsim
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats

NAMES = list("abcde")


def parameters(p, seed=0):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(p, 2 * p))
    return rng.normal(size=p), root @ root.T / p


MEAN, COV = parameters(5)


@pytest.fixture
def named(device):
    return mvnsim.Normal(MEAN, COV, names=NAMES, device=device)


def test_marginals_take_positions_names_slices_and_masks(named):
    for choice in ([3, 1], ["d", "b"], slice(3, 0, -2)):
        part = named.marginal(choice)

        assert part.names == ("d", "b")
        assert part.device == named.device
        assert (part.mean == MEAN[[3, 1]]).all()
        assert (part.cov == COV[np.ix_([3, 1], [3, 1])]).all()
    assert named.marginal(MEAN > 0).dim == (MEAN > 0).sum()


@pytest.mark.parametrize("rows", [1, 3, 8])
def test_an_affine_map_moves_the_mean_and_the_covariance(named, rows):
    matrix = np.random.default_rng(1).normal(size=(rows, 5))

    image = named.affine(matrix, np.arange(rows))

    assert image.rank == min(rows, 5)
    assert_allclose(image.mean, matrix @ MEAN + np.arange(rows), atol=1e-14)
    assert_allclose(image.cov, matrix @ COV @ matrix.T, atol=1e-13)


def test_the_joint_density_is_the_marginal_times_the_conditional(named):
    x = np.array([0.3, -1, 2, 0.5, 1.5])

    rest = named.condition({"d": x[3], "a": x[0]})

    given = stats.multivariate_normal(MEAN[[3, 0]], COV[np.ix_([3, 0], [3, 0])]).logpdf(x[[3, 0]])
    assert rest.names == ("b", "c", "e")
    assert given + rest.logpdf(x[[1, 2, 4]]) == pytest.approx(stats.multivariate_normal(MEAN, COV).logpdf(x), abs=1e-13)


def test_many_rows_are_conditioned_at_once_and_matched_by_name(named):
    values = pd.DataFrame(np.random.default_rng(2).normal(size=(100, 2)), columns=["b", "a"])
    values.iloc[7, 0] = np.nan

    found = named.condition(["a", "b"], values)

    slopes = linalg.solve(COV[:2, :2], COV[:2, 2:]).T
    assert_allclose(found.coefficients, slopes, atol=1e-14)
    assert_allclose(found.intercepts, MEAN[2:] - slopes @ MEAN[:2], atol=1e-14)
    assert_allclose(found.cov, COV[2:, 2:] - slopes @ COV[:2, 2:], atol=1e-14)
    assert_allclose(found.means, MEAN[2:] + (values[["a", "b"]].to_numpy() - MEAN[:2]) @ slopes.T, atol=1e-14)


def test_a_singular_block_is_conditioned_on_by_its_pseudo_inverse(named):
    wider = named.affine(np.vstack([[1, -2, 0, 0, 0], np.eye(5)]))
    values = np.array([1 - 2 * 0.25, 1, 0.25])

    rest = wider.condition([0, 1, 2], values)

    slopes = wider.cov[3:, :3] @ linalg.pinvh(wider.cov[:3, :3], rtol=1e-10)
    assert_allclose(rest.mean, wider.mean[3:] + slopes @ (values - wider.mean[:3]), atol=1e-13)
    assert_allclose(rest.cov, named.condition([0, 1], values[1:]).cov, atol=1e-13)
    with pytest.raises(ValueError, match=r"in data row 2 .*= 0\.75 .*cannot occur together"):
        wider.condition([0, 1, 2], [values, [0.75, 1, 0.25]])


def test_entropy_and_divergence_have_their_closed_forms(named):
    mean, cov = parameters(5, seed=3)
    backwards = mvnsim.Normal(mean[::-1], cov[::-1, ::-1], names=NAMES[::-1])

    ratio = linalg.solve(cov, COV)
    expected = (ratio.trace() - 5 + (mean - MEAN) @ linalg.solve(cov, mean - MEAN) - np.log(linalg.det(ratio))) / 2
    assert named.entropy() == pytest.approx(stats.multivariate_normal(MEAN, COV).entropy(), rel=1e-14)
    assert named.kl(backwards) == pytest.approx(expected, rel=1e-13)
    assert named.kl(named) == pytest.approx(0, abs=1e-14)


def test_divergence_is_finite_only_on_a_shared_support():
    line = mvnsim.Normal([0, 0], [[1, 1], [1, 1]])

    assert line.kl(mvnsim.Normal([1, 1], [[4, 4], [4, 4]])) == pytest.approx((1 / 4 - 1 + 1 / 4 + np.log(4)) / 2)
    assert line.kl(mvnsim.Normal([1, 0], [[1, 1], [1, 1]])) == np.inf
    assert line.kl(mvnsim.Normal([0, 0], [[1, -1], [-1, 1]])) == np.inf
    assert mvnsim.Normal([0, 0], np.eye(2)).kl(line) == np.inf


def test_an_ellipsoid_holds_its_share_of_the_draws(named):
    found = named.ellipsoid(0.9)

    along = (named.to("cpu").sample(200_000, seed=1) - found.centre) @ found.directions.T / found.half_axes
    assert ((along**2).sum(axis=1) <= 1).mean() == pytest.approx(0.9, abs=4.5 * np.sqrt(0.09 / 200_000))
    assert found.volume == pytest.approx(8 * np.pi**2 / 15 * found.half_axes.prod(), rel=1e-13)


def test_canonical_correlations_are_the_cosines_between_the_blocks(named):
    found = named.independence(["a", "b"])

    root = linalg.cholesky(COV)
    assert found.second == ["c", "d", "e"]
    assert not found.independent
    assert_allclose(found.canonical_correlations, np.cos(linalg.subspace_angles(root[:, :2], root[:, 2:]))[::-1])


@pytest.mark.parametrize(("p", "floor"), [(4, 0), (30, 0), (30, 0.01), (90, 0)])
def test_a_repair_meets_the_conditions_of_the_nearest_matrix(device, p, floor):
    rng = np.random.default_rng(p)
    given = np.triu(rng.uniform(-1, 1, (p, p)), 1)
    given += given.T + np.eye(p)
    scales = np.outer(sd := rng.uniform(0.1, 50, p), sd)

    found = mvnsim.repair(given * scales, floor, device)

    # The move is a diagonal plus a positive semidefinite matrix that is orthogonal to the result.
    nearest = found.cov / scales
    slack, move = nearest - floor * np.eye(p), nearest - given
    multiplier = move - np.diag(np.diag(move @ slack)) / (1 - floor)
    assert (np.diag(found.cov) == np.diag(scales)).all()
    assert linalg.eigvalsh(nearest)[0] == pytest.approx(floor, abs=1e-13)
    assert linalg.eigvalsh(multiplier)[0] > -1e-10
    assert_allclose(multiplier @ slack, 0, atol=1e-10)
    assert found.distance == pytest.approx(linalg.norm(move))
    assert mvnsim.Normal(np.zeros(p), found.cov).rank < p or floor > 0


def test_a_valid_matrix_is_not_repaired():
    found = mvnsim.repair(COV)

    assert found.distance == 0
    assert (found.cov == COV).all()


def test_a_repaired_frame_keeps_its_labels():
    backwards = pd.DataFrame(COV, NAMES, NAMES).iloc[::-1, ::-1]

    normal = mvnsim.Normal(pd.Series(MEAN, NAMES), mvnsim.repair(backwards).cov).marginal(NAMES)

    assert (normal.mean == MEAN).all()
    assert (normal.cov == COV).all()


def test_an_integer_that_could_be_a_label_or_a_position_is_refused():
    normal = mvnsim.Normal(MEAN, COV, names=range(1, 6))

    assert normal.marginal(pd.Index([1, 2])).names == normal.condition({3: 0, 4: 0, 5: 0}).names == (1, 2)
    with pytest.raises(ValueError, match="1 could be a label or a position"):
        normal.marginal([1, 2])


def test_a_saved_model_loads_whole(tmp_path):
    mvnsim.Normal(MEAN, COV, names=NAMES).save(tmp_path / "model.json")

    loaded = mvnsim.Normal.load(tmp_path / "model.json")

    assert loaded.names == tuple(NAMES)
    assert (loaded.sample(3, seed=1) == mvnsim.Normal(MEAN, COV).sample(3, seed=1)).all()
    (tmp_path / "later.json").write_text(json.dumps({"mean": [0], "cov": [[1]], "format_version": 2}))
    with pytest.raises(ValueError, match="needs a later mvnsim"):
        mvnsim.Normal.load(tmp_path / "later.json")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: d.marginal(["z"]), "'z'"),
        (lambda d: d.marginal([1, "b"]), "twice"),
        (lambda d: d.condition([0], [np.nan]), "'a' cannot be nan"),
        (lambda d: d.condition([0, 1], [1]), "given values"),
        (lambda d: d.affine(np.eye(4)), "matrix"),
        (lambda d: d.ellipsoid(95), "coverage"),
        (lambda d: d.kl(d.marginal([0])), "dimensions 5 and 1"),
        (lambda d: d.independence([0, 1], [1]), "twice"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(mvnsim.Normal(MEAN, COV, names=NAMES))
