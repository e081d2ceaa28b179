"""Times every operation beside its fastest peer on the CPU, on shapes that nothing is tuned to.

Results are kept in BUILD/sweep.json. With --only it times just the cells that match, and keeps the others' results.
"""

import argparse
import dataclasses
import datetime
import functools
import importlib.metadata
import json
import math
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parent.parent))

import commands
import contender
import grid
import pages
import tables

# Every library's own switch.
AVX2_ONLY = {
    "MVNSIM_CPU_KERNELS": "avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}


@functools.cache
def process_of(name: str, avx2_only: bool) -> ProcessPoolExecutor:
    """Each contender has a process, so that their pools of threads stay apart."""
    before = dict(os.environ)
    os.environ.update(AVX2_ONLY if avx2_only else {})
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    pool.submit(os.getpid).result()
    os.environ.clear()
    os.environ.update(before)
    return pool


def measure(build: Path, folder: Path, cell: grid.Cell, behind: set[tuple[str, grid.Cell]]) -> dict[str, Any]:
    """The contenders take turns, and each keeps its best. A close result gets a second turn.

    A peer that takes over a millisecond, and three times as long as another, is `behind` for larger n.
    """
    series = dataclasses.replace(cell, n=0)
    first: list[Any] = []

    def in_process(name: str) -> float:
        if name == "mvnsim" and cell.form == "C++":
            return commands.seconds_in_cpp(build, cell)
        ways = process_of(name, cell.form == "AVX2").submit(contender.run, name, build, cell).result()
        first.extend(answer for _, answer in ways)
        right = [seconds for seconds, answer in ways if contender.are_same(cell, answer, first[0])]
        if len(right) < len(ways):  # NumPy's float32 sums lose every digit on long columns.
            print(f"{name} has another answer for {cell}, which is left out", file=sys.stderr)
        return min(right, default=math.inf)

    timers: dict[str, Callable[[], float]] = {
        name: functools.partial(in_process, name) for name in contender.NAMES if (name, series) not in behind
    }
    if cell.form.startswith("command"):
        timers = commands.timers(build, folder, cell)
    best = {name: timer() for name, timer in timers.items()}
    peer = min(list(best)[1:], key=best.__getitem__)
    if best[peer] == math.inf:
        sys.exit(f"no peer confirms the answer for {cell}")
    behind.update((name, series) for name in list(best)[1:] if best[name] > max(3 * best[peer], 1e-3))
    for name in ("mvnsim", peer) if best[peer] < min(1.5 * best["mvnsim"], 1) else ():
        best[name] = min(best[name], timers[name]())
    return {**dataclasses.asdict(cell), "seconds": best["mvnsim"], "peer": peer, "peer_seconds": best[peer]}


def main() -> None:
    parser = argparse.ArgumentParser("sweep", description=__doc__)
    parser.add_argument("build", type=lambda text: Path(text).resolve())
    parser.add_argument("page", type=Path, nargs="?")
    parser.add_argument("--only", default="", metavar="REGEX", help="of 'FORM:OPERATION:P:N', or 'growth'")
    arguments = parser.parse_args()
    build, saved = arguments.build, arguments.build / "sweep.json"
    report = json.loads(saved.read_text()) if arguments.only and saved.exists() else {"cells": [], "growth": []}
    info = json.loads(subprocess.run([build / "mvnsim", "info", "--json"], check=True, stdout=subprocess.PIPE).stdout)
    report["machine"] = "{name} ({kernels}; {details})".format(**info["devices"][0])
    report["date"] = datetime.date.today().isoformat()
    report["peers"] = ", ".join(f"{n} {importlib.metadata.version(n)}" for n in ("numpy", "scipy", "torch", "jax"))
    behind: set[tuple[str, grid.Cell]] = set()
    os.environ.update(JAX_COMPILATION_CACHE_DIR=str(build / "jax"), JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0")
    with tempfile.TemporaryDirectory() as folder:
        for cell in grid.cells():
            name = f"{cell.form}:{cell.operation}:{cell.p}:{cell.n}"
            if not re.search(arguments.only, name):
                continue
            record = measure(build, Path(folder), cell, behind)
            same = dataclasses.asdict(cell).items()
            report["cells"] = [*(old for old in report["cells"] if not same <= old.items()), record]
            saved.write_text(json.dumps(report))
            print(
                f"{name} {pages.duration(record['seconds'])}, {pages.ratio(record):.2f} times {record['peer']}",
                flush=True,
            )
        if re.search(arguments.only, "growth"):
            report["growth"] = commands.growth(build, Path(folder))
            saved.write_text(json.dumps(report))
            print("\n".join(pages.growth_table(report["growth"])))
    if arguments.page:
        tables.replace_section(arguments.page, "sweep", pages.render(report))


if __name__ == "__main__":
    main()
