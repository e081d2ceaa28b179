#!/usr/bin/env python3
"""Tests and times mvnsim on this node's GPU. With no STAGE it runs them all, in under eight minutes.

Each stage has a time limit, and a failure does not stop the later ones. Logs, JSON and summary.md are written to the
results folder as they come. The stage `rebuild` runs only when it is named: it compiles source/ for this card and
replaces the CUDA module in bin/.
"""

import argparse
import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
BIN = HERE / "bin"
MVNSIM = BIN / "mvnsim"
Command = Sequence[str | Path]


class Run:
    """The settings, and the state of the current stage."""

    def __init__(self, results: Path, rehearsal: bool) -> None:
        self.results = results
        self.rehearsal = rehearsal
        self.deadline = 0.0
        self.problems: list[str] = []
        self.text = ""
        self.environment = {**os.environ, "MVNSIM_CUDA_MODULE": "", "MVNSIM_CUDA_PATH": ""}
        if rehearsal:
            self.environment["MVNSIM_CUDA_MODULE"] = str(BIN / "libmvnsim_cuda_emulated.so")
        compiler = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve()
        toolkit = Path(os.environ.get("CUDA_HOME") or compiler.parent.parent)
        self.environment["PATH"] = os.pathsep.join([os.environ.get("PATH", ""), str(toolkit / "bin")])
        self.inherited_libraries = os.environ.get("LD_LIBRARY_PATH", "")
        libraries = [str(BIN), self.inherited_libraries, str(toolkit / "lib64"), str(toolkit / "lib")]
        self.environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, libraries))

    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    def call(self, name: str, command: Command, **environment: str) -> str:
        """Saves the output as NAME.log, notes any failure, and returns standard output."""
        path = self.results / "logs" / f"{name}.log"
        words = [str(word) for word in command]
        if not shutil.which(words[0], path=self.environment["PATH"]):
            if not self.rehearsal:
                self.problems.append(f"{words[0]} is not installed")
            self.text += f"{name} did not run: {words[0]} is not installed.\n"
            return ""
        with path.open("w") as log, path.with_suffix(".out").open("w+") as output:
            print("$", shlex.join(words), file=log, flush=True)
            with subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=log,
                cwd=self.results,
                env={**self.environment, **environment},
                start_new_session=True,
            ) as process:
                try:
                    if status := process.wait(self.seconds_left()):
                        self.problems.append(f"{name} exited with {status}")
                except subprocess.TimeoutExpired:
                    self.problems.append(f"{name} ran out of time")
                finally:
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
            output.seek(0)
            return output.read()

    def call_under(self, name: str, tool: list[str], command: Command) -> str:
        """NVIDIA's tools need a driver, so a rehearsal only has them read their options, and runs the command alone."""
        if not self.rehearsal:
            return self.call(name, [*tool, *command])
        if shutil.which(tool[0]):
            reply = subprocess.run([*tool, "true"], capture_output=True, text=True, check=False)
            if complaint := re.search(r".*(option|argument|--help).*", reply.stdout + reply.stderr, re.I):
                self.problems.append(complaint[0])
            self.text += f"{name}: {tool[0]} {'refused' if complaint else 'took'} its options.\n"
        return self.call(name, command)

    def bench(self, options: str) -> list[str | Path]:
        return [MVNSIM, "bench", "--device", "cuda", *options.split()]


def stage_info(run: Run) -> None:
    run.call("nvidia-smi", ["nvidia-smi", "-q"])
    run.call("nvcc", ["nvcc", "--version"])
    run.text += run.call("info", [MVNSIM, "info"])


def stage_tests(run: Run) -> None:
    back_end = "emulated" if run.rehearsal else "gpu"
    output = run.call("tests", [BIN / "mvnsim_tests", f"--gtest_filter=*/{back_end}:CpuVariants.*"])
    if "The back end is not available" in output:
        run.problems.append("the tests found no GPU")
    run.text += "".join(
        line for line in output.splitlines(True) if line.startswith(("[  PASSED", "[  FAILED", "[  SKIP"))
    )
    run.call("check", [MVNSIM, "check", "--device", "cuda", "--seed", "1"])


def stage_embedding(run: Run) -> None:
    """The device header and a graph in a user's program, and arrays shared with PyTorch, JAX and CuPy."""
    emulated = {"MVNSIM_CUDA_MODULE": "none"} if run.rehearsal else {}  # A real kernel cannot run on emulated memory.
    output = run.call("particles", [BIN / "mvnsim_example_particles"], **emulated)
    if output != run.call("particles-on-cpu", [BIN / "mvnsim_example_particles"], MVNSIM_CUDA_MODULE="none"):
        run.problems.append("the particles differ between the card and the host loop")
    # The Python libraries bring their own copies of NVIDIA's, which the toolkit's must not displace.
    command: Command = [sys.executable, "-B", HERE / "python/frameworks.py", "cpu" if run.rehearsal else "cuda"]
    run.text += output + run.call("frameworks", command, LD_LIBRARY_PATH=f"{BIN}:{run.inherited_libraries}")


def stage_sanitizer(run: Run) -> None:
    def sanitize(tool: str) -> str:
        # The other two must see cuBLAS's and cuSOLVER's kernels, to know what those wrote.
        only_ours = ["--kernel-name", "kns=mvnsim"] if tool in ("racecheck", "synccheck") else []
        options = ["--tool", tool, "--error-exitcode", "9", "--print-limit", "20", *only_ours]
        check: Command = [MVNSIM, "check", "--device", "cuda", "--seed", "1", "--threads", "2", "--json"]
        output = run.call_under(tool, ["compute-sanitizer", *options], check)
        if '"passed":true,"cases"' not in output:  # It can exit with 0 after the program has crashed.
            run.problems.append(f"the check did not pass under {tool}")
        return "".join(f"{tool}: {line.strip('= ')}\n" for line in output.splitlines() if "SUMMARY" in line)

    with ThreadPoolExecutor() as pool:
        summaries = list(pool.map(sanitize, ("memcheck", "racecheck", "initcheck", "synccheck")))
    run.text += "".join(summaries)


def stage_large(run: Run) -> None:
    """Over 2^32 values in one array through each path, over 2^32 rows in chunks, and the extremes of a study."""
    values, rows = ("1e5", "3e5") if run.rehearsal else ("4.4e9", "5e9")
    one_array = run.bench(f"--quick --values {values} --dtype f32 --dims 8,40,200 --operations sample,logpdf,moments")
    run.text += run.call("large-array", one_array)
    run.text += run.call(
        "large-stream", [MVNSIM, "sample", "--device", "cuda", "--cov", "ar1:4:0.9", "-n", rows, "--seed", "1"]
    )
    for n, replicates in (("1e5", "2"), ("10", "1e4")) if run.rehearsal else (("1e9", "20"), ("10", "1e8")):
        study = f"clt --device cuda --cov ar1:8:0.9 --parent exponential --sizes {n} --replicates {replicates} --seed 1"
        run.text += run.call(f"large-clt-{n}", [MVNSIM, *study.split()])


def stage_variants(run: Run) -> None:
    """Each path at each dimension that it can take. The switch points in kernels/cuda/tuning.hpp come from this."""
    small, middle, large = [2, 4, 8, 12, 16], [24, 32, 48, 64, 96, 128, 160], [256, 512]
    paths = {"rows": small, "tiles": small + middle, "tiles-fma": small + middle, "cublas": small + middle + large}
    jobs = [(path, "sample,logpdf", dims) for path, dims in paths.items()]
    jobs += [("rows", "wishart,clt", [4, 8, 12, 16]), ("tiles-fma", "clt", [8]), ("cublas", "wishart,clt", [8, 12, 16])]
    rates: dict[tuple[str, str, int], dict[str, float]] = {}
    for path, operations, dims in jobs:
        command = run.bench(f"--quick --json --operations {operations} --dims {','.join(map(str, dims))}")
        output = run.call(f"variants-{path}-{operations.split(',')[0]}", command, MVNSIM_CUDA_PATH=path)
        for result in json.loads(output)["results"] if output else []:
            rates.setdefault((result["operation"], result["dtype"], result["p"]), {})[path] = result[
                "values_per_second"
            ]
    run.text += f"Billions of values a second.\n{'':20}{''.join(f'{path:>11}' for path in paths)}  fastest\n"
    for (operation, dtype, p), by_path in sorted(rates.items()):
        cells = "".join(f"{by_path[path] / 1e9:11.3g}" if path in by_path else " " * 11 for path in paths)
        run.text += f"{operation:8}{dtype:5}{p:7}{cells}  {max(by_path, key=by_path.__getitem__)}\n"


def stage_peers(run: Run) -> None:
    options = ["--device", "cuda", "--binaries", str(BIN), "--save", "comparison.json"]
    options += ["--commit", (HERE / "COMMIT").read_text().strip(), "--seconds", f"{run.seconds_left() - 8:.0f}"]
    # The Python libraries bring their own copies of NVIDIA's, which the toolkit's must not displace.
    options += ["--python-libraries", run.inherited_libraries, *(["--quick"] if run.rehearsal else [])]
    run.text += run.call("peers", [sys.executable, "-B", HERE / "bench/compare.py", *options])


def stage_ncu(run: Run) -> None:
    headlines = [("RowDraws", "sample", "f64", 8), ("RowDraws", "sample", "f32", 8), ("RowForms", "logpdf", "f64", 8)]
    headlines += [
        ("TileDraws", "sample", "f64", 64),
        ("TileForms", "logpdf", "f64", 32),
        ("TileDraws", "sample", "f32", 64),
        ("SmallItems", "wishart", "f64", 8),
        ("SegmentSums", "clt", "f64", 8),
    ]
    for kernel, operation, dtype, p in headlines:
        name = f"ncu-{operation}-{dtype}-{p}"
        # The first launches are the start-up check and the warm-up.
        which = [
            "--kernel-name-base",
            "demangled",
            "--kernel-name",
            f"regex:{kernel}",
            "--launch-skip",
            "3",
            "--launch-count",
            "1",
        ]
        bench = run.bench(
            f"--quick --operations {operation} --dtype {dtype} --dims {p} --values {'1e4' if run.rehearsal else '1e8'}"
        )
        output = run.call_under(name, ["ncu", "--set", "full", "--clock-control", "none", *which], bench)
        wanted = (
            "Duration",
            "DRAM Throughput",
            "Compute (SM) Throughput",
            "Issue Slots Busy",
            "Achieved Occupancy",
            "==ERROR==",
        )
        lines = [" ".join(line.split()) for line in output.splitlines() if line.strip().startswith(wanted)]
        run.text += f"{name}: {'; '.join(lines) or 'no counters'}\n"
        if not lines and not run.rehearsal:
            run.problems.append(f"{name} profiled no kernel")


def stage_rebuild(run: Run) -> None:
    build = HERE / "rebuild"
    architecture = "90-real" if run.rehearsal else "native"
    settings = ["-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_CUDA_ARCHITECTURES={architecture}"]
    plain = {"LD_LIBRARY_PATH": run.inherited_libraries}
    run.call("configure", ["cmake", "-S", HERE / "source", "-B", build, *settings], **plain)
    run.call("compile", ["cmake", "--build", build, "-j", str(os.cpu_count())], **plain)
    if not run.problems:
        shutil.copy(build / "libmvnsim_cuda.so", BIN)


# With each one's limit in seconds. Time that a stage does not need goes to the later ones.
STAGES: dict[str, tuple[Callable[[Run], None], int]] = {
    "info": (stage_info, 15),
    "tests": (stage_tests, 90),
    "embedding": (stage_embedding, 45),
    "sanitizer": (stage_sanitizer, 75),
    "large": (stage_large, 25),
    "variants": (stage_variants, 45),
    "ncu": (stage_ncu, 50),
    "peers": (stage_peers, 165),
    "rebuild": (stage_rebuild, 400),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=", ".join(STAGES))
    parser.add_argument("--results", type=Path, default=HERE / "results", metavar="FOLDER")
    parser.add_argument("--rehearse", action="store_true", help="use the emulated device, and peers on the CPU")
    arguments = parser.parse_args()
    if unknown := set(arguments.stages) - set(STAGES):
        parser.error(f"no such stage: {', '.join(unknown)}")

    results = arguments.results.resolve()
    (results / "logs").mkdir(parents=True, exist_ok=True)
    run = Run(results, arguments.rehearse)
    run.deadline = time.monotonic()
    failed = []
    for name in arguments.stages or [name for name in STAGES if name != "rebuild"]:
        stage, seconds = STAGES[name]
        start = time.monotonic()
        run.deadline, run.problems, run.text = max(run.deadline, start) + seconds, [], ""
        try:
            stage(run)
        except Exception as error:
            run.problems.append(repr(error))
        verdict = f"FAILED ({'; '.join(run.problems)})" if run.problems else "passed"
        rehearsed = " in a rehearsal without a GPU" if run.rehearsal else ""
        line = f"{name}: {verdict}{rehearsed}, {time.monotonic() - start:.0f} s"
        print(line, flush=True)
        failed += [name] if run.problems else []
        with (results / "summary.md").open("a") as summary:
            summary.write(f"## {line}\n\n```\n{run.text}```\n\n")
        with tarfile.open(results / "logs.tar.gz", "w:gz") as archive:
            archive.add(results / "logs", "logs")
    print(f"The results are in {results}.")
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
