#!/usr/bin/env python3
"""Times a study on one rank and on two, and with a checkpoint.

Usage: ranks.py BUILD [PAGE]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tables

STUDY = "clt --cov ar1:8:0.9 --parent exponential --sizes 100,1000 --replicates 5e5 --seed 1 --device cpu --threads 1"
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
ROUNDS = 7


def seconds(commands: list[list[str]]) -> tuple[float, float]:
    """Of processes that run side by side: from their start to their end, and the longest that one reports."""
    start = time.perf_counter()
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    reported = max(json.loads(process.communicate()[0])["seconds"] for process in processes)
    return time.perf_counter() - start, reported


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    study = [str(Path(sys.argv[1]).resolve() / "mvnsim"), *STUDY.split(), "--json"]
    times: dict[str, list[tuple[float, float]]] = {}
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory(dir=sys.argv[1]) as folder:
            runs = {
                "One process": [study],
                "One process, with a checkpoint": [[*study, "--checkpoint", f"{folder}/1"]],
                "Two ranks": [[*MPIRUN, *study]],
                "Two shards side by side": [[*study, "--shard", f"{i}/2", "-o", f"{folder}/{i}.shard"] for i in (1, 2)],
            }
            for name, commands in runs.items():
                times.setdefault(name, []).append(seconds(commands))
    rows, alone = [], times["One process"]
    for name, found in times.items():
        whole = [pair[0] for pair in found]
        gains = [statistics.median(one[i] / this[i] for one, this in zip(alone, found, strict=True)) for i in (0, 1)]
        spread = (max(whole) - min(whole)) / statistics.median(whole)
        rows.append([name, f"{statistics.median(whole):.2f}", f"{spread:.0%}", *(f"{gain:.3f}" for gain in gains)])
    text = "\n".join(tables.table(["Run", "Seconds", "Spread", "Times as fast", "The same without start-up"], rows))
    print(text)
    if len(sys.argv) > 2:
        tables.replace_section(Path(sys.argv[2]), "ranks", text)


if __name__ == "__main__":
    main()
