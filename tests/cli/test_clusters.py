"""Ranks, shards and checkpoints, against one undivided run."""

import json
import lzma
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

CLT = "clt --cov ar1:3:0.5 --parent exponential --sizes 2,10,40 --replicates 301 --seed 7"
LONG = "clt --cov ar1:3:0.5 --parent exponential --sizes 30,50 --seed 7 --threads 1"
ENDLESS = f"{LONG} --replicates 1e13"
GRID = """
covariance = "ar1:P:0.9"
p = [1, 3]
parent = ["normal", "t:3", "data:table.csv"]
n = [6, 20]
shift = [0, 0.5]
replicates = 41
seed = 7
"""
VARYING = ("seconds", "values_per_second", "rows_checked_on_cpu", "replicates_checked_on_cpu", "output")
STORED = Path(__file__).parent / "stored"


@pytest.fixture(autouse=True)
def files(tmp_path):
    np.savetxt(tmp_path / "table.csv", np.random.default_rng(1).gamma(2, size=(30, 2)), delimiter=",")
    (tmp_path / "grid.toml").write_text(GRID)


@pytest.fixture
def mpi(build, unsanitized):
    if not (build / "libmvnsim_mpi.so").exists() or not shutil.which("mpirun"):
        pytest.skip("this build has no MPI")


def launch(command, *ranks):
    """Each rank is a command line, or a pair of one and its own options for mpirun."""
    words = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    for rank in ranks:
        line, own = (rank, []) if isinstance(rank, str) else rank
        words += ["-n", "1", *own, *command.arguments(line), ":"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(words[:-1], cwd=command.folder, env=command.environment, text=True, **pipes)


def ended(process, status=0):
    try:
        output, notes = process.communicate(timeout=50)
    finally:
        process.terminate()
    assert process.returncode == status, notes
    return output, notes


def on_ranks(command, line, count):
    return json.loads(ended(launch(command, *[f"{line} --json"] * count))[0])


def one_complaint(process, status=2):
    output, notes = ended(process, status)
    assert (output, notes.count("mvnsim: "), "MPI_ABORT" in notes) == ("", 1, False), notes
    return notes


def results(report):
    return {key: value for key, value in report.items() if key not in VARYING}


def replicates_in(path):
    lines = path.read_text().splitlines()[2:] if path.exists() else []
    return [sum(node["count"] for node in json.loads(line)["subtrees"]) for line in lines]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def replicates_for(command, seconds):
    return int(3e5 * seconds / command.json(f"{LONG} --replicates 3e5")["seconds"])


def ranks_of(launcher):
    children = [
        int(pid) for path in Path(f"/proc/{launcher.pid}/task").glob("*/children") for pid in path.read_text().split()
    ]
    return sorted(children)


def with_checksum(body):
    crc = lzma.compress(body, check=lzma.CHECK_CRC64, preset=0)
    index_bytes = (int.from_bytes(crc[-8:-4], "little") + 1) * 4
    check = int.from_bytes(crc[-12 - index_bytes - 8 : -12 - index_bytes], "little")
    return b'{"format":"mvnsim-partial","format_version":1,"crc64":"%016x"}\n' % check + body


@pytest.mark.parametrize(
    "line",
    [
        CLT,
        "clt --cov identity:2 --sizes 5 --replicates 2 --seed 1 --dtype f32",
        "study grid.toml",
        "sample --cov ar1:3:0.5 -n 30001 --first 5 --seed 7",
        "wishart --scale ar1:3:0.5 --df 4.5 -n 1001 --seed 7",
    ],
)
def test_any_number_of_ranks_gives_the_same_report(mpi, anywhere, line):
    alone = results(anywhere.json(line))

    assert [results(on_ranks(anywhere, line, count)) for count in (1, 2, 3)] == [alone] * 3


@pytest.mark.parametrize(
    "line",
    [
        "sample --cov ar1:20:0.5 -n 1001 --first 5 --dtype f32",
        "sample --cov equi:3:1 -n 2",
        "wishart --scale ar1:3:0.5 --df 4.5 --inverse -n 100",
    ],
)
def test_ranks_write_one_file_with_one_fresh_seed(mpi, anywhere, tmp_path, line):
    for count in (2, 3):
        seed = on_ranks(anywhere, f"{line} -o together.npy", count)["seed"]
        anywhere.run(f"{line} --seed {seed} -o alone.npy")

        assert (tmp_path / "together.npy").read_bytes() == (tmp_path / "alone.npy").read_bytes()


def test_a_message_of_several_pieces_arrives_whole(mpi, cpu):
    line = "sample --cov ar1:2950:0.5 -n 4200 --seed 1"

    together = ended(launch(cpu, line, line))[0]

    numbers = [text[text.index("mean") : text.index("seconds")] for text in (together, cpu.run(line).stdout)]
    assert numbers[0] == numbers[1]


def test_a_rank_whose_own_factor_differs_takes_the_roots(mpi, emulated, tmp_path):
    line = "sample --cov ar1:7:0.5 -n 100 --seed 1"
    emulated.run(f"{line} -o alone.npy")
    emulated.run(f"{line} -o other.npy", environment={"MVNSIM_EMULATOR_FAULT": "rounding"})

    ended(launch(emulated, f"{line} -o both.npy", (f"{line} -o both.npy", ["-x", "MVNSIM_EMULATOR_FAULT=rounding"])))

    alone, other, both = ((tmp_path / f"{name}.npy").read_bytes() for name in ("alone", "other", "both"))
    assert both == alone != other


def test_ranks_take_the_cards_of_their_node_in_turn(mpi, emulated):
    emulated.environment["MVNSIM_EMULATOR_FAULT"] = "busy"

    assert "rank 1 on" in one_complaint(launch(emulated, CLT, CLT, CLT), 1)


def test_other_commands_run_once(mpi, cpu):
    for line in ("entropy --cov identity:2", "--version", "study grid.toml --dump 1:1"):
        assert ended(launch(cpu, line, line))[0] == cpu.run(line).stdout


@pytest.mark.parametrize(
    ("ranks", "cause"),
    [
        (["sample --cov missing.csv -n 5 -o out.npy"] * 3, "missing.csv"),
        (["sample --cov identity:2 -o out.npy"] * 2, "-n is required"),
        (["sample --cov identity:2 -n 5 -o out.csv"] * 2, "only a .npy file"),
        ([f"{CLT} -o no/out.csv"] * 2, "cannot write no/out.csv"),
        ([f"{CLT} -o out.csv", f"{CLT} -o out.csv --bad"], "rank 1 on"),
        ([CLT, CLT.replace("--seed 7", "--seed 8")], "rank 1 has --seed 8, not 7"),
        ([CLT, "--help"], "the same options"),
    ],
)
def test_bad_input_ends_every_rank_with_one_message(mpi, cpu, tmp_path, ranks, cause):
    assert cause in one_complaint(launch(cpu, *ranks))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["grid.toml", "table.csv"]


@pytest.mark.parametrize(("other", "cause"), [(None, "rank 1 on"), ("2,0\n0,1\n", "different distributions")])
def test_a_rank_that_sees_another_input_ends_the_job(mpi, cpu, tmp_path, other, cause):
    (tmp_path / "node").mkdir()
    (tmp_path / "cov.csv").write_text("1,0\n0,1\n")
    if other:
        (tmp_path / "node/cov.csv").write_text(other)
    line = "sample --cov cov.csv -n 1e13"

    assert cause in one_complaint(launch(cpu, line, (line, ["--wdir", "node"])))


def test_a_write_that_fails_on_one_rank_leaves_the_old_file(mpi, cpu, tmp_path):
    (tmp_path / "out.npy").write_text("old")
    line = "sample --cov identity:8 -n 4e5 -o out.npy"

    notes = one_complaint(launch(cpu, line, (line, ["prlimit", "--fsize=20000000"])), 1)

    assert "rank 1 on" in notes
    assert "cannot write out.npy: File too large" in notes
    assert (tmp_path / "out.npy").read_text() == "old"
    assert not list(tmp_path.glob(".mvnsim*"))


def test_a_card_that_fails_on_one_rank_ends_an_endless_job(mpi, emulated, tmp_path):
    line = f"{ENDLESS} -o out.csv"
    faulty = (line, ["-x", "MVNSIM_EMULATOR_FAULT=fail cudaLaunchKernel 6"])

    assert "rank 1 on" in one_complaint(launch(emulated, line, faulty), 1)
    assert not (tmp_path / "out.csv").exists()


def test_a_rank_that_is_killed_ends_the_job(mpi, cpu, tmp_path):
    launcher = launch(cpu, *[f"{ENDLESS} --checkpoint saved -o out.csv"] * 2)
    wait_for((tmp_path / "saved").exists)

    subprocess.run(["kill", "-KILL", str(ranks_of(launcher)[1])], check=True)

    ended(launcher, 128 + signal.SIGKILL)
    assert not (tmp_path / "out.csv").exists()


def test_a_run_without_a_launcher_does_not_load_mpi(cpu):
    for launcher in ({}, {"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "2", "MVNSIM_MPI": "off"}):
        result = cpu.run(CLT, environment={"LD_DEBUG": "files", **launcher})

        assert "coverage" in result.stdout
        assert "libmvnsim.so" in result.stderr
        assert "libmpi" not in result.stderr


def test_a_launcher_of_another_mpi_is_refused(cpu, unsanitized):
    assert "one of 4 ranks" in cpu.error(CLT, 1, environment={"PMI_RANK": "0", "PMI_SIZE": "4"})


@pytest.mark.parametrize(("line", "numbers"), [(CLT, [3, 1, 2]), ("study grid.toml", [0, 1]), (CLT, [1])])
def test_merged_shards_give_the_same_report_and_file(anywhere, tmp_path, line, numbers):
    whole = anywhere.json(f"{line} -o whole.csv")
    counts = [anywhere.json(f"{line} --shard {i}/{len(numbers)} -o {i}.shard")["replicates"] for i in numbers]
    (tmp_path / "table.csv").unlink()

    merged = anywhere.json(f"merge {' '.join(f'{i}.shard' for i in numbers)} -o merged.csv")

    assert sum(counts) == whole["replicates"]
    assert results(merged) == results(whole)
    assert (tmp_path / "merged.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_shards_may_be_empty_or_have_ranks_or_be_checkpoints(mpi, cpu):
    line = CLT.replace("301", "2")
    cpu.run(f"{line} --shard 1/3 -o a")
    on_ranks(cpu, f"{line} --shard 2/3 -o b", 2)
    cpu.run(f"{line} --shard 3/3 --checkpoint c")

    assert results(cpu.json("merge a b c")) == results(cpu.json(line))


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (f"{CLT} --shard 1/2", "shard 1/2 is repeated"),
        (f"{CLT} --shard 2/3", "shards 3, not 2"),
        (f"{CLT.replace('--seed 7', '--seed 8')} --shard 2/2", "seed 8, not 7"),
        (f"{CLT.replace('0.5', '0.6')} --shard 2/2", "covariance_checksum"),
        (f"{CLT.replace('exponential', 'uniform')} --shard 2/2", "parent uniform, not exponential"),
        (f"{CLT} --mean 0,0,1 --shard 2/2", "mean_checksum"),
        (f"{CLT} --alpha 0.1 --shard 2/2", "alpha 0.1, not 0.05"),
        (f"{CLT} --dtype f32 --shard 2/2", "dtype f32, not f64"),
        ("study grid.toml --shard 2/2", "command study, not clt"),
    ],
)
def test_merging_refuses_a_shard_that_does_not_belong(cpu, tmp_path, second, cause):
    cpu.run(f"{CLT} --shard 1/2 -o a")
    cpu.run(f"{second} -o b")

    assert cause in cpu.error("merge a b -o out.csv")
    assert not (tmp_path / "out.csv").exists()


def test_merging_refuses_another_factor_or_back_end(emulated):
    emulated.run(f"{CLT} --shard 1/2 -o a")
    emulated.run(f"{CLT} --shard 2/2 -o b", environment={"MVNSIM_EMULATOR_FAULT": "rounding"})
    emulated.run(f"{CLT} --shard 2/2 -o c --device cpu")

    assert "factor_checksum" in emulated.error("merge a b")
    assert "back_end cpu, not cuda-emulated" in emulated.error("merge a c")


def test_merging_names_the_shards_that_are_missing_or_unfinished(cpu, tmp_path):
    cpu.run(f"{CLT} --shard 2/4 -o a")
    process = cpu.start(f"{ENDLESS} --shard 1/2 --checkpoint b")
    wait_for((tmp_path / "b").exists)
    process.kill()
    process.wait()

    assert "3 of the 4 shards are missing: 1, 3, 4 (or 0)" in cpu.error("merge a")
    assert "1 of the 2 shards is missing: 2 (or 0)\n        1 of the 2 shards is unfinished: 1\n" in cpu.error(
        "merge b"
    )


def test_a_shard_replaces_its_own_file_but_not_a_siblings(cpu, tmp_path):
    cpu.run(f"{CLT} --alpha 0.1 --shard 2/3 -o a")
    for _ in range(2):
        cpu.run(f"{CLT} --shard 1/3 -o a")
    before = (tmp_path / "a").read_bytes()

    assert "a holds shard 1/3 of this run" in cpu.error(f"{CLT} --shard 2/3 -o a")
    assert (tmp_path / "a").read_bytes() == before


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{CLT} --shard 3/2 -o a", "from 0 to 2"),
        (f"{CLT} --shard 0/0 -o a", "1 or more"),
        (f"{CLT} --shard 2 -o a", "such as 3/8"),
        (f"{CLT} --shard 1/2 -o a.csv", "no table yet"),
        (f"{CLT} --shard 1/2", "needs -o or --checkpoint"),
        (f"{CLT.replace('--seed 7', '')} --shard 1/2 -o a", "needs --seed"),
        (f"{CLT} --checkpoint a.json -o ./a.json", "the same file"),
        (f"{ENDLESS} --checkpoint no/a", "cannot write no/a"),
        (f"{ENDLESS} --checkpoint .", "ordinary file"),
        ("study grid.toml --checkpoint grid.toml", "not a checkpoint"),
        ("merge table.csv", "not a checkpoint or a shard"),
        ("merge missing", "cannot read missing"),
    ],
)
def test_bad_options_are_refused_before_the_work(cpu, line, cause):
    assert cause in cpu.error(line)


def test_a_run_killed_at_random_moments_ends_with_the_same_report(mpi, cpu, tmp_path):
    line = f"{LONG} --replicates {replicates_for(cpu, 16)}"
    saved, moments, done = tmp_path / "saved", random.Random(8), [0]
    for ranks in (1, 3, 1, 2):
        launcher = launch(cpu, *[f"{line} --checkpoint saved -o out.json"] * ranks)
        if len(done) % 2:
            time.sleep(moments.uniform(0.1, 1.5))
        else:
            wait_for(lambda: sum(replicates_in(saved)) > done[-1])
            time.sleep(moments.uniform(0, 0.5))
        subprocess.run(["kill", "-KILL", *map(str, ranks_of(launcher)), str(launcher.pid)], check=False)
        launcher.communicate()
        done.append(sum(replicates_in(saved)))

    resumed = cpu.json(f"{line} --checkpoint saved")

    assert done == sorted(done)
    assert 0 < done[2] < sum(replicates_in(saved))
    assert results(resumed) == results(cpu.json(line.replace("--threads 1", "")))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_work_and_the_seed(unsanitized, cpu, tmp_path, number):
    line = f"{LONG.replace('--seed 7', '')} --replicates {replicates_for(cpu, 1.8)}"
    # A shell ignores SIGINT for what it runs in the background.
    heeding = {"preexec_fn": lambda: signal.signal(number, signal.SIG_DFL)}
    process = cpu.start(f"{line} --checkpoint saved -o out.csv", stderr=subprocess.PIPE, text=True, **heeding)
    wait_for((tmp_path / "saved").exists)
    time.sleep(0.3)

    process.send_signal(number)

    assert "saved holds the work so far" in ended(process, -number)[1]
    assert sum(replicates_in(tmp_path / "saved")) > 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["grid.toml", "saved", "table.csv"]
    resumed = cpu.json(f"{line} --checkpoint saved")
    assert results(resumed) == results(cpu.json(f"{line} --seed {resumed['seed']}"))


def test_a_signal_to_one_rank_saves_the_work_of_both(mpi, cpu, tmp_path):
    launcher = launch(cpu, *[f"{ENDLESS} --checkpoint saved"] * 2)
    wait_for((tmp_path / "saved").exists)
    time.sleep(0.5)

    subprocess.run(["kill", "-TERM", str(ranks_of(launcher)[1])], check=True)

    assert "stopped by SIGTERM" in one_complaint(launcher, 128 + signal.SIGTERM)
    nodes = json.loads((tmp_path / "saved").read_text().splitlines()[2])["subtrees"]
    assert len({node["first"] for node in nodes} - {node["first"] + node["count"] for node in nodes}) == 2


def test_a_finished_checkpoint_gives_its_report_again(anywhere, tmp_path):
    first = anywhere.json("study grid.toml --checkpoint saved")
    before = (tmp_path / "saved").read_bytes()

    assert anywhere.json("study grid.toml --checkpoint saved") == first
    assert results(first) == results(anywhere.json("study grid.toml"))
    assert (tmp_path / "saved").read_bytes() == before


def test_a_damaged_or_mismatched_checkpoint_is_left_alone(cpu, tmp_path):
    saved = tmp_path / "saved"
    cpu.run(f"{CLT} --checkpoint saved")
    sound = saved.read_bytes()
    body = sound[sound.index(b"\n") + 1 :]
    assert with_checksum(body) == sound
    chance = random.Random(1)
    flipped = [sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :] for at in chance.sample(range(len(sound)), 20)]
    cases = [(CLT, content, "saved") for content in [b"", sound[:30], sound[:-1], sound + b"\n", *flipped]]
    cases += [
        (CLT, sound.replace(b'"format_version":1', b'"format_version":2'), "format version 2"),
        (CLT, with_checksum(body.replace(b'"bins":[', b'"bins":[-9999999999,')), "damaged: on line 3"),
        (CLT, with_checksum(body.replace(b'"first":256', b'"first":0')), "counted twice"),
        (CLT, with_checksum(body[: body.rindex(b'{"n"')]), "too few"),
        (CLT.replace("301", "302"), sound, "replicates 301, not 302"),
        (f"{CLT} --shard 1/2", sound, "shard 1/1, not 1/2"),
    ]

    for line, content, cause in cases:
        saved.write_bytes(content)
        assert cause in cpu.error(f"{line} --checkpoint saved")
        assert saved.read_bytes() == content


def test_a_save_that_fails_leaves_the_last_one(cpu, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    assert "cannot write saved" in cpu.error(f"{CLT} --checkpoint saved", 1, preexec_fn=limit)
    assert replicates_in(tmp_path / "saved") == [0, 0, 0]


def test_two_runs_cannot_share_a_checkpoint(cpu, tmp_path):
    cpu.run(f"{CLT} --checkpoint other")
    process = cpu.start(f"{ENDLESS} --checkpoint saved", stderr=subprocess.PIPE, text=True)
    wait_for((tmp_path / "saved").exists)

    shutil.copy(tmp_path / "other", tmp_path / "saved")

    assert "another process has written saved" in ended(process, 1)[1]
    assert (tmp_path / "saved").read_bytes() == (tmp_path / "other").read_bytes()


def test_files_of_format_1_still_open(cpu, tmp_path):
    line = "clt --cov ar1:2:0.5 --parent exponential --sizes 5,20 --replicates 9 --seed 7"
    shutil.copy(STORED / "format-1.checkpoint", tmp_path / "saved")
    assert replicates_in(tmp_path / "saved") == [4, 4]
    expected = results(cpu.json(line))

    assert results(cpu.json(f"{line} --checkpoint saved")) == expected
    assert results(cpu.json(f"merge {STORED / 'format-1-1.shard'} {STORED / 'format-1-2.shard'}")) == expected
