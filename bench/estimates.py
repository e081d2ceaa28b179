#!/usr/bin/env python3
"""Times box probabilities beside SciPy at equal error, and the relatives of the normal beside their peers, on the CPU.

Usage: estimates.py BUILD [PAGE]
"""

import functools
import importlib.metadata
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tables
import torch
from methods import HEADER, Case, package_of, row_of
from numpy.typing import NDArray
from scipy import integrate, special, stats

SEEDS = 8


def error_and_seconds(estimate: Callable[[int], float], truth: float) -> tuple[float, float]:
    """The root mean square error over the seeds, and the median time."""
    errors, times = [], []
    for seed in range(SEEDS):
        start = time.perf_counter()
        errors.append(estimate(seed) - truth)
        times.append(time.perf_counter() - start)
    return float(np.sqrt(np.mean(np.square(errors)))), float(np.median(times))


def box_row(mvnsim: Any, kind: str, loadings: NDArray[np.float64], lower: Any, upper: Any) -> list[str]:
    """One common factor gives the truth. mvnsim doubles its points until its error is no larger than SciPy's."""
    p, rest = len(loadings), np.sqrt(1 - loadings**2)

    def given(z: float) -> Any:
        masses = special.ndtr((upper - loadings * z) / rest) - special.ndtr((lower - loadings * z) / rest)
        return stats.norm.pdf(z) * masses.prod()

    truth, cov = integrate.quad(given, -9, 9, epsabs=1e-13)[0], np.outer(loadings, loadings) + np.diag(rest**2)

    def theirs(seed: int) -> Any:
        return stats.multivariate_normal.cdf(
            upper, cov=cov, lower_limit=lower, abseps=1e-5 if p < 100 else 1e-4, rng=seed
        )

    def ours(points: int, seed: int) -> Any:
        return mvnsim.Normal(None, cov).probability(lower, upper, 0, seed, 0, points).value

    their_error, their_seconds = error_and_seconds(theirs, truth)
    points = 4096
    while (found := error_and_seconds(functools.partial(ours, points), truth))[0] > their_error:
        points *= 2
    figures = [
        f"{found[0]:.1e}",
        tables.number(1e3 * found[1]),
        f"{their_error:.1e}",
        tables.number(1e3 * their_seconds),
    ]
    return [kind, str(p), *figures, f"{their_seconds / found[1]:.0f}"]


def box_rows(mvnsim: Any) -> Iterator[list[str]]:
    for p in (5, 20, 100):
        rng = np.random.default_rng(p)
        yield box_row(mvnsim, "Orthant, correlations ½", np.full(p, np.sqrt(0.5)), np.full(p, -np.inf), np.zeros(p))
        yield box_row(
            mvnsim, "Two-sided, mixed signs", rng.uniform(-0.9, 0.9, p), *(rng.uniform(1, 4, (2, p)).T * [-1, 1]).T
        )


def cases(mvnsim: Any) -> Iterator[Case]:
    """Draws are compared by their spread."""
    rng, laws = np.random.default_rng(0), torch.distributions
    roots = rng.normal(size=(10**5, 4, 8))
    means, covs = np.zeros((10**5, 4)), roots @ roots.transpose(0, 2, 1) / 8
    tensors = torch.from_numpy(means), torch.from_numpy(covs)
    yield Case(
        "`NormalBatch`, factored and drawn once",
        means.shape,
        lambda: mvnsim.NormalBatch(means, covs).sample(1)[:2000].std(),
        {"PyTorch": lambda: laws.MultivariateNormal(*tensors, validate_args=False).sample()[:2000].std()},
        0.1,
    )
    for n, p in ((10**5, 100), (20, 10**6)):
        loadings = rng.normal(size=(p, 10))
        ours = mvnsim.Normal.from_low_rank(0, loadings, 1)
        theirs = laws.LowRankMultivariateNormal(
            torch.zeros(p).double(), torch.from_numpy(loadings), torch.ones(p).double(), False
        )
        yield from low_rank_cases(ours, theirs, n)
    student, peer = mvnsim.StudentT(5, None, cov := np.eye(8) + 1), stats.multivariate_t(None, cov, 5)
    yield Case(
        "`StudentT` draws",
        (10**6, 8),
        lambda: student.sample(10**6)[:20000].std(),
        {"SciPy": lambda: peer.rvs(10**6)[:20000].std()},
        0.1,
    )
    x = student.sample(10**6)
    yield Case("`StudentT` densities", x.shape, lambda: student.logpdf(x)[0], {"SciPy": lambda: peer.logpdf(x)[0]})
    tail = mvnsim.Normal(0, 1).truncated(3)
    yield Case(
        "Truncated draws",
        (10**6, 1),
        lambda: tail.sample(10**6)[:20000].std(),
        {"SciPy": lambda: stats.truncnorm(3, np.inf).rvs(10**6)[:20000].std()},
        0.1,
    )
    pair, corners = mvnsim.Normal(None, cov[:2, :2]), x[: 10**4, :2]
    yield Case(
        "Bivariate probabilities",
        corners.shape,
        lambda: pair.probability(upper=corners).value,
        {"SciPy": lambda: stats.multivariate_normal.cdf(corners, cov=cov[:2, :2])},
    )


def low_rank_cases(ours: Any, theirs: Any, n: int) -> Iterator[Case]:
    x = ours.sample(n)
    yield Case(
        "Low rank 10, draws",
        x.shape,
        lambda: ours.sample(n)[:20, :100].std(),
        {"PyTorch": lambda: theirs.sample((n,))[:20, :100].std()},
        1.5,
    )
    yield Case(
        "Low rank 10, densities",
        x.shape,
        lambda: ours.logpdf(x),
        {"PyTorch": lambda: theirs.log_prob(torch.from_numpy(x))},
    )


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    mvnsim = package_of(Path(sys.argv[1]))
    warnings.filterwarnings("ignore", "the tolerance was not reached")
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in ("scipy", "torch"))
    others = tables.table(HEADER, [row_of(case) for case in cases(mvnsim)])
    header = ["Box", "p", "mvnsim's error", "mvnsim, ms", "SciPy's error", "SciPy, ms", "Times as fast"]
    text = "\n".join(
        [
            f"Peers: {versions}.",
            "",
            *tables.table(header, sorted(box_rows(mvnsim), key=lambda row: row[0])),
            "",
            *others,
        ]
    )
    print(text)
    if len(sys.argv) > 2:
        tables.replace_section(Path(sys.argv[2]), "estimates", text)


if __name__ == "__main__":
    main()
