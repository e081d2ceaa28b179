"""One contender's turn at a cell, in its own process."""

import functools
import importlib
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import ours
import theirs
from grid import Array, Cell, Problem

NAMES = ("mvnsim", *theirs.LIBRARIES)
RANDOM = ("sample", "sample_statistics", "clt_study", "expect", "risk", "truncated")


@functools.cache
def library(name: str, build: Path) -> Any:
    if name != "mvnsim":
        return theirs.LIBRARIES[name]()
    sys.path.insert(0, str(build / "python"))
    return importlib.import_module("mvnsim")


def answer_of(cell: Cell, result: Any) -> Array:
    """The first and the last number, or for draws a typical one. Few draws are not compared."""
    values = np.asarray(result)
    if not cell.operation.endswith(RANDOM):
        return np.array([values.flat[0], values.flat[-1]], float)
    if cell.n < 1000:
        return np.zeros(1)
    return np.array([np.median(values.reshape(cell.n, -1)[:10000, -1]) if values.ndim else values], float)


def are_same(cell: Cell, answer: Array, expected: Array) -> bool:
    loose = cell.form == "float32" or cell.operation in ("box_cox", "qq_correlation", "probability")
    tolerance = 0.3 if cell.operation.endswith(RANDOM) else 2e-2 if loose else 1e-7
    return bool(np.allclose(answer, expected, tolerance, tolerance / 10))


def wait_for_quiet() -> None:
    """Idle threads spin for a while, and would slow the next contender."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.004)
        if time.process_time() - before < 0.001:
            return


def seconds_of(call: Callable[[], Any], first: float) -> float:
    """The best of three batches of about 5 ms, or fewer of a long call."""
    once = timeit.timeit(call, number=1) if first < 0.2 else first
    number = max(int(5e-3 / once), 1)
    return min([once, *(t / number for t in timeit.repeat(call, number=number, repeat=3 if once < 0.05 else 0))])


def run(name: str, build: Path, cell: Cell) -> list[tuple[float, Array]]:
    """The time and the answer of each of its ways."""
    q, module = Problem(cell), library(name, build)
    if name != "mvnsim":
        calls = theirs.calls(module, cell.operation, q)
    else:
        calls = [ours.in_c(build, cell.operation, q) if cell.form == "C" else ours.in_python(module, cell.operation, q)]
    wait_for_quiet()
    found = []
    for call in calls:
        start = time.perf_counter()
        result = call()
        first = time.perf_counter() - start
        answer = answer_of(cell, result)
        del result
        # A first density also inverts the factor, which the peers have done beforehand.
        is_cold = name == "mvnsim" and cell.operation.endswith(("logpdf", "mahalanobis2"))
        found.append((seconds_of(call, 0 if is_cold else first), answer))
    wait_for_quiet()
    return found
