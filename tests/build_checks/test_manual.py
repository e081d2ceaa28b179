"""The manual's shell and C++ examples, as they stand in its pages. tests/python runs those in Python."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
pytestmark = pytest.mark.usefixtures("unsanitized")

# What the C++ fragments take for granted.
CONTEXT = """
const mvnsim::Matrix<double> scale{{2, 1, 0}, {1, 2, 1}, {0, 1, 2}};
const mvnsim::Normal<double> normal({0, 1, 2}, scale);
const auto rows = normal.sample(100, {.seed = 1});
const std::vector<double> values{0, 1};
double data[8000], device_data[3000];
void* stream = nullptr;
void consume(mvnsim::MatrixView<const double>) {}
"""
KERNEL_CONTEXT = """
#define __global__
const struct { unsigned x; } blockIdx{0}, blockDim{1}, threadIdx{0};
const mvnsim::Normal<float> normal({0, 0, 0, 0}, mvnsim::Matrix<double>{{1,0,0,0}, {0,1,0,0}, {0,0,1,0}, {0,0,0,1}});
"""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.S)


def commands_of(page):
    """Those that run mvnsim, with fewer rows in the files that they write."""
    found = [
        block for block in blocks(page, "sh") + blocks(page, "bash") if re.search("mvnsim [a-z]|dev run [a-z]", block)
    ]
    script = "".join(found).replace("./dev run", "mvnsim").replace("./dev build\n", "")
    return re.sub(r"(-n|--replicates) 1e[67](?=.* -o \w+\.npy)", r"\1 1e4", script)


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)])
def test_the_commands_run_and_print_what_is_shown(build, tmp_path, page):
    script = commands_of(page)
    for needed, module in (("mpirun", "mpi"), ("emulated", "cuda_emulated")):
        if needed in script and not (build / f"libmvnsim_{module}.so").exists():
            pytest.skip(f"this build has no libmvnsim_{module}.so")
    rng = np.random.default_rng(1)
    for name in ("milk.csv", "data.csv"):
        table = rng.normal(26000, 2000, (60, 5))
        np.savetxt(tmp_path / name, table, "%.0f", ",", header="L1,L2,L3,L4,L5", comments="")
    (tmp_path / "returns.json").write_text('{"mean": [0, 0, 0], "cov": [[1, 0, 0], [0, 2, 1], [0, 1, 3]]}')
    (tmp_path / "level.toml").write_text(blocks("studies.md", "toml")[0])
    (tmp_path / "grid.toml").write_text('p = 2\nparent = "uniform"\nn = 10\nreplicates = 1000\n')
    (tmp_path / "build").mkdir()
    (tmp_path / "build/release").symlink_to(build)
    # Slurm's part is played by mpirun, and by one task of the array.
    script = script.replace("srun --mpi=pmix", "mpirun -n 2").replace("toml --device cuda", "toml")
    script = script.replace("7 --device cuda", "7").replace("mpirun", "mpirun --allow-run-as-root --oversubscribe")
    environment = {"PATH": f"{build}:{os.environ['PATH']}", "SLURM_ARRAY_TASK_ID": "3"}
    environment |= {"MVNSIM_PYTHON": sys.executable, "PYTHONPATH": str(build / "python")}

    result = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True, check=False
    )

    assert result.returncode == 0, result.stderr
    for shown in blocks(page, "text"):
        assert " ".join(shown.split()) in " ".join(result.stdout.split())


def test_the_cpp_fragments_compile_and_run(build, tmp_path):
    fragments = [block for page in PAGES for block in blocks(page, "cpp") if "int main" not in block]
    source, calls = "#include <mvnsim/mvnsim.hpp>\n", ""
    for i, fragment in enumerate(fragments):
        if "__global__" in fragment:
            launch = "void run() { float x[4]{}; step(noise, 7, 0, x); }"
            source += f"namespace n{i} {{{KERNEL_CONTEXT}{fragment}{launch} }}\n"
        else:
            source += f"namespace n{i} {{{CONTEXT}void run() {{\n{fragment}}} }}\n".replace("10'000'000'000", "10'000")
        calls += f"n{i}::run(); "
    (tmp_path / "fragments.cpp").write_text(f"{source}int main() {{ {calls}}}\n")
    flags = ["-std=c++23", f"-I{ROOT}/include", f"-L{build}", f"-Wl,-rpath,{build}", "-lmvnsim"]
    subprocess.run(["c++", "fragments.cpp", *flags], cwd=tmp_path, check=True)

    assert len(fragments) >= 7
    assert subprocess.run(["./a.out"], cwd=tmp_path, check=False).returncode == 0


def test_every_link_leads_to_a_file_and_a_heading():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
            path = (ROOT if page == "README.md" else ROOT / "docs") / (target or page)
            assert path.exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], (page, anchor)
