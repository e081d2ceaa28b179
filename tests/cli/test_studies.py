"""wishart, statistics, clt and study, against SciPy and NumPy."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

SCALE = np.array([[2, 0.3, -0.8], [0.3, 1, 0.1], [-0.8, 0.1, 4]])
GRID = """
covariance = ["identity:P", "ar1:P:0.9"]
p = [1, 3]
parent = ["normal", "exponential"]
n = [6, 20]
shift = [0, 0.5]
replicates = 4e1
seed = 7
"""


@pytest.fixture(autouse=True)
def files(tmp_path):
    np.savetxt(tmp_path / "scale.csv", SCALE, delimiter=",", header="a,b,c", comments="")
    (tmp_path / "grid.toml").write_text(GRID)


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def rejects(x, alpha=0.05):
    n, p = x.shape
    t2 = n * x.mean(0) @ np.linalg.solve(np.atleast_2d(np.cov(x.T)), x.mean(0))
    return stats.f.sf(t2 * (n - p) / (p * (n - 1)), p, n - p) < alpha


@pytest.mark.parametrize(("flag", "law"), [("", stats.wishart), ("--inverse", stats.invwishart)])
def test_wishart_draws_have_scipys_law_and_density(anywhere, tmp_path, flag, law):
    line = f"wishart --scale scale.csv --df 6.5 {flag}"

    report = anywhere.json(f"{line} -n 3000 --seed 1 -o w.npy")
    total = anywhere.json(f"{line} --logpdf w.npy -o values.npy")["sum"]

    draws, values = np.load(tmp_path / "w.npy"), np.load(tmp_path / "values.npy")
    theirs = law(6.5, SCALE)
    assert (report["n"], report["rank"], draws.shape) == (3000, 3, (3000, 3, 3))
    assert stats.ks_2samp(draws[:, 0, 2], theirs.rvs(3000, 1)[:, 0, 2]).pvalue > 1e-3
    assert stats.ks_2samp(draws[:, 2, 2], law(7.5, SCALE).rvs(3000, 1)[:, 2, 2]).pvalue < 1e-3
    np.testing.assert_allclose(values, theirs.logpdf(np.moveaxis(draws, 0, -1)), rtol=1e-11, atol=1e-11)
    assert total == pytest.approx(values.sum(), rel=1e-13)


def test_wishart_gives_the_same_matrices_in_every_form(anywhere, tmp_path):
    line = "wishart --scale scale.csv --df 2 --seed 1 --dtype f32"

    anywhere.run(f"{line} -n 50 -o w.npy")
    anywhere.run(f"{line} -n 30 --first 20 -o w.csv")
    anywhere.run(f"{line} -n 50 --factors -o f.npy")
    report = anywhere.json(f"{line} -n 50")

    draws, factors = np.load(tmp_path / "w.npy"), np.load(tmp_path / "f.npy")
    assert draws.dtype == np.float32
    assert (tmp_path / "w.csv").read_text().startswith("a_a,a_b,a_c,b_a,")
    assert np.array_equal(
        np.loadtxt(tmp_path / "w.csv", np.float32, delimiter=",", skiprows=1), draws[20:].reshape(30, 9)
    )
    np.testing.assert_allclose(factors @ factors.swapaxes(1, 2), draws, atol=1e-5)
    np.testing.assert_allclose(report["mean"], draws.mean(0, np.float64))
    np.testing.assert_allclose(report["expected_mean"], 2 * SCALE)
    assert report["rank"] == 2


def test_wishart_matches_a_files_entries_to_the_scale_by_name(cpu, tmp_path):
    np.savetxt(tmp_path / "reversed.csv", SCALE[::-1, ::-1], delimiter=",", header="c,b,a", comments="")
    cpu.run("wishart --scale scale.csv --df 5 -n 9 -o w.csv")

    sums = [cpu.json(f"wishart --scale {name}.csv --df 5 --logpdf w.csv")["sum"] for name in ("scale", "reversed")]

    assert sums[0] == pytest.approx(sums[1])


def test_wishart_keeps_every_axis(cpu, tmp_path):
    for n in (0, 1):
        cpu.run(f"wishart --scale identity:1 --df 0.01 -n {n} -o w.npy")

        assert np.load(tmp_path / "w.npy").shape == (n, 1, 1)


def test_clt_reports_what_numpy_finds_in_the_same_replicates(anywhere, tmp_path):
    line = "--cov scale.csv --mean 5,6,7 --parent bernoulli:0.3 --replicates 2000 --seed 3"

    report = anywhere.json(f"clt {line} --sizes 3,9 --alpha 0.1")
    anywhere.run(f"statistics {line} --size 9 -o s.npy")

    table = np.load(tmp_path / "s.npy")
    error, s = table[:, :3] - [5, 6, 7], table[:, 3:].reshape(-1, 3, 3)
    usable = np.linalg.eigvalsh(s)[:, 0] > 1e-9
    distances = 9 * np.einsum("ij,jk,ik->i", error, np.linalg.inv(SCALE), error)
    t2 = 9 * np.einsum("ij,ijk,ik->i", error[usable], np.linalg.inv(s[usable]), error[usable])
    squares = ((s - SCALE) ** 2).sum((1, 2))
    small, found = report["sizes"]
    assert (small["failed"], small["hotelling_size"]) == (2000, None)
    assert 0 < found["failed"] == 2000 - usable.sum()
    assert found["mean_error"]["value"] == pytest.approx(np.sqrt((error**2).sum(1).mean()), rel=1e-12)
    assert found["cov_error"] == pytest.approx(
        {"value": squares.mean() ** 0.5, "se": stats.sem(squares) / 2 / squares.mean() ** 0.5}
    )
    assert found["coverage"]["value"] == np.mean(distances <= stats.chi2.ppf(0.9, 3))
    assert found["hotelling_size"]["value"] == np.mean(t2 * 6 / 24 > stats.f.ppf(0.9, 3, 6))
    assert found["ks_chi2"] == pytest.approx(stats.kstest(distances, "chi2", [3]).statistic, abs=8e-4)
    assert found["ks_marginal"] == pytest.approx(stats.kstest(error[:, 0] * 3 / 2**0.5, "norm").statistic, abs=4e-4)
    assert sum(found["histograms"]["marginal"]["counts"]) == 2000
    assert set(report["rates"].values()) == {None}


def test_clt_prints_the_same_bits_for_any_threads(cpu):
    line = "clt --cov ar1:3:0.5 --parent t:9 --sizes 5,50,2000 --replicates 3e4 --seed 1"

    one, three = (cpu.json(f"{line} --threads {threads}") for threads in (1, 3))

    assert (one["sizes"], one["rates"]) == (three["sizes"], three["rates"])
    assert one["rates"]["mean_error"]["value"] == pytest.approx(-0.5, abs=4 * one["rates"]["mean_error"]["se"])


def test_clt_says_why_a_standard_error_is_missing(cpu):
    result = cpu.run("clt --cov identity:2 --parent pareto:3 --sizes 10 --replicates 1000 --json")

    size = json.loads(result.stdout)["sizes"][0]
    assert (size["mean_error"]["se"], size["cov_error"]["se"]) == (None, None)
    assert "no fourth moment" in result.stderr
    assert "where mean_error has no standard error" in result.stderr


@pytest.mark.parametrize(
    "text", ["id,x,y\nA,1,5\nB,2,3\nC,4,4\nD,9,0\n", "Title\n\nID;X;Y\r\nA;1,0;5\r\nB;2,0;3\r\n\r\nC;4,0;4\r\nD;9,0;0"]
)
def test_a_data_parent_has_its_tables_covariance_with_divisor_n(anywhere, tmp_path, text):
    (tmp_path / "table.csv").write_text(text)

    report = anywhere.json("clt --parent data:table.csv --sizes 10 --replicates 5000 --seed 1")

    error = report["sizes"][0]["mean_error"]
    assert report["p"] == 2
    assert error["value"] == pytest.approx(
        np.sqrt((np.var([1, 2, 4, 9]) + np.var([5, 3, 4, 0])) / 10), abs=4 * error["se"]
    )


def test_a_study_is_its_grid_on_common_random_numbers(anywhere, tmp_path):
    scenarios = anywhere.json("study grid.toml -o out.csv")["scenarios"]
    alone = anywhere.json("clt --cov ar1:3:0.9 --parent exponential --sizes 20 --replicates 40 --seed 7")["sizes"][0]

    rows = rows_of(tmp_path / "out.csv")
    assert [(s["covariance"], s["p"], s["parent"], s["n"], s["shift"]) for s in scenarios] == [
        (cov, p, parent, n, shift)
        for cov in ("identity:P", "ar1:P:0.9")
        for p in (1, 3)
        for parent in ("normal", "exponential")
        for n in (6, 20)
        for shift in (0, 0.5)
    ]
    assert all(scenarios[-1][key] == value for key, value in alone.items() if key != "histograms")
    # T² does not depend on the covariance, so with common numbers neither does its power.
    assert [s["power"] for s in scenarios[:16]] == [s["power"] for s in scenarios[16:]]
    assert scenarios[-1]["exact_power"] == pytest.approx(stats.ncf.sf(stats.f.ppf(0.95, 3, 17), 3, 17, 5))
    assert [float(row["power_se"]) for row in rows] == [s["power"]["se"] for s in scenarios]
    assert (rows[0]["scenario"], rows[0]["seed"], rows[0]["replicates"]) == ("1", "7", "40")


@pytest.mark.parametrize("scenario", [26, 30])
def test_dumped_replicates_give_the_studys_own_power(cpu, scenario):
    expected = cpu.json("study grid.toml")["scenarios"][scenario - 1]

    dumps = [cpu.run(f"study grid.toml --dump {scenario}:{r}").stdout for r in range(1, 41)]

    samples = [np.loadtxt(dump.splitlines(), delimiter=",") for dump in dumps]
    assert samples[0].shape == (6, 3)
    assert np.mean([rejects(x) for x in samples]) == expected["power"]["value"]
    error = np.array([x.mean(0) for x in samples]) - 0.5 * 0.9 ** np.arange(3)
    assert np.sqrt((error**2).sum(1).mean()) == pytest.approx(expected["mean_error"]["value"], rel=1e-12)


def test_a_study_file_finds_its_files_beside_it_and_its_text_stays_text(cpu, tmp_path):
    folder = tmp_path / "far"
    folder.mkdir()
    np.savetxt(folder / "=a,b.csv", SCALE, delimiter=",")
    np.savetxt(folder / "table.csv", np.random.default_rng(1).random((30, 4)), delimiter=",")
    text = 'Cov = "=a,b.csv"\r\nParent = ["Normal", "data:table.csv"]\r\ncolumns = "2-4"\r\n'
    text += "N = 10\r\nshift = [[1, 0, 0]]\r\n"
    (folder / "s.toml").write_text("\ufeff" + text)

    cpu.run("study far/s.toml --replicates 10 -o out.csv")

    first, second = rows_of(tmp_path / "out.csv")
    assert (first["covariance"], first["shift"], second["parent"], second["p"]) == (
        "'=a,b.csv",
        "[1.0,0.0,0.0]",
        "data:table.csv",
        "3",
    )
    noncentrality = 10 * np.linalg.inv(SCALE)[0, 0]
    assert float(first["exact_power"]) == pytest.approx(stats.ncf.sf(stats.f.ppf(0.95, 3, 7), 3, 7, noncentrality))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("replicates", "replicate", "line 7: 'replicate' is not one of"),
        ("n = [6, 20]", "", "needs the sample sizes"),
        ("n = [6, 20]", "n = [6, 2.5]", "line 5: n must be a whole number"),
        ("n = [6, 20]", "n = [6, 20", "is not TOML"),
        ("p = [1, 3]", "", "line 2: the covariance identity:P needs its dimensions"),
        ('"identity:P", "ar1:P:0.9"', '"scale.csv"', "p has no effect"),
        ('"exponential"', '"t:2"', "no finite variance"),
        ('"ar1:P:0.9"', '"missing.csv"', "missing.csv"),
        ("[0, 0.5]", "[[1, 2]]", "a shift needs 1 finite numbers"),
        ("[1, 3]", str(list(range(1, 8000))), "limit of 100,000 scenarios"),
    ],
    ids=range(10),
)
def test_a_bad_study_file_is_refused_before_any_work(cpu, tmp_path, old, new, message):
    (tmp_path / "bad.toml").write_text(GRID.replace("4e1", "1e15").replace(old, new))

    assert message in cpu.error("study bad.toml -o out.csv")
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("wishart --scale scale.csv --df 1.5 -n 1", "only if df is above 2"),
        ("wishart --scale scale.csv --df many -n 1", "--df must be a number"),
        ("wishart --scale scale.csv --df 3", "with -n"),
        ("wishart --scale identity:2 --df 3 --logpdf scale.csv", "has 3 numbers a row"),
        ("wishart --scale identity:9000 --df 3 -n 1", "to 8192"),
        ("clt --cov scale.csv --parent t:1 --sizes 5 --replicates 9", "no finite variance"),
        ("clt --cov scale.csv --parent data:scale.csv --sizes 5 --replicates 9", "do not apply"),
        ("clt --cov scale.csv --sizes 5,0 --replicates 9", "observations, not 0"),
        ("clt --cov scale.csv --sizes 5 --replicates 1e15 -o out.npy", "end the name in .csv or .json"),
        ("clt --parent data:scale.csv --sizes 5 --replicates 9 -o scale.csv", "would replace an input"),
        ("study grid.toml --dump 33:1", "there is no scenario 33"),
        ("study grid.toml --dump 1:0", "there is no replicate 0"),
    ],
)
def test_bad_input_names_its_cause(cpu, line, message):
    assert message in cpu.error(line)


def test_the_manuals_study_gives_its_table(cpu, tmp_path):
    page = (Path(__file__).resolve().parents[2] / "docs/studies.md").read_text()
    (tmp_path / "level.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.S)[1])
    table = [line.split("|")[1:-1] for line in re.search(r"\| n \| p = .*?\n\n", page, re.S)[0].splitlines()[2:-1]]

    scenarios = cpu.json("study level.toml --replicates 2000")["scenarios"]

    listed = [float(row[column]) for column in range(1, len(table[0])) for row in table]
    assert len(listed) == len(scenarios)
    for value, scenario in zip(listed, scenarios, strict=True):
        assert value == pytest.approx(scenario["hotelling_size"]["value"], abs=4.5 * scenario["hotelling_size"]["se"])
