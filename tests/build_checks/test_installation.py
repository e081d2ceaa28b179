"""The installed package, as C++, C and Fortran programs and other CMake projects use it."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

ROOT = Path(__file__).resolve().parents[2]
pytestmark = pytest.mark.usefixtures("unsanitized")


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture
def prefix(build, tmp_path):
    """Moved after it was installed."""
    output_of("cmake", "--install", build, "--prefix", tmp_path / "elsewhere")
    return (tmp_path / "elsewhere").rename(tmp_path / "prefix")


def test_the_manuals_examples_run_against_the_installed_package(prefix, tmp_path):
    source = shutil.copytree(ROOT / "docs/examples", tmp_path / "examples")
    (source / "readme.cpp").write_text(re.search(r"```cpp\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1])
    with (source / "CMakeLists.txt").open("a") as file:
        file.write("add_example(readme readme.cpp)\n")
    output_of("cmake", "-S", source, "-B", tmp_path / "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path / "build")

    printed = {
        name: output_of(tmp_path / "build" / name)
        for name in ("readme", "own_study", "particles", "draws_c", "draws_fortran")
    }

    assert printed["readme"].startswith("covariance 1.00")
    assert printed["own_study"] in (ROOT / "docs/library.md").read_text()
    assert printed["draws_c"] == printed["draws_fortran"]
    table = np.loadtxt(printed["draws_c"].splitlines())
    assert table[0, 0] == pytest.approx(0.651065228867429 * 2**0.5, abs=1e-4)
    assert table[:, 2] == pytest.approx(
        stats.multivariate_normal([0, 5], [[2, 1], [1, 2]]).logpdf(table[:, :2]), abs=5e-4
    )
    assert [float(x) for x in re.findall(r"\d\.\d{4}", printed["particles"])] == pytest.approx(
        [1, 0.8], abs=4.5 * (2 / 2**14) ** 0.5
    )
    assert output_of(prefix / "bin/mvnsim", "--version").startswith("mvnsim ")


@pytest.mark.parametrize("standard", ["c99", "c23"])
def test_pkg_config_serves_strict_c(prefix, tmp_path, standard):
    folder = next(prefix.glob("lib*/**/pkgconfig"))
    flags = output_of("pkg-config", "--cflags", "--libs", folder / "mvnsim.pc").split()
    strict = [f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    output_of("cc", *strict, ROOT / "docs/examples/draws.c", *flags, "-o", tmp_path / "draws")

    assert len(output_of(tmp_path / "draws", env={"LD_LIBRARY_PATH": str(folder.parent)}).splitlines()) == 3


def test_only_the_public_interface_is_exported(build):
    headers = "".join(path.read_text() for path in (ROOT / "include/mvnsim").glob("*.h*"))
    symbols = [
        line.split(None, 2)[2] for line in output_of("nm", "-DC", "--defined-only", build / "libmvnsim.so").splitlines()
    ]

    c_functions = {symbol for symbol in symbols if symbol.startswith("mvnsim_")}
    assert c_functions == set(re.findall(r"\b(mvnsim_\w+)\(", headers))
    for symbol in set(symbols) - c_functions:
        # The last qualified name before the arguments, without its template arguments.
        name = re.sub(r"<[^<>]*(<[^<>]*>[^<>]*)*>|\[abi:\w+]", "", symbol).split("(")[0].split()[-1]
        assert name.startswith("mvnsim::"), symbol
        assert all(re.search(rf"\b{re.escape(part.strip('~='))}\b", headers) for part in name.split("::")), symbol
        assert not re.search("OnDevice|Model|Backend", name)


def test_add_subdirectory_leaks_no_test_flag_or_setting(tmp_path):
    (tmp_path / "main.cpp").write_text("#include <mvnsim/mvnsim.hpp>\nint main() {}\n")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 4.4)\nproject(user CXX)\nset(CMAKE_CXX_SCAN_FOR_MODULES OFF)\n"
        f"add_subdirectory({ROOT} mvnsim)\n"
        "add_executable(user main.cpp)\ntarget_link_libraries(user mvnsim::mvnsim)\n"
    )
    output_of("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja")

    commands = output_of("ninja", "-C", tmp_path / "build", "-t", "commands").splitlines()

    ours = next(line for line in commands if line.endswith("main.cpp") and "user.dir" in line)
    assert [word for word in ours.split() if re.match("-[DIOWfs]", word)] == [f"-I{ROOT}/include"]
    assert not any("/tests/" in line or "/cli/" in line for line in commands)
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (tmp_path / "build/CMakeCache.txt").read_text()
    assert "libmvnsim" not in (tmp_path / "build/mvnsim/cmake_install.cmake").read_text()


def test_missing_libraries_are_named_by_their_packages(tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("hwy", "tomlplusplus")]

    result = subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path, *hidden], capture_output=True, text=True, check=False)

    assert result.returncode != 0
    assert "apt-get install libhwy-dev libtomlplusplus-dev" in result.stderr
