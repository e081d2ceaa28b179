"""The commands' results, against NumPy and SciPy."""

import io
import json

import numpy as np
import pytest
from scipy import stats

MEAN = np.array([1.0, -2.0, 30.0])
COV = np.array([[4.0, 1.2, -0.3], [1.2, 1.0, 0.1], [-0.3, 0.1, 0.25]])
DIST = "--cov cov.csv --mean 1,-2,30"


@pytest.fixture(autouse=True)
def covariance_file(tmp_path):
    np.savetxt(tmp_path / "cov.csv", COV, delimiter=",")


def ar1(p, rho):
    return rho ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))


@pytest.mark.parametrize("p", [1, 32, 150])
def test_the_main_job_agrees_with_numpy_and_scipy(anywhere, tmp_path, p):
    report = anywhere.json(f"sample --cov ar1:{p}:0.9 -n 1e4 --seed 7 -o draws.npy")
    anywhere.run(f"sample --cov identity:{p} -n 1e4 --seed 7 -o normals.npy")
    summary = anywhere.json(f"logpdf --cov ar1:{p}:0.9 draws.npy -o values.npy")

    draws, values = np.load(tmp_path / "draws.npy"), np.load(tmp_path / "values.npy")
    assert (draws.shape, values.shape) == ((10000, p), (10000,))
    np.testing.assert_allclose(draws, np.load(tmp_path / "normals.npy") @ np.linalg.cholesky(ar1(p, 0.9)).T, atol=1e-13)
    np.testing.assert_allclose(values, stats.multivariate_normal(cov=ar1(p, 0.9)).logpdf(draws), rtol=1e-12)
    assert summary["n"] == 10000
    assert summary["sum"] == pytest.approx(values.sum(), rel=1e-14)
    assert {"n": 10000, "rank": p, "seed": 7, "dtype": "f64", "stream_version": 1}.items() <= report.items()
    assert report["values_per_second"] > 0
    assert (report.get("rows_checked_on_cpu", 0) > 0) == (report["device"] != "cpu")


@pytest.mark.parametrize("dtype", ["f64", "f32"])
def test_streamed_moments_are_those_of_the_draws(anywhere, tmp_path, dtype):
    line = f"sample {DIST} -n 200001 --seed 3 --first 5e9 --dtype {dtype}"
    anywhere.run(line + " -o draws.npy")
    report = anywhere.json(line)

    draws = np.load(tmp_path / "draws.npy")
    assert draws.dtype == {"f64": np.float64, "f32": np.float32}[dtype]
    np.testing.assert_allclose(report["mean"], draws.astype(np.longdouble).mean(axis=0).astype(float), rtol=1e-14)
    np.testing.assert_allclose(report["cov"], np.cov(draws.T.astype(float)), rtol=1e-12)
    assert np.all(np.abs(report["mean"] - MEAN) < 4.5 * np.sqrt(np.diag(COV) / 200001))


@pytest.mark.parametrize(("dtype", "numpy_type"), [("f64", np.float64), ("f32", np.float32)])
def test_csv_holds_the_same_bits_as_npy(cpu, tmp_path, dtype, numpy_type):
    line = f"sample {DIST} -n 30001 --seed 1 --dtype {dtype}"
    cpu.run(line + " -o draws.npy")
    cpu.run(line + " -o draws.CSV --threads 3")
    piped = cpu.run(line + " -o - --threads 1")

    assert piped.stdout == (tmp_path / "draws.CSV").read_text()
    assert np.array_equal(
        np.loadtxt(io.StringIO(piped.stdout), numpy_type, delimiter=","), np.load(tmp_path / "draws.npy")
    )


def test_first_continues_a_run_exactly_above_2_to_53(cpu):
    line = "sample --cov equi:2:0.5 --seed 18446744073709551615 -o -"

    whole = cpu.run(f"{line} -n 3 --first 9007199254740992").stdout.splitlines()

    assert cpu.run(f"{line} -n 2 --first 9.007199254740993e15").stdout.splitlines() == whole[1:]


def test_a_fresh_seed_is_reported_and_repeats_the_run(cpu):
    first, second = (cpu.json("sample --cov identity:2 -n 5") for _ in range(2))

    assert first["seed"] != second["seed"]
    assert cpu.json(f"sample --cov identity:2 -n 5 --seed {first['seed']}")["cov"] == first["cov"]


@pytest.mark.parametrize(("n", "p"), [(0, 3), (1, 3), (5, 1), (1, 1), (7, 3)])
def test_no_axis_is_dropped(anywhere, tmp_path, n, p):
    anywhere.run(f"sample --cov identity:{p} -n {n} -o draws.npy")
    anywhere.run(f"logpdf --cov identity:{p} draws.npy -o values.npy")

    assert np.load(tmp_path / "draws.npy").shape == (n, p)
    assert np.load(tmp_path / "values.npy").shape == (n,)
    assert anywhere.json(f"sample --cov identity:{p} -n {n}")["n"] == n


@pytest.mark.parametrize("ending", ["npy", "csv"])
@pytest.mark.parametrize("dtype", ["f64", "f32"])
def test_singular_draws_are_on_the_support_when_read_back(anywhere, tmp_path, dtype, ending):
    factor = np.random.default_rng(1).normal(size=(5, 3))
    np.save(tmp_path / "cov.npy", factor @ factor.T)
    line = "--cov cov.npy --mean 100,200,300,400,500"
    anywhere.run(f"sample {line} -n 2000 --seed 1 --dtype {dtype} -o draws.{ending}")

    report = anywhere.json(f"logpdf {line} draws.{ending}")

    draws = np.load(tmp_path / "draws.npy") if ending == "npy" else np.loadtxt(tmp_path / "draws.csv", delimiter=",")
    scores = np.linalg.lstsq(factor, (draws - np.arange(100, 501, 100)).T, rcond=None)[0]
    expected = stats.norm.logpdf(scores).sum() - 1000 * np.linalg.slogdet(factor.T @ factor)[1]
    assert (report["rank"], report["impossible_rows"]) == (3, 0)
    assert report["sum"] == pytest.approx(expected, rel=1e-12 if dtype == "f64" else 1e-5)


def test_a_float32_matrix_is_judged_at_its_own_precision(cpu, tmp_path):
    factor = np.random.default_rng(2).normal(size=(6, 5))
    np.save(tmp_path / "narrow.npy", (factor @ factor.T).astype(np.float32))
    np.save(tmp_path / "wide.npy", factor @ factor.T + 1e-9 * np.eye(6))

    assert cpu.json("sample --cov narrow.npy -n 1 --dtype f64")["rank"] == 5
    assert cpu.json("sample --cov wide.npy -n 1 --dtype f32")["rank"] == 6


def test_rows_with_no_finite_density_are_counted(anywhere, tmp_path):
    (tmp_path / "data.csv").write_text("1,1\n1,-1\nNA,1\ninf,inf\n")

    report = anywhere.json("logpdf --cov equi:2:1 data.csv -o values.csv")

    assert (report["n"], report["sum"], report["nan_rows"], report["impossible_rows"]) == (4, None, 1, 2)
    np.testing.assert_allclose(np.loadtxt(tmp_path / "values.csv"), [-1.7655121234846454, -np.inf, np.nan, -np.inf])


def test_a_model_file_gives_the_mean_covariance_and_names(cpu, tmp_path):
    (tmp_path / "model.json").write_text(
        json.dumps({"names": ["a", "=1+1", "c,d"], "mean": list(MEAN), "cov": COV.tolist()})
    )

    cpu.run("sample --model model.json -n 4 --seed 1 -o draws.csv")

    header, *rows = (tmp_path / "draws.csv").read_text().splitlines()
    assert header == 'a,\'=1+1,"c,d"'
    assert rows == cpu.run(f"sample {DIST} -n 4 --seed 1 -o -").stdout.splitlines()
    assert cpu.json("logpdf --model model.json draws.csv")["n"] == 4


def test_check_passes_every_operation(anywhere):
    report = anywhere.json("check --seed 1")

    assert report["passed"]
    assert {case["operation"] for case in report["cases"]} >= {
        "normals",
        "sample",
        "logpdf",
        "moments",
        "pca",
        "boxcox",
    }
    assert {case["dtype"] for case in report["cases"]} == {"f32", "f64"}


def test_bench_checks_all_that_it_times(anywhere):
    operations = ["sample", "logpdf", "moments", "sample_to_host", "factor"]

    report = anywhere.json(f"bench --quick --values 2e4 --dims 3,20,130 --operations {','.join(operations)}")

    assert [(r["p"], r["dtype"], r["operation"]) for r in report["results"]] == [
        (p, dtype, operation) for p in (3, 20, 130) for dtype in ("f64", "f32") for operation in operations
    ]
    for result in report["results"]:
        values = result["p"] * (result["p"] if result["operation"] == "factor" else 20000 // result["p"])
        assert result["checked"]
        assert result["values_per_second"] == pytest.approx(values / result["end_to_end_seconds"])
        assert 0 < result["kernel_seconds"] <= result["end_to_end_seconds"]
        assert result["fraction_of_limit"] > 0


def test_bench_checks_its_matrices_and_studies(anywhere):
    line = "bench --quick --values 5e3 --dims 3,20 --operations wishart,wishart_logpdf,clt"

    results = anywhere.json(f"{line} --parents t:5,normal,data --sizes 50")["results"]

    assert [r.get("parent", r["operation"]) for r in results] == [
        "wishart",
        "wishart_logpdf",
        "t:5",
        "normal",
        "data",
    ] * 4
    assert all(r["checked"] and r["values_per_second"] > 0 for r in results)


def test_info_names_the_version_and_each_device(anywhere):
    report = anywhere.json("info")

    assert anywhere.run("--version").stdout.split() == ["mvnsim", report["version"]]
    assert report["devices"][0]["device"] == "cpu"
    assert all(device["name"] for device in report["devices"])
    assert len(report["devices"]) > 1 or report["why_not_cuda"]


@pytest.mark.parametrize("command", ["sample", "logpdf", "check", "bench"])
def test_help_shows_an_example(cpu, command):
    assert command in cpu.run("--help").stdout
    assert f"  mvnsim {command} --" in cpu.run(f"{command} --help").stdout
