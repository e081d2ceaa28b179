#!/usr/bin/env python3
"""Times mvnsim and each peer that can run here, one after another on the same cases."""

import argparse
import datetime
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import tables

HERE = Path(__file__).resolve().parent
Record = dict[str, Any]


@dataclass(frozen=True)
class PeerCommand:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)


def python_peer(name: str, device: str, **environment: str) -> PeerCommand:
    return PeerCommand(name, [sys.executable, "-B", str(HERE / "peers/python_peers.py"), name, device], environment)


def build_mkl_peer(folder: Path) -> PeerCommand | None:
    """Uses the MKL of the running Python environment, if it has one."""
    prefix = Path(sys.prefix)
    parts = ("intel_lp64", "sequential", "core")
    libraries = [str(path) for part in parts for path in prefix.glob(f"lib/libmkl_{part}.so.*")]
    if not libraries or not (prefix / "include/mkl.h").exists():
        return None
    program = str(folder / "mvnsim_peer_mkl")
    flags = ["-std=c++23", "-O2", "-fopenmp", f"-isystem{prefix}/include", f"-Wl,--no-as-needed,-rpath,{prefix}/lib"]
    subprocess.run(["c++", *flags, HERE / "peers/mkl.cpp", *libraries, "-o", program], check=True)
    return PeerCommand("MKL", [program])


def peers_for(device: str, binaries: Path) -> list[PeerCommand]:
    if device == "cpu":
        mkl = build_mkl_peer(binaries)
        threaded = python_peer("NumPy on threads", "cpu", OPENBLAS_NUM_THREADS="1")
        return [
            *([mkl] if mkl else []),
            threaded,
            *(python_peer(n, "cpu") for n in ("NumPy", "SciPy", "PyTorch", "JAX")),
        ]
    if device == "cuda-emulated":  # A rehearsal, in which NumPy runs the code that it shares with CuPy.
        curand = PeerCommand("cuRAND + cuBLAS", [str(binaries / "mvnsim_peer_curand_emulated")])
        return [curand, *(python_peer(name, "cpu") for name in ("PyTorch", "NumPy", "JAX"))]
    curand = PeerCommand("cuRAND + cuBLAS", [str(binaries / "mvnsim_peer_curand")])
    return [curand, *(python_peer(name, "cuda") for name in ("PyTorch", "CuPy", "JAX"))]


def run_peer(peer: PeerCommand, arguments: list[str], seconds: float | None) -> tuple[list[Record], str]:
    """Returns its results, and what went wrong, if anything."""
    environment = {**os.environ, **peer.environment}
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # They would hold OpenBLAS to an older processor's code.
        environment.pop(name, None)
    with subprocess.Popen([*peer.command, *arguments], env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            output = process.communicate(timeout=seconds)[0]
            problem = f"exit status {process.returncode}" if process.returncode else ""
        except subprocess.TimeoutExpired:
            process.kill()
            output, problem = process.communicate()[0], "ran out of time"
    return [json.loads(line) for line in output.splitlines() if line.startswith("{") and line.endswith("}")], problem


def gemm_rates() -> dict[str, float]:
    """Floating-point operations a second of NumPy's BLAS, at its best of three."""
    rates = {}
    for name, dtype in (("f64", np.float64), ("f32", np.float32)):
        a, b, out = np.random.default_rng(1).random((3, 3072, 3072)).astype(dtype)
        seconds = []
        for _ in range(3):
            start = time.perf_counter()
            np.matmul(a, b, out=out)
            seconds.append(time.perf_counter() - start)
        rates[name] = 2 * 3072**3 / min(seconds)
    return rates


def compare(arguments: argparse.Namespace) -> Record:
    deadline = time.monotonic() + arguments.seconds if arguments.seconds else None
    command = [arguments.binaries / "mvnsim", "bench", "--json", "--device", arguments.device, *arguments.bench]
    report: Record = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    report.update(commit=arguments.commit, date=datetime.date.today().isoformat(), peers=[], problems={})
    cases = [tables.case_name(r) for r in report["results"] if tables.is_compared(r)]
    cases.sort(key=lambda case: list(tables.TITLES).index(case.split(":")[0]))

    peers = peers_for(report["device"], arguments.binaries)
    for done, peer in enumerate(peers):
        print(f"timing {peer.name}", file=sys.stderr, flush=True)
        if peer.command[0] == sys.executable and arguments.python_libraries is not None:
            peer.environment["LD_LIBRARY_PATH"] = arguments.python_libraries
        share = deadline and max(deadline - time.monotonic(), 1) / (len(peers) - done)
        results, problem = run_peer(peer, [str(report["values"]), *cases], share)
        report["peers"] += results
        if problem:
            report["problems"][peer.name] = problem
        arguments.save.write_text(json.dumps(report, indent=1))
    if report["device"] == "cpu":
        report["blas_flop_per_second"] = gemm_rates()
        arguments.save.write_text(json.dumps(report, indent=1))
    return report


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options go to `mvnsim bench`.", allow_abbrev=False
    )
    parser.add_argument("--device", default="auto")
    parser.add_argument("--binaries", type=Path, default=HERE.parent / "build/release")
    parser.add_argument("--save", type=Path, default=HERE.parent / "build/comparison.json", help="where the JSON goes")
    parser.add_argument("--load", type=Path, help="time nothing, and use JSON that was saved before")
    parser.add_argument("--page", type=Path, help="a Markdown page whose tables for this kind of device are rewritten")
    parser.add_argument("--commit", default="unknown")
    parser.add_argument("--python-libraries", metavar="PATHS", help="LD_LIBRARY_PATH for the Python peers")
    parser.add_argument("--seconds", type=float, help="a limit on the whole run, which the peers share")
    arguments, bench = parser.parse_known_args()
    arguments.bench = bench

    report = json.loads(arguments.load.read_text()) if arguments.load else compare(arguments)
    print(tables.render(report))
    if arguments.page and not bench:  # A part of the grid never replaces the whole.
        tables.rewrite(arguments.page, report)
    if report["problems"]:
        sys.exit(f"peers with problems: {report['problems']}")


if __name__ == "__main__":
    main()
