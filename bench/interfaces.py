#!/usr/bin/env python3
"""Times the same calls from Python, C and C++, and small calls beside NumPy and SciPy.

Usage: interfaces.py BUILD [PAGE]
"""

import ctypes
import functools
import importlib
import json
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tables

VALUES = 2**24
ROUNDS = 5


def seconds(run: Callable[[], Any], number: int = 1) -> float:
    run()
    return statistics.median(timeit.repeat(run, number=number, repeat=9)) / number


def from_cpp(build: Path, operation: str, p: int) -> float:
    line = f"bench --json --device cpu --dtype f64 --operations {operation} --dims {p}"
    report = json.loads(subprocess.run([build / "mvnsim", *line.split()], check=True, stdout=subprocess.PIPE).stdout)
    return float(report["results"][0]["values_per_second"])


def large_calls(mvnsim: Any, build: Path) -> list[str]:
    """The three take turns, and each keeps its best, because the machine's speed drifts."""
    c = ctypes.CDLL(str(build / "libmvnsim.so"))
    rows = []
    for p in (8, 128):
        n, cov = VALUES // p, np.eye(p) + 1
        normal, handle = mvnsim.Normal(None, cov), ctypes.c_void_p()
        c.mvnsim_normal_create(ctypes.c_int64(p), None, cov.ctypes, 0, None, ctypes.byref(handle))
        x, values, count, zero = normal.sample(n), np.empty(n), ctypes.c_int64(n), ctypes.c_uint64(0)
        partial = functools.partial
        calls = {
            "sample": (
                partial(c.mvnsim_normal_sample, handle, count, zero, zero, x.ctypes, None),
                partial(normal.sample, seed=0, out=x),
            ),
            "logpdf": (
                partial(c.mvnsim_normal_logpdf, handle, count, x.ctypes, values.ctypes, None),
                partial(normal.logpdf, x, out=values),
            ),
            "moments": (
                partial(c.mvnsim_moments, count, ctypes.c_int64(p), x.ctypes, values.ctypes, values[p:].ctypes),
                partial(mvnsim.moments, x),
            ),
        }
        for operation, (in_c, in_python) in calls.items():
            if in_c() != 0:
                sys.exit(f"{operation} failed in C")
            turns = [
                (from_cpp(build, operation, p), VALUES / seconds(in_c), VALUES / seconds(in_python))
                for _ in range(ROUNDS)
            ]
            best = np.max(turns, 0)
            rows.append([operation, str(p), *(tables.number(rate / 1e6) for rate in best), f"{best[2] / best[0]:.2f}"])
        c.mvnsim_normal_destroy(handle)
    return tables.table(["Call", "p", "C++", "C", "Python", "Python over C++"], rows)


def small_calls(mvnsim: Any) -> list[str]:
    mean, cov = np.ones(8), np.eye(8) + 1
    normal, generator = mvnsim.Normal(mean, cov), mvnsim.Generator(7)
    theirs, frozen = np.random.default_rng(7), importlib.import_module("scipy.stats").multivariate_normal(mean, cov)
    rows = []
    for n in (1, 1000):
        x = normal.sample(n)
        draws = [functools.partial(theirs.multivariate_normal, mean, cov, n, method=m) for m in ("svd", "cholesky")]
        cases: list[tuple[str, Callable[[], Any], str, Callable[[], Any]]] = [
            ("sample", functools.partial(normal.sample, n, generator), "NumPy's default", draws[0]),
            ("sample", functools.partial(normal.sample, n, generator), "NumPy, by Cholesky", draws[1]),
            ("logpdf", functools.partial(normal.logpdf, x), "SciPy, frozen", functools.partial(frozen.logpdf, x)),
        ]
        for name, ours, peer, other in cases:
            times = [seconds(run, 1000) * 1e6 for run in (ours, other)]
            rows.append(
                [name, str(n), tables.number(times[0]), peer, tables.number(times[1]), f"{times[0] / times[1]:.3f}"]
            )
    return tables.table(["Call", "n", "mvnsim, µs", "Peer", "Peer, µs", "Share of its time"], rows)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    build = Path(sys.argv[1]).resolve()
    sys.path.insert(0, str(build / "python"))
    mvnsim = importlib.import_module("mvnsim")
    text = "\n".join([*large_calls(mvnsim, build), "", *small_calls(mvnsim)])
    print(text)
    if len(sys.argv) > 2:
        tables.replace_section(Path(sys.argv[2]), "interfaces", text)


if __name__ == "__main__":
    main()
