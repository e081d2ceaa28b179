"""What the compilers made of the source."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
pytestmark = pytest.mark.usefixtures("unsanitized")


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_no_vector_code_can_be_linked_into_another_instruction_set(build):
    folders = list(build.glob("kernels/cpu/CMakeFiles/mvnsim_*.dir/vector"))
    assert folders
    for folder in folders:
        name = folder.parent.name.removeprefix("mvnsim_").removesuffix(".dir")
        code = [
            line.split()[2]
            for line in output_of("nm", "--defined-only", *folder.glob("*.o")).splitlines()
            if " W " in line or " T " in line
        ]

        assert code
        assert [
            symbol for symbol in code if f"3cpu{len(name)}{name}" not in symbol and not re.search(r"3hwy\dN_", symbol)
        ] == []


def test_fast_math_does_not_change_the_stream_in_a_users_kernel(build):
    if not (build / "libmvnsim_cuda.so").exists() or not shutil.which("nvcc"):
        pytest.skip("this build found no CUDA toolkit")
    command = [
        "nvcc",
        "-std=c++20",
        "-ptx",
        "-I",
        ROOT / "include",
        Path(__file__).with_name("user_kernel.cu"),
        "-o",
        "-",
    ]

    def arithmetic(*flags):
        # Flushing to zero is harmless, because the stream has no subnormal values.
        return sorted(
            re.findall(
                r"^\s+(?!ld|st|mov|selp)([\w.]+\.f(?:32|64)\S*)\s",
                output_of(*command, *flags).replace(".ftz", ""),
                re.M,
            )
        )

    plain = arithmetic()
    assert {"fma.rn.f32", "fma.rn.f64"} <= set(plain)
    # Roots and quotients refine these estimates until they are exactly rounded.
    estimates = {"rsqrt.approx.f32", "rsqrt.approx.f64", "rcp.approx.f64"}
    assert all(".rn." in name or name in {"min.f32", "neg.f32", "neg.f64", *estimates} for name in plain)
    assert arithmetic("--use_fast_math") == plain


def test_under_nvcc_a_users_functors_become_kernels_or_errors(build, tmp_path):
    if not (build / "libmvnsim_cuda.so").exists() or not shutil.which("nvcc"):
        pytest.skip("this build found no CUDA toolkit")
    source = ROOT / "docs/examples/own_study.cpp"
    (tmp_path / "host_only.cu").write_text(source.read_text().replace("MVNSIM_INLINE ", ""))
    command = ["nvcc", "-std=c++20", "-ptx", "-x", "cu", "-I", ROOT / "include", "-o", "-"]

    kernels = output_of(*command, source).split(".entry")[1:]
    refused = subprocess.run([*command, tmp_path / "host_only.cu"], capture_output=True, text=True, check=False)

    assert ["st.global.f64" in kernel for kernel in kernels] == [True, True]
    assert refused.returncode != 0
    assert re.search("error.*LargestRoot", refused.stderr)
