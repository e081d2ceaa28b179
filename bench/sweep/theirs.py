"""The peers' calls for each cell: array code as an expert would write it, and each library's own routines."""

import functools
import importlib
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from grid import LOW_RANK, SAMPLE_SIZE, Problem
from scipy import linalg, special, stats

Call = Callable[[], Any]
Recipe = tuple[Any, ...]  # A function, and the host arrays that it takes.


class NumPy:
    """With SciPy."""

    def __init__(self) -> None:
        self.xp: Any = np
        self.rng = np.random.Generator(np.random.SFC64(1))

    def normals(self, like: Any, *shape: int) -> Any:
        return self.rng.standard_normal(shape, like.dtype)

    def uniforms(self, *shape: int) -> Any:
        return self.rng.random(shape)

    def chi(self, df: Any, *shape: int) -> Any:
        return self.xp.sqrt(self.rng.chisquare(df, shape))

    def solve(self, lower: Any, right: Any) -> Any:
        if lower.ndim > 2:
            return np.linalg.solve(lower, right)
        return linalg.solve_triangular(lower, right, lower=True, check_finite=False)

    def squares(self, y: Any) -> Any:
        return np.einsum("ij,ij->i", y, y)

    def largest(self, values: Any, count: int) -> Any:
        return np.partition(values, -count)[-count:]

    def bind(self, function: Callable[..., Any], *arrays: Any) -> Call:
        return functools.partial(function, *arrays)

    def routines(self, q: Problem) -> dict[str, Callable[[], Recipe]]:
        def frozen() -> Any:
            return stats.multivariate_normal(q.mean, q.cov, allow_singular=True)

        return {
            "logpdf": lambda: (frozen().logpdf, q.points()),
            "moments": lambda: (lambda x: np.cov(x.T), q.points()),
            "qq_correlation": lambda: (lambda x: [stats.probplot(column)[1][2] for column in x.T], q.points()),
            "box_cox": lambda: (lambda x: [1 + stats.boxcox(column)[1] for column in x.T], np.exp(q.points() / 4)),
            "truncated": lambda: (stats.truncnorm(3, np.inf).rvs, q.n),
            "probability": lambda: (frozen().cdf, q.mean + 2),
            "wishart_sample": lambda: (stats.wishart(q.df, q.cov).rvs, q.n) if q.n < 1000 else (),
            "inverse_wishart_sample": lambda: (stats.invwishart(q.df, q.cov).rvs, q.n) if q.n < 1000 else (),
        }


class PyTorch(NumPy):
    def __init__(self) -> None:
        self.xp = importlib.import_module("torch")

    def normals(self, like: Any, *shape: int) -> Any:
        return self.xp.randn(shape, dtype=like.dtype)

    def uniforms(self, *shape: int) -> Any:
        return self.xp.rand(shape, dtype=self.xp.float64)

    def chi(self, df: Any, *shape: int) -> Any:
        return (2 * self.xp._standard_gamma((df / 2).expand(shape))).sqrt()

    def solve(self, lower: Any, right: Any) -> Any:
        return self.xp.linalg.solve_triangular(lower, right, upper=False)

    def squares(self, y: Any) -> Any:
        return self.xp.linalg.vector_norm(y, dim=1) ** 2

    def largest(self, values: Any, count: int) -> Any:
        return values.topk(count, sorted=False)[0]

    def bind(self, function: Callable[..., Any], *arrays: Any) -> Call:
        if all(array.flags.aligned for array in arrays):
            return functools.partial(function, *map(self.xp.from_numpy, arrays))
        return lambda: function(*(self.xp.from_numpy(np.require(array, requirements="A")) for array in arrays))

    def routines(self, q: Problem) -> dict[str, Callable[[], Recipe]]:
        return {}


class Jax(NumPy):
    def __init__(self) -> None:
        self.jax = importlib.import_module("jax")
        self.jax.config.update("jax_enable_x64", True)
        self.xp, self.linalg = self.jax.numpy, importlib.import_module("jax.scipy.linalg")
        self.key, self.uses = self.jax.random.key(1), itertools.count()

    def fresh_key(self) -> Any:
        return self.jax.random.fold_in(self.key, next(self.uses))

    def normals(self, like: Any, *shape: int) -> Any:
        return self.jax.random.normal(self.fresh_key(), shape, like.dtype)

    def uniforms(self, *shape: int) -> Any:
        return self.jax.random.uniform(self.fresh_key(), shape)

    def chi(self, df: Any, *shape: int) -> Any:
        return self.xp.sqrt(self.jax.random.chisquare(self.fresh_key(), df, shape, df.dtype))

    def solve(self, lower: Any, right: Any) -> Any:
        return self.linalg.solve_triangular(lower, right, lower=True)

    def squares(self, y: Any) -> Any:
        return (y * y).sum(1)

    def largest(self, values: Any, count: int) -> Any:
        return self.jax.lax.top_k(values, count)[0]

    def bind(self, function: Callable[..., Any], *arrays: Any) -> Call:
        """JAX has no strides, so it converts such an array in each call."""

        def with_key(key: Any, *arguments: Any) -> Any:
            self.key = key
            return function(*arguments)

        held = [self.xp.asarray(a) if a.flags.c_contiguous and a.flags.aligned else a for a in arrays]
        key = self.jax.random.key(1)
        compiled = self.jax.jit(with_key).lower(key, *held).compile()
        return lambda: compiled(key, *held).block_until_ready()

    def routines(self, q: Problem) -> dict[str, Callable[[], Recipe]]:
        return {}


class ArrayCode:
    """A method for each operation. What yields a distribution also factors it, as mvnsim does."""

    def __init__(self, library: NumPy, q: Problem) -> None:
        self.lib, self.xp, self.q = library, library.xp, q
        self.mean, self.factor = q.mean.astype(q.dtype), q.factor.astype(q.dtype)

    def log_det(self, cov: Any, lower: Any = None) -> Any:
        lower = self.xp.linalg.cholesky(cov) if lower is None else lower
        return 2 * self.xp.log(self.xp.linalg.diagonal(lower)).sum(-1)

    def whitening(self) -> tuple[Any, float]:
        """The matrix that a point multiplies, and the log-density at the mean."""
        q = self.q
        log_det = np.linalg.slogdet(q.factor.T @ q.factor)[1]
        inverse = np.linalg.pinv(q.factor) if q.form == "singular" else np.linalg.inv(q.factor)
        return inverse.T.astype(q.dtype, order="C"), float(-log_det - len(inverse) * math.log(2 * math.pi)) / 2

    def summary(self, x: Any) -> tuple[Any, Any, Any]:
        mean = x.mean(0)
        centred = x - mean
        return mean, centred, centred.T @ centred / (self.q.n - 1)

    def draws(self, mean: Any, factor: Any) -> Any:
        return self.lib.normals(mean, self.q.n, factor.shape[1]) @ factor.T + mean

    def construct(self) -> Recipe:
        if self.q.form != "singular":
            return self.log_det, self.q.cov

        def by_eigenvalues(cov: Any) -> Any:
            values, vectors = self.xp.linalg.eigh(cov)
            return self.xp.log(((vectors**2).sum(0) * values)[-self.q.half :]).sum()

        return by_eigenvalues, self.q.cov

    def from_cholesky(self) -> Recipe:
        return lambda lower: self.log_det(None, lower) + 0 * self.xp.tril(lower).sum(), self.q.factor

    def from_precision(self) -> Recipe:
        def factored(precision: Any, identity: Any) -> Any:
            flipped = self.xp.linalg.cholesky(self.xp.flip(precision, (0, 1)))
            return self.log_det(None, self.lib.solve(flipped, identity))

        return factored, self.q.cov, np.eye(self.q.p)

    def regression(self, cov: Any, differences: Any) -> tuple[Any, Any]:
        k = self.q.half
        lower = self.xp.linalg.cholesky(cov[:k, :k])
        cross = self.lib.solve(lower, cov[:k, k:])
        return self.lib.solve(lower, differences.T).T @ cross, cov[k:, k:] - cross.T @ cross

    def condition(self) -> Recipe:
        def given(cov: Any, values: Any) -> Any:
            shift, rest = self.regression(cov, values)
            return self.log_det(rest) + 0 * shift.sum()

        return given, self.q.cov, np.ones((1, self.q.half))

    def condition_rows(self) -> Recipe:
        def means(cov: Any, mean: Any, x: Any) -> Any:
            k = self.q.half
            slopes = self.xp.linalg.solve(cov[:k, :k], cov[:k, k:])
            return (x - mean[:k]) @ slopes + mean[k:] + 0 * (cov[k:, k:] - cov[k:, :k] @ slopes).sum()

        return means, self.q.cov, self.mean, self.q.points()[:, : self.q.half]

    def marginal(self) -> Recipe:
        return lambda cov, some: self.log_det(cov[some][:, some]), self.q.cov, np.arange(self.q.half, self.q.p)

    def affine(self) -> Recipe:
        def mapped(matrix: Any, factor: Any) -> Any:
            root = matrix @ factor
            return self.log_det(root @ root.T)

        return mapped, self.q.cov, self.factor

    def kl(self) -> Recipe:
        def divergence(one: Any, other: Any, shift: Any) -> Any:
            squares = (self.lib.solve(other, one) ** 2).sum() + (self.lib.solve(other, shift) ** 2).sum()
            return (squares - self.q.p + self.log_det(None, other) - self.log_det(None, one)) / 2

        return divergence, self.factor, np.linalg.cholesky(self.q.cov + 1), np.ones((self.q.p, 1))

    def ellipsoid(self) -> Recipe:
        def axes(cov: Any) -> Any:
            values, vectors = self.xp.linalg.eigh(cov)
            return self.xp.flip(self.xp.sqrt(values * special.chdtri(self.q.p, 0.05)), (0,)) + 0 * vectors[0]

        return axes, self.q.cov

    def sample(self) -> Recipe:
        return self.draws, self.mean, self.factor

    def of_distances(self, finish: Callable[[Any, float], Any]) -> Recipe:
        whitening, peak = self.whitening()
        return lambda x, m, w: finish(self.lib.squares((x - m) @ w), peak), self.q.points(), self.mean, whitening

    def logpdf(self) -> Recipe:
        if self.q.form != "singular":
            return self.of_distances(lambda squares, peak: peak - squares / 2)
        (whitening, peak), null = self.whitening(), linalg.null_space(self.q.factor.T)

        def on_support(x: Any, mean: Any, w: Any, outside: Any) -> Any:
            y = x - mean
            return self.xp.where(self.lib.squares(y @ outside) < 1e-12, peak - self.lib.squares(y @ w) / 2, -math.inf)

        return on_support, self.q.points(), self.mean, whitening, null

    def mahalanobis2(self) -> Recipe:
        return self.of_distances(lambda squares, _: squares)

    def grad_logpdf(self) -> Recipe:
        return lambda x, m, w: (m - x) @ w, self.q.points(), self.mean, np.linalg.inv(self.q.cov).astype(self.q.dtype)

    def student_sample(self) -> Recipe:
        def draws(mean: Any, factor: Any, df: Any) -> Any:
            return self.draws(0 * mean, factor) * (3 / self.lib.chi(df, self.q.n, 1)) + mean

        return draws, self.mean, self.factor, np.array([9], self.q.dtype)

    def student_logpdf(self) -> Recipe:
        power = (9 + self.q.p) / 2
        constant = math.lgamma(power) - math.lgamma(4.5) - self.q.p / 2 * math.log(4.5)
        return self.of_distances(lambda squares, peak: peak + constant - power * self.xp.log1p(squares / 9))

    def low_rank_sample(self) -> Recipe:
        def draws(mean: Any, loadings: Any, sd: Any) -> Any:
            return self.draws(mean, loadings) + sd * self.lib.normals(mean, self.q.n, self.q.p)

        return draws, self.mean, self.q.loadings.astype(self.q.dtype), np.ones_like(self.mean)

    def low_rank_logpdf(self) -> Recipe:
        q = self.q
        inner = np.linalg.cholesky(np.eye(LOW_RANK) + q.loadings.T @ q.loadings)
        peak = float(-np.log(inner.diagonal()).sum() - q.p / 2 * math.log(2 * math.pi))

        def density(x: Any, mean: Any, sd: Any, common: Any) -> Any:
            y = (x - mean) / sd
            return peak - (self.lib.squares(y) - self.lib.squares(y @ common)) / 2

        common = np.linalg.solve(inner, q.loadings.T).T.astype(q.dtype, order="C")
        return density, q.points(), self.mean, np.ones_like(self.mean), common

    def of_losses(self, finish: Callable[[Any], Any]) -> Recipe:
        def estimate(mean: Any, factor: Any) -> Any:
            x = self.draws(mean, factor)
            values = finish(x[:, 0] * x[:, -1])
            return values.mean() + 0 * values.std()

        return estimate, self.mean, self.factor

    def expect(self) -> Recipe:
        return self.of_losses(lambda values: values)

    def risk(self) -> Recipe:
        return self.of_losses(lambda values: self.lib.largest(values, self.q.n // 100))

    def transform(self) -> Recipe:
        return self.xp.log, self.q.points()

    def of_table(self, finish: Callable[..., Any], *others: Any) -> Recipe:
        return lambda x, *rest: finish(*self.summary(x), *rest), self.q.points(), *others

    def moments(self) -> Recipe:
        return self.of_table(lambda mean, centred, cov: cov)

    def fit(self) -> Recipe:
        n, p = self.q.n, self.q.p
        constant = p * (math.log(2 * math.pi * (n - 1) / n) + 1)
        return self.of_table(lambda mean, centred, cov: -n / 2 * (self.log_det(cov) + constant))

    def pca(self) -> Recipe:
        def scores(mean: Any, centred: Any, cov: Any) -> Any:
            found = centred @ self.xp.linalg.eigh(cov)[1]
            return abs(found[0, -1]) + 0 * found.sum() if isinstance(self.lib, Jax) else abs(found[0, -1])

        return self.of_table(scores)

    def outliers(self) -> Recipe:
        def distances(mean: Any, centred: Any, cov: Any) -> Any:
            return self.lib.squares(self.lib.solve(self.xp.linalg.cholesky(cov), centred.T).T)

        return self.of_table(distances)

    def hotelling(self) -> Recipe:
        def statistic(mean: Any, centred: Any, cov: Any, tested: Any) -> Any:
            return self.q.n * (self.lib.solve(self.xp.linalg.cholesky(cov), (mean - tested)[:, None]) ** 2).sum()

        return self.of_table(statistic, self.mean)

    def independence(self) -> Recipe:
        def correlation(mean: Any, centred: Any, cov: Any) -> Any:
            k, factor = self.q.half, self.xp.linalg.cholesky
            cross = self.lib.solve(factor(cov[k:, k:]), self.lib.solve(factor(cov[:k, :k]), cov[:k, k:]).T)
            return self.xp.linalg.svdvals(cross)[0]

        return self.of_table(correlation)

    def of_bartlett(self, finish: Callable[[Any, Any], Any]) -> Recipe:
        q = self.q

        def draws(factor: Any, df: Any, identity: Any) -> Any:
            lower = self.xp.tril(self.lib.normals(factor, q.n, q.p, q.p), -1)
            root = finish(factor, lower + identity * self.lib.chi(df, q.n, 1, q.p))
            return root @ root.mT

        return draws, self.factor, (q.df - np.arange(q.p)).astype(q.dtype), np.eye(q.p, dtype=q.dtype)

    def wishart_sample(self) -> Recipe:
        return self.of_bartlett(lambda factor, lower: factor @ lower)

    def inverse_wishart_sample(self) -> Recipe:
        return self.of_bartlett(lambda f, lower: self.lib.solve(lower, self.xp.broadcast_to(f.T, lower.shape)).mT)

    def wishart_logpdf(self) -> Recipe:
        q = self.q
        constant = float(special.multigammaln(q.df / 2, q.p) + q.df / 2 * np.linalg.slogdet(2 * q.cov)[1])

        def density(x: Any, inverse: Any) -> Any:
            return ((q.df - q.p - 1) * self.log_det(x) - x.reshape(q.n, -1) @ inverse) / 2 - constant

        return density, q.matrices(), np.linalg.inv(q.cov).ravel()

    def batch_sample(self) -> Recipe:
        def draws(c: Any) -> Any:
            return c[:, 0] + (self.xp.linalg.cholesky(c) @ self.lib.normals(c, self.q.n, self.q.p, 1))[..., 0]

        return draws, self.q.matrices()

    def batch_logpdf(self) -> Recipe:
        def density(c: Any) -> Any:
            lower = self.xp.linalg.cholesky(c)
            squares = self.lib.squares(self.lib.solve(lower, (c[:, -1] - c[:, 0])[..., None])[..., 0])
            return -(squares + self.log_det(None, lower) + self.q.p * math.log(2 * math.pi)) / 2

        return density, self.q.matrices()

    def of_samples(self, finish: Callable[[Any, Any, Any], Any]) -> Recipe:
        def statistics(factor: Any) -> Any:
            u = self.lib.uniforms(self.q.n, self.q.p, SAMPLE_SIZE)
            mean = u.mean(2)[..., None]
            cov = (u @ u.mT - SAMPLE_SIZE * mean * mean.mT) * (12 / (SAMPLE_SIZE - 1))
            return finish(factor, (mean - 0.5) * math.sqrt(12), cov)

        return statistics, self.factor

    def sample_statistics(self) -> Recipe:
        return self.of_samples(lambda factor, mean, cov: factor @ cov @ factor.T)

    def clt_study(self) -> Recipe:
        def errors(factor: Any, mean: Any, cov: Any) -> Any:
            t2 = self.lib.squares(self.lib.solve(self.xp.linalg.cholesky(cov), mean)[..., 0])
            cov_error = ((factor @ cov @ factor.T - factor @ factor.T) ** 2).sum()
            return self.xp.sqrt(((factor @ mean) ** 2).sum() / self.q.n) + 0 * (cov_error + t2.sum())

        return self.of_samples(errors)


LIBRARIES = {"NumPy or SciPy": NumPy, "PyTorch": PyTorch, "JAX": Jax}


def calls(library: NumPy, operation: str, q: Problem) -> list[Call]:
    makers = [getattr(ArrayCode(library, q), operation, None), library.routines(q).get(operation)]
    recipes = [make() for make in makers if make]
    return [library.bind(*recipe) for recipe in recipes if recipe]
