"""Bad input, full disks, signals and failing devices: a clear message, and nothing lost."""

import os
import pty
import resource
import signal
import subprocess
import time

import numpy as np
import pytest


@pytest.fixture
def precious(tmp_path):
    """An output file from an earlier run. It must survive, and no other file may be left behind."""
    path = tmp_path / "out" / "draws.npy"
    path.parent.mkdir()
    path.write_text("precious")
    yield "out/draws.npy"
    assert path.read_text() == "precious"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "sample --cov bad.csv -n 5",
            "bad.csv is not a covariance matrix: its correlation matrix has the eigenvalue -1",
        ),
        ("sample --cov skew.csv -n 5", "0.2 in row 1, column 2 but 0.1 in row 2, column 1"),
        ("sample --cov wide.csv -n 5", "is 2 by 3"),
        ("sample --cov absent.csv -n 5", "cannot read absent.csv: No such file"),
        ("sample --cov out -n 5", "cannot read out: Is a directory"),
        ("sample --cov identity:3 --mean 1,2 -n 5", "the mean has 2 entries, but the covariance is 3 by 3"),
        ("sample --cov identity:2 --mean 1,x -n 5", "neither a file nor a list of numbers"),
        ("sample --cov identity:0 -n 5", "not empty"),
        ("sample --cov identity:1e9 -n 5", "from 0 to 32768"),
        ("sample --cov ar1:3:1.5 -n 5", "from -1 to 1"),
        ("sample --cov equi:5:-0.5 -n 5", "from -0.25 to 1"),
        ("sample --cov ar2:3:0.5 -n 5", "neither a file nor identity:P"),
        ("sample --model bad.csv -n 5", "bad.csv is not a model"),
        ("sample -n 5", "--cov or --model"),
        ("sample --cov identity:2", "-n is required"),
        ("sample --cov identity:2 -n 1e30", "-n must be a whole number"),
        ("sample --cov identity:2 -n 2.5", "-n must be a whole number"),
        ("sample --cov identity:2 -n -4", "-n must be a whole number"),
        ("sample --cov identity:2 -n 5 --seed 18446744073709551616", "--seed must be"),
        ("sample --cov identity:2 -n 5 --first 18446744073709551614", "pass the end of the sequence"),
        ("sample --cov identity:2 -n 5 --device tpu", "'tpu' is not a device"),
        ("sample --cov identity:2 -n 5 --threads -1", "number of threads"),
        ("sample --cov identity:2 -n 5 --dtype f16", "--dtype"),
        ("logpdf --cov identity:2 wide.csv", "wide.csv has 3 columns of numbers, but the covariance has 2"),
        ("logpdf --cov identity:2 wide.csv --columns 3-4", "has no column '3-4'"),
        ("logpdf --cov identity:2 late.csv", "late.csv, line 300001, column 2: 'oops' is not a number"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(cpu, tmp_path, precious, line, message):
    (tmp_path / "bad.csv").write_text("1,2\n2,1\n")
    (tmp_path / "skew.csv").write_text("0.8,0.2\n0.1,1.4\n")
    (tmp_path / "wide.csv").write_text("1,0,0\n0,1,0\n")
    (tmp_path / "late.csv").write_text("1,2\n" * 300000 + "1,oops\n")

    assert message in cpu.error(f"{line} -o {precious}")


def test_an_input_is_never_replaced_and_an_empty_value_is_not_a_default(cpu, tmp_path):
    (tmp_path / "data.csv").write_text("1,0\n0,1\n")

    assert "would replace an input" in cpu.error("logpdf --cov identity:2 data.csv -o ./data.csv")
    assert "would replace an input" in cpu.error("sample --cov data.csv -n 1 -o data.csv")
    assert "--seed: it is empty" in cpu.error(["sample", "--cov", "identity:2", "-n", "1", "--seed", ""])


def test_an_output_that_cannot_be_written_is_refused(cpu):
    assert "end the name in .npy or .csv" in cpu.error("sample --cov identity:2 -n 5 -o draws.xlsx")
    assert "No such file or directory" in cpu.error("sample --cov identity:2 -n 5 -o absent/draws.npy")


def test_an_impossible_size_is_refused_before_anything_is_written(cpu, precious):
    assert "needs at least 6.4e+08 GB" in cpu.error(f"sample --cov identity:8 -n 1e16 -o {precious}", status=1)


def test_a_write_that_fails_midway_leaves_the_old_file(anywhere, precious):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5_000_000, 5_000_000))

    message = anywhere.error(f"sample --cov identity:8 -n 1e6 -o {precious}", status=1, preexec_fn=limit_files)

    assert f"cannot write {precious}: File too large" in message


def test_a_full_disk_is_named(cpu, tmp_path):
    (tmp_path / "full.csv").symlink_to("/dev/full")

    assert "No space left on device" in cpu.error("sample --cov identity:2 -n 5 -o full.csv", status=1)


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_the_old_file(cpu, tmp_path, precious, interruption):
    with cpu.start(
        f"logpdf --cov identity:2 - -o {precious}",
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"1,2\n" * 100000)
        process.stdin.flush()
        while len(list((tmp_path / "out").iterdir())) < 2:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(interruption)

        assert process.wait() == -interruption


def test_replacing_a_file_keeps_its_link_and_permissions(cpu, tmp_path):
    (tmp_path / "real.csv").write_text("old")
    (tmp_path / "real.csv").chmod(0o640)
    (tmp_path / "link.csv").symlink_to("real.csv")

    cpu.run("sample --cov identity:2 -n 5 -o link.csv")

    assert (tmp_path / "link.csv").is_symlink()
    assert len((tmp_path / "real.csv").read_text().splitlines()) == 5
    assert (tmp_path / "real.csv").stat().st_mode & 0o777 == 0o640


def test_a_closed_pipe_ends_the_run(cpu):
    with cpu.start("sample --cov identity:2 -n 1e15 -o -", stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().count(b",") == 1
        process.stdout.close()

        assert process.wait(timeout=60) == -signal.SIGPIPE


def test_a_terminal_gets_a_progress_bar(cpu):
    ours, theirs = pty.openpty()
    with cpu.start("sample --cov identity:2 -n 1e15", stderr=theirs) as process:
        os.close(theirs)
        shown = os.read(ours, 1000)
        process.terminate()
    os.close(ours)

    assert b"0%" in shown


@pytest.mark.usefixtures("unsanitized")
@pytest.mark.parametrize(
    "line",
    [
        "sample -n 1e9 --cov",
        "sample -n 1e8 -o null.npy --cov",
        "wishart --df 9 -n 1e7 -o null.npy --scale",
        "clt --parent uniform --sizes 2e8 --replicates 2 --cov",
        "clt --parent uniform --sizes 2 --replicates 2e7 --cov",
    ],
)
def test_memory_does_not_grow_with_the_size_of_the_job(cpu, tmp_path, line):
    (tmp_path / "null.npy").symlink_to("/dev/null")

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (200_000_000, 200_000_000))

    assert cpu.json(f"{line} ar1:8:0.9 --threads 2", preexec_fn=limit_memory)["rank"] == 8


def fault(description):
    return {"MVNSIM_EMULATOR_FAULT": description}


@pytest.mark.parametrize(
    ("line", "copy_bytes", "message"),
    [
        ("sample --cov ar1:5:0.5 -n 1000", 1000 * 5 * 8, "value 1 of the stream's row 0"),
        ("sample --cov ar1:5:0.5 -n 1000 --dtype f32", 1000 * 5 * 4, "value 1 of the stream's row 0"),
        ("sample --cov ar1:5:0.5 -n 1000", 5 * 5 * 8, "the factored covariance"),
        ("logpdf --cov ar1:2:0.5 data.csv", 7 * 8, "the log-density of point 1"),
        ("wishart --scale ar1:3:0.5 --df 5 -n 11 --seed 1", 11 * 9 * 8, "entry (1, 1) of the stream's matrix 0"),
        ("wishart --scale ar1:3:0.5 --df 9 -n 11 --seed 1 --inverse", 11 * 9 * 8, "of the stream's matrix 0"),
        ("wishart --scale identity:1 --df 5 --logpdf variances.csv", 7 * 8, "the log-density of matrix 1"),
        ("statistics --cov ar1:3:0.5 --size 9 --replicates 11 --seed 1", 7 * 3 * 8, "a mean of replicate 1"),
        ("clt --cov ar1:3:0.5 --parent t:5 --sizes 9 --replicates 11 --seed 1", 11 * 6 * 8, "mean of replicate 1"),
    ],
)
def test_a_wrong_value_from_the_device_exits_with_3(emulated, tmp_path, precious, line, copy_bytes, message):
    (tmp_path / "data.csv").write_text("1,2\n" * 7)
    (tmp_path / "variances.csv").write_text("3\n" * 7)

    output = precious.replace(".npy", ".csv") if line.startswith("clt") else precious

    error = emulated.error(f"{line} -o {output}", status=3, environment=fault(f"wrong {copy_bytes}"))

    assert "the CPU check failed" in error
    assert message in error


def test_a_wrong_mean_from_the_device_exits_with_3(emulated):
    error = emulated.error("sample --cov ar1:5:0.5 -n 1000 --seed 1", status=3, environment=fault(f"wrong {20 * 8}"))

    assert "the mean of column 1" in error


def test_check_exits_with_3_and_names_the_failing_case(emulated):
    report = emulated.json("check --seed 1 --dtype f32", status=3, environment=fault(f"wrong {4500 * 13 * 4}"))

    assert not report["passed"]
    assert {case["p"] for case in report["cases"] if not case["passed"]} == {13}


def test_bench_exits_with_3_and_marks_the_wrong_result(emulated):
    line = "bench --quick --dims 4 --dtype f64 --operations sample,moments"

    report = emulated.json(line, status=3, environment=fault(f"wrong {40 * 4 * 8}"))

    assert [result["checked"] for result in report["results"]] == [False, True]


def test_a_card_that_fails_in_use_is_an_error_even_under_auto(emulated, precious):
    line = f"sample --cov identity:4 -n 1e5 --device auto -o {precious}"

    assert "cuSOLVER failed" in emulated.error(line, status=1, environment=fault("fail cusolverDnXpotrf 1"))
    assert "ran out of memory" in emulated.error(line, status=1, environment=fault("memory 100000"))


def test_with_no_card_cuda_is_an_error_and_auto_says_why_it_takes_the_cpu(emulated):
    line = "sample --cov identity:2 -n 5"
    no_card = fault("absent")
    fallback = emulated.run(line + " --device auto --json", environment=no_card)

    assert "no CUDA-capable device" in emulated.error(line, status=1, environment=no_card)
    assert "using the CPU: CUDA reports: no CUDA-capable device" in fallback.stderr
    assert '"device":"cpu"' in fallback.stdout
    assert "there is no cuda:3" in emulated.error(line + " --device cuda:3", status=1)
    assert "cannot be loaded" in emulated.error(line, status=1, environment={"MVNSIM_CUDA_MODULE": "absent.so"})


def test_tensor_cores_with_another_layout_are_switched_off(emulated):
    line = "sample --cov ar1:40:0.5 -n 50 --seed 1 -o -"

    assert "tensor cores off" in emulated.run("info", environment=fault("mma")).stdout
    assert emulated.run(line, environment=fault("mma")).stdout == emulated.run(line).stdout


@pytest.mark.parametrize("p", [3, 20, 40])
@pytest.mark.parametrize("dtype", ["f64", "f32"])
def test_moments_without_tensor_cores_are_those_of_the_draws(emulated, tmp_path, p, dtype):
    line = f"sample --cov ar1:{p}:0.5 -n 301 --seed 1 --dtype {dtype}"
    emulated.run(f"{line} -o x.npy")

    found = emulated.json(line, environment=fault("mma"))

    np.testing.assert_allclose(found["cov"], np.cov(np.load(tmp_path / "x.npy").T, dtype=float), rtol=0, atol=1e-13)


def test_tf32_forced_on_cublas_is_refused_only_where_it_would_apply(emulated):
    forced = {"NVIDIA_TF32_OVERRIDE": "1"}

    assert "NVIDIA_TF32_OVERRIDE" in emulated.error("sample --cov identity:129 -n 1 --dtype f32", environment=forced)
    assert emulated.json("sample --cov identity:129 -n 1", environment=forced)["n"] == 1


def test_the_emulated_device_never_calls_itself_a_gpu(emulated):
    assert emulated.json("sample --cov identity:2 -n 5")["device"] == "cuda-emulated"
