"""Whole commands: beside Python scripts that do the same, and at ten times the input."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from grid import Cell, Problem

START = "import numpy as np; cov = np.load('cov.npy'); L = np.linalg.cholesky(cov); p = len(L); "
DRAW = "x = np.random.default_rng(1).standard_normal(({n}, p)) @ L.T; "
SCRIPTS = {
    "sample": DRAW + "save(x)",
    "logpdf": "y = load() @ np.linalg.inv(L).T; save(-np.einsum('ij,ij->i', y, y) / 2 - np.log(L.diagonal()).sum())",
    "fit": "import json; x = load(); s = np.atleast_2d(np.cov(x.T)); np.linalg.cholesky(s); "
    "print(json.dumps([s.tolist(), (s * (1 - 1 / len(x))).tolist()]))",
    "wishart_sample": "g = np.random.default_rng(1); a = np.tril(g.standard_normal(({n}, p, p)), -1); "
    "i = np.arange(p); a[:, i, i] = np.sqrt(g.chisquare({df} - i, ({n}, p))); "
    "a = L @ a; save(a @ a.transpose(0, 2, 1))",
}
FILES = {
    "npy": "load = lambda: np.load('x.npy'); save = lambda x: np.save('out.npy', x); ",
    "csv": "import pandas as pd; load = lambda: pd.read_csv('x.csv', header=None).to_numpy(); "
    "save = lambda x: pd.DataFrame(x).to_csv('out.csv', index=False, header=False); ",
}
LINES = {
    "sample": "sample --cov cov.npy -n {n} -o out.{kind}",
    "logpdf": "logpdf --cov cov.npy x.{kind} -o out.{kind}",
    "fit": "fit x.{kind}",
    "wishart_sample": "wishart --scale cov.npy --df {df} -n {n} -o out.{kind}",
}
# Each with the smaller of its two sizes, and how its work grows.
GROWTH = [
    ("sample --cov ar1:7:0.5 -n {}", 2 * 10**7, "n"),
    ("sample --cov ar1:7:0.5 -n {} -o out.npy", 10**6, "n"),
    ("sample --cov ar1:7:0.5 -n {} -o out.csv", 3 * 10**5, "n"),
    ("sample --cov equi:{}:0.5 -n 1e4 -o out.npy", 301, "p²"),
    ("wishart --scale ar1:7:0.5 --df 9 -n {}", 10**6, "n"),
    ("clt --cov ar1:7:0.5 --parent uniform --sizes 100 --replicates {}", 2 * 10**5, "n"),
    ("clt --cov ar1:7:0.5 --parent uniform --sizes {} --replicates 100", 2 * 10**5, "n"),
    ("risk --cov ar1:7:0.5 --weights 1,1,1,1,1,1,1 -n {}", 10**7, "n"),
    ("logpdf --cov ar1:7:0.5 rows-{}.csv -o out.csv", 3 * 10**5, "n"),
    ("fit rows-{}.csv", 3 * 10**5, "n"),
    ("pca rows-{}.csv", 3 * 10**5, "n"),
    ("outliers rows-{}.csv", 3 * 10**5, "n"),
    ("normality rows-{}.csv", 3 * 10**5, "n log n"),
    ("boxcox rows-{}.csv", 3 * 10**5, "n"),
]


def mvnsim(build: Path, line: str) -> list[str]:
    return [str(build / "mvnsim"), *line.split(), "--device", "cpu", "--json"]


def seconds(command: list[str], folder: Path) -> float:
    for old in folder.glob("out.*"):
        old.unlink()
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def timers(build: Path, folder: Path, cell: Cell) -> dict[str, Callable[[], float]]:
    """Both sides include their start."""
    q, kind = Problem(cell), "csv" if cell.form.endswith("CSV") else "npy"
    np.save(folder / "cov.npy", q.cov)
    if cell.operation in ("logpdf", "fit") and kind == "npy":
        np.save(folder / "x.npy", q.points())
    elif cell.operation in ("logpdf", "fit"):
        pd.DataFrame(q.points()).to_csv(folder / "x.csv", index=False, header=False)
    ours = mvnsim(build, LINES[cell.operation].format(n=q.n, df=q.df, kind=kind))
    theirs = [sys.executable, "-c", START + FILES[kind] + SCRIPTS[cell.operation].format(n=q.n, df=q.df)]
    return {"mvnsim": lambda: seconds(ours, folder), "NumPy and pandas": lambda: seconds(theirs, folder)}


def seconds_in_cpp(build: Path, cell: Cell) -> float:
    operation, width = ("wishart", cell.p**2) if cell.operation == "wishart_sample" else (cell.operation, cell.p)
    line = f"bench --dtype f64 --operations {operation} --dims {cell.p} --values {cell.n * width}"
    report = json.loads(subprocess.run(mvnsim(build, line), check=True, stdout=subprocess.PIPE).stdout)
    return float(report["results"][0]["end_to_end_seconds"])


def growth(build: Path, folder: Path) -> list[dict[str, Any]]:
    for n in (3 * 10**5, 3 * 10**6):
        seconds(mvnsim(build, f"sample --cov ar1:7:0.5 --mean 9,9,9,9,9,9,9 -n {n} --seed 1 -o rows-{n}.csv"), folder)
    found = []
    for line, size, law in GROWTH:
        times, peaks = [], []
        for command in (mvnsim(build, line.format(size)), mvnsim(build, line.format(10 * size))):
            times.append(min(seconds(["time", "-f", "%M", "-o", "peak", *command], folder) for _ in range(3)))
            peaks.append(int((folder / "peak").read_text()) / 1024)
        found.append({"line": line.format("N"), "size": size, "law": law, "seconds": times, "mib": peaks})
    return found
