"""Absurd sizes and lying files, under a cap on memory and on processor time. docs/limits.md states the limits."""

import re
import resource
import subprocess

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("unsanitized")


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def complaint(cpu, line, **options):
    command = [*cpu.arguments(line), "--threads", "2"]
    result = subprocess.run(command, cwd=cpu.folder, capture_output=True, preexec_fn=capped, check=False, **options)
    assert result.returncode in (1, 2), result
    assert not [*cpu.folder.glob("out*"), *cpu.folder.glob(".mvnsim*")]
    return result.stderr.decode()


def npy(shape, values=6, order=False):
    header = f"{{'descr': '<f8', 'fortran_order': {order}, 'shape': {shape}, }}".ljust(117).encode() + b"\n"
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + np.arange(1.0, values + 1).tobytes()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sample --cov identity:32769 -n 1", "32768"),
        ("sample --cov identity:15000 -n 1", "memory"),
        ("sample --cov identity:9 -n 9e18 -o out.npy", "GB free"),
        ("sample --cov identity:9 -n 9e18 -o out.csv", "GB free"),
        ("wishart --scale identity:8193 --df 9000 -n 1", "8192"),
        ("wishart --scale identity:3 --df 1e16 -n 1", "1e15"),
        ("wishart --scale identity:300 --df 400 -n 9e18 -o out.npy", "GB free"),
        ("statistics --cov identity:3 --size 5 --replicates 1e15 -o out.npy", "GB free"),
        ("statistics --cov identity:3 --size 1e13 --replicates 1 -o out.npy", "1000000000000"),
        ("clt --cov identity:8193 --sizes 5 --replicates 1", "8192"),
        ("clt --cov identity:3 --sizes 5 --replicates 1e16", "1000000000000000"),
        ("clt --cov identity:3 --sizes 5 --replicates 9 --seed 1 --shard 1/1e7 -o out", "1000000"),
        ("probability --cov identity:3001 --lower 0", "3000"),
        ("risk --cov identity:2 --weights 1,1 -n 1e19", "-n"),
        ("bench --operations sample --dims 8 --values 1e15", "memory"),
        ("bench --dims 1e6", "4096"),
        ("fit /dev/zero", "/dev/zero"),
        ("sample --model /dev/zero -n 1", "/dev/zero"),
        ("sample --cov /dev/zero -n 1", "/dev/zero"),
        ("study /dev/zero", "/dev/zero"),
        ("merge /dev/zero", "/dev/zero"),
    ],
)
def test_an_absurd_size_is_refused_at_once(cpu, line, cause):
    assert cause in complaint(cpu, line)


@pytest.mark.parametrize("command", ["fit", "pca", "outliers", "normality", "boxcox --joint"])
def test_a_table_that_is_too_wide_is_refused(cpu, tmp_path, command):
    np.save(tmp_path / "wide.npy", np.random.default_rng(1).uniform(1, 2, (3, 2**20 + 1)))

    assert "1048576 columns" in complaint(cpu, f"{command} wide.npy")


LIES = {
    "more rows": npy((10**15, 2)),
    "more columns": npy((3, 10**6)),
    "a size that overflows": npy((2**62, 4)),
    "a square that overflows": npy((2**32, 2**32), 0),
    "no columns": npy((10**18, 0), 0),
    "more rows by columns": npy((10**15, 2), order=True),
    "a number that overflows": npy(f"({10**30}, 2)"),
    "a header of 4 GB": b"\x93NUMPY\2\0\xff\xff\xff\xff{",
    "half a value": npy((3, 2))[:-4],
    "half a header": npy((3, 2))[:50],
}


@pytest.mark.parametrize("lie", LIES)
@pytest.mark.parametrize("command", ["logpdf --cov identity:2 {} -o out.npy", "outliers {}", "sample --cov {} -n 1"])
def test_a_lying_npy_header_is_refused_in_a_file_and_in_a_pipe(cpu, tmp_path, lie, command):
    (tmp_path / "lie.npy").write_bytes(LIES[lie])

    assert "lie.npy" in complaint(cpu, command.format("lie.npy"))
    assert re.search("standard input|GB free|above the limit", complaint(cpu, command.format("-"), input=LIES[lie]))


def test_a_table_larger_than_memory_streams_or_says_so(cpu, tmp_path):
    rows = 3 * 10**8
    with (tmp_path / "large.npy").open("wb") as file:
        file.write(npy((rows, 1)))
        file.truncate(128 + 8 * rows)

    assert cpu.json("fit large.npy --threads 2", preexec_fn=capped)["mean"] == pytest.approx([21 / rows])
    assert "memory" in complaint(cpu, "outliers large.npy")
