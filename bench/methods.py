#!/usr/bin/env python3
"""Times the statistical methods on the CPU beside SciPy, scikit-learn and pandas, once both give the same answer.

Usage: methods.py BUILD [PAGE]
"""

import importlib
import importlib.metadata
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tables
from numpy.typing import NDArray
from scipy import stats
from sklearn import covariance, decomposition

ROUNDS = 3
HEADER = ["Method", "n", "p", "mvnsim, ms", "Peer", "Peer, ms", "Times as fast"]


@dataclass
class Case:
    """All the calls return the same numbers. The fastest of `theirs` counts."""

    method: str
    shape: tuple[int, ...]
    ours: Callable[[], Any]
    theirs: dict[str, Callable[[], Any]]
    tolerance: float = 1e-8


def table_of(n: int, p: int) -> NDArray[np.float64]:
    rng = np.random.default_rng(p)
    return np.asarray(rng.normal(size=(n, p)) @ (np.eye(p) + rng.normal(size=(p, p)) / (3 * np.sqrt(p))) + 20)


def file_case(build: Path, path: Path, digits: int, p: int) -> Case:
    pd.DataFrame(table_of(10**6, p)).add_prefix("v").to_csv(path, index=False, float_format=f"%.{digits}g")
    line = [str(build / "mvnsim"), "fit", str(path), "--json", "--device", "cpu"]
    return Case(
        f"`mvnsim fit`, CSV of {digits} digits",
        (10**6, p),
        lambda: json.loads(subprocess.run(line, check=True, capture_output=True).stdout)["n"],
        {"pandas' `read_csv` alone": lambda: len(pd.read_csv(path))},
    )


def cases_of_any_width(mvnsim: Any, x: NDArray[np.float64]) -> Iterator[Case]:
    if len(x) > x.shape[1]:
        fits = {
            "`multivariate_normal.fit`": lambda: stats.multivariate_normal.fit(x)[1],
            "`empirical_covariance`": lambda: covariance.empirical_covariance(x),
        }
        yield Case("`fit`", x.shape, lambda: mvnsim.fit(x).cov, fits)
        yield Case(
            "`outliers`",
            x.shape,
            lambda: mvnsim.outliers(x).squared_distances[0] * len(x) / (len(x) - 1),
            {"`EmpiricalCovariance`": lambda: covariance.EmpiricalCovariance().fit(x).mahalanobis(x)[0]},
        )
    solver = "covariance_eigh" if len(x) > x.shape[1] else "full"
    yield Case(
        "`pca` with scores",
        x.shape,
        lambda: mvnsim.pca(x).scores[0, :2],
        {f"`PCA`, {solver}": lambda: decomposition.PCA(svd_solver=solver).fit_transform(x)[0, :2]},
    )


def cases_of_few_columns(mvnsim: Any) -> Iterator[Case]:
    x = table_of(10**6, 4)
    yield Case(
        "`qq_correlation`",
        x.shape,
        lambda: mvnsim.qq_correlation(x),
        {"`probplot`": lambda: [stats.probplot(column)[1][2] for column in x.T]},
        tolerance=1e-6,
    )
    skewed = np.exp(x / 4)
    yield Case(
        "`box_cox` with intervals",
        x.shape,
        lambda: mvnsim.box_cox(skewed).lambdas,
        {"`boxcox`, without them": lambda: [stats.boxcox(column)[1] for column in skewed.T]},
        tolerance=1e-5,
    )
    yield Case(
        "`hotelling`",
        (x.size, 1),
        lambda: mvnsim.hotelling(x.ravel(), 20).p_value,
        {"`ttest_1samp`": lambda: stats.ttest_1samp(x.ravel(), 20).pvalue},
    )
    column, scores = x[:1000, 0], stats.norm.ppf((np.arange(1000) + 0.5) / 1000)

    def correlation(samples: NDArray[np.float64], axis: int) -> Any:
        return np.sort(samples, axis) @ scores / (samples.std(axis) * scores.std() * len(scores))

    def simulated() -> Any:
        return stats.monte_carlo_test(column, np.random.default_rng(1).normal, correlation, alternative="less").pvalue

    yield Case(
        "`normality`, Q-Q test by 9999 samples",
        (1000, 1),
        lambda: mvnsim.normality(column, seed=1, replicates=0).qq_correlation[0].p_value,
        {"`monte_carlo_test`": simulated},
        tolerance=0.03,
    )


def row_of(case: Case) -> list[str]:
    """The calls take turns, and each keeps its best, because the machine's speed drifts."""
    calls = {"": case.ours, **case.theirs}
    best, answers = dict.fromkeys(calls, np.inf), {}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            time.sleep(0.2)  # The last library's threads spin for a while.
            start = time.perf_counter()
            answers[name] = np.array(call())
            best[name] = min(best[name], time.perf_counter() - start)
            np.testing.assert_allclose(answers[name], answers[""], atol=case.tolerance, err_msg=case.method)
    peer = min(case.theirs, key=lambda name: best[name])
    times = [tables.number(1e3 * best[name]) for name in ("", peer)]
    return [
        case.method,
        *(f"{size:,}" for size in case.shape),
        times[0],
        peer,
        times[1],
        f"{best[peer] / best['']:.1f}",
    ]


def package_of(build: Path) -> Any:
    sys.path.insert(0, str(build.resolve() / "python"))
    return importlib.import_module("mvnsim")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    build = Path(sys.argv[1]).resolve()
    mvnsim = package_of(build)
    with tempfile.TemporaryDirectory() as folder:
        rows = [row_of(file_case(build, Path(folder) / "x.csv", *form)) for form in ((6, 2), (6, 10), (17, 10))]
    for shape in ((2_000_000, 10), (200_000, 100), (20_000, 1000), (300, 20_000)):
        x = table_of(*shape) if shape[0] > shape[1] else table_of(*shape[::-1]).T.copy()
        rows += [row_of(case) for case in cases_of_any_width(mvnsim, x)]
    rows += [row_of(case) for case in cases_of_few_columns(mvnsim)]

    versions = (f"{name} {importlib.metadata.version(name)}" for name in ("scipy", "scikit-learn", "pandas"))
    text = "\n".join(
        [f"Peers: {', '.join(versions)}.", "", *tables.table(HEADER, sorted(rows, key=lambda row: row[0]))]
    )
    print(text)
    if len(sys.argv) > 2:
        tables.replace_section(Path(sys.argv[2]), "methods", text)


if __name__ == "__main__":
    main()
