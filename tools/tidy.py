#!/usr/bin/env python3
"""Runs clang-tidy on every source file of a configured build. Usage: tidy.py BUILD [PATTERN]

clang-tidy cannot parse CUDA 13, so it reads the kernels as the emulated device compiles them.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
KEPT_FLAGS = ("-D", "-I", "-std=", "-m", "-fopenmp", "-Ofast", "-isystem", "/")


def clang_commands(build: Path) -> dict[tuple[str, str], list[str]]:
    """The flags of each file, once for each instruction set that it is built for."""
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        compiler, *words = shlex.split(entry["command"])
        if "nvcc" not in compiler and not re.search("/site-packages/|cmake_pch", entry["file"]):
            words = [word for word in words if word != entry["file"] and "cmake_pch" not in word]
            flags = [word for word in words if word.startswith(KEPT_FLAGS)]
            commands[entry["file"], next((flag for flag in flags if flag.startswith("-march")), "")] = flags
    for example in (ROOT / "docs/examples").glob("*.c*"):
        commands[str(example), ""] = (
            ["-std=c++23", f"-I{ROOT}/include"] if example.suffix != ".c" else ["-xc", f"-I{ROOT}/include"]
        )
    mkl_headers = Path(sys.prefix) / "include"
    if (mkl_headers / "mkl.h").exists():
        commands[str(ROOT / "bench/peers/mkl.cpp"), ""] = ["-std=c++23", "-fopenmp", f"-isystem{mkl_headers}"]
    return commands


def is_clean(file: str, flags: list[str]) -> bool:
    # The build's compiler supplies the standard library, and its own folder omp.h and the sanitizers' headers.
    own_headers = subprocess.run(["c++", "-print-file-name=include"], capture_output=True, text=True, check=True).stdout
    flags = [*flags, f"-idirafter{own_headers.strip()}", f"--gcc-install-dir={Path(own_headers).parent}"]
    command = [str(Path(sys.prefix) / "bin/clang-tidy"), "--quiet", file, "--", "-xc++", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    pattern = sys.argv[2] if len(sys.argv) > 2 else ""
    jobs = [(file, flags) for (file, _), flags in clang_commands(Path(sys.argv[1])).items() if re.search(pattern, file)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = list(pool.map(lambda job: is_clean(*job), jobs))
    print(f"clang-tidy: {sum(clean)} of {len(clean)} files are clean")
    sys.exit(0 if all(clean) else 1)


if __name__ == "__main__":
    main()
