"""From a data file to a checked model, on the command line."""

import json
import resource
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn import datasets, decomposition

SETOSA = datasets.load_iris(as_frame=True).data[:50].set_axis(["sl", "sw", "pl", "pw"], axis=1)
MEAN, COV = stats.multivariate_normal.fit(SETOSA)


@pytest.fixture(autouse=True)
def _files(tmp_path):
    SETOSA.assign(species="setosa").to_csv(tmp_path / "iris.csv")


def test_a_fit_and_a_prediction_are_two_commands(anywhere):
    anywhere.run("fit iris.csv -o model.json")

    found = anywhere.json("condition --model model.json --given SW=3.1,sl=5.2")

    slopes = np.linalg.lstsq(np.c_[np.ones(50), SETOSA[["sl", "sw"]]], SETOSA[["pl", "pw"]], rcond=None)[0]
    assert found["names"] == ["pl", "pw"]
    assert_allclose(found["mean"], [1, 5.2, 3.1] @ slopes)
    assert_allclose(found["cov"], np.linalg.inv(np.linalg.inv(COV)[2:, 2:]))


def test_a_table_of_cases_is_predicted_by_name(anywhere, tmp_path):
    anywhere.run("fit iris.csv -o model.json")
    (tmp_path / "cases.csv").write_text("site;sw;sl\nA;3,1;5,2\nB;NA;5\n")

    notes = anywhere.run("condition --model model.json --given sl,sw cases.csv -o means.csv").stderr

    means = pd.read_csv(tmp_path / "means.csv")
    assert_allclose(means.iloc[0], anywhere.json("condition --model model.json --given 1=5.2,2=3.1")["mean"])
    assert list(means.columns) == ["pl", "pw"]
    assert means.iloc[1].isna().all()
    assert "1 of 2 rows" in notes
    assert "another variable" in anywhere.error("condition --model model.json --given pl,pw cases.csv")


def test_a_model_file_of_the_first_format_opens_whole(cpu, tmp_path):
    (tmp_path / "model.json").write_text(
        '{"names": ["a", "b"], "mean": [1, 2], "cov": [[4, 1], [1, 3]], "format": "mvnsim-model", "format_version": 1,'
        ' "epsilon": 3.552713678800501e-15}'
    )

    found = cpu.json("marginal --model model.json --variables b,a")

    assert (found["names"], found["mean"], found["cov"]) == (["b", "a"], [2, 1], [[3, 1], [1, 4]])
    (tmp_path / "later.json").write_text(json.dumps({**found, "format_version": 2}))
    assert "later" in cpu.error("entropy --model later.json")


@pytest.mark.parametrize(
    "text",
    [
        "cow_id,a,b\n11,1.5,2\n12,3,5\n14,4,4\n",
        "ID,date,a,b\n1.0,46027,1.5,2\n2.0,46031,3,5\n3.0,46040,4,4\n",
        "a,b\n7,1.5,2\n3,3,5\n4,4,4\n",
        "     a  b\n0  1.5  2\n1  3.0  5\n2  4.0  4\n",
        "a b\n1.5 2\n. .\n? None\n<NA> .\n. .\n3 5\n4 4\n",
        "a,b\n-,-\n1.5,2\n3,5\n4,4\n",
        "a;b\ncm;[kg]\n1,5;2\n3;5\n4;4\n",
        "size,size\na,b,\n1.5,2\n3,5\n4,4\n",
    ],
)
def test_identifiers_units_and_empty_rows_are_skipped_with_a_note(cpu, tmp_path, text):
    (tmp_path / "t.csv").write_text(text)

    result = cpu.run("fit t.csv --json")

    found = json.loads(result.stdout)
    assert (found["names"], found["mean"]) == (["a", "b"], pytest.approx([8.5 / 3, 11 / 3]))
    assert "t.csv: " in result.stderr


def test_a_fit_with_gaps_says_that_it_used_em(anywhere, tmp_path):
    SETOSA.mask(np.arange(200).reshape(50, 4) % 7 == 0).to_csv(tmp_path / "gaps.csv", index=False)

    result = anywhere.run("fit gaps.csv --json")

    found = json.loads(result.stdout)
    assert (found["method"], found["missing_cells"], found["n"]) == ("em", 29, 50)
    assert "by EM" in result.stderr
    assert_allclose(found["mean"], MEAN, atol=0.03)


@pytest.mark.usefixtures("unsanitized")
def test_a_table_larger_than_memory_is_fitted(cpu):
    limit = 300 << 20
    source = cpu.start("sample --cov equi:20:0.5 -n 2500000 --seed 1 -o -", stdout=-1)

    found = cpu.json(
        "fit - --threads 1",
        stdin=source.stdout,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)),
    )

    source.communicate()
    assert found["n"] * 20 * 8 > limit
    assert_allclose(found["sample_cov"], cpu.json("sample --cov equi:20:0.5 -n 2500000 --seed 1")["cov"], rtol=1e-12)


def test_descriptions_of_a_model_are_scipys(anywhere):
    anywhere.run("fit iris.csv -o model.json")
    anywhere.run("affine --model model.json --matrix 1,1,0,0;0,0,1,-1 --offset 0,10 -o sums.json")

    sums = anywhere.json("marginal --model sums.json --variables 1-2")
    axes = anywhere.json("ellipsoid --model model.json --coverage 0.5")["half_axes"]

    assert_allclose(sums["mean"], [MEAN[0] + MEAN[1], 10 + MEAN[2] - MEAN[3]])
    assert_allclose(axes, np.sqrt(stats.chi2(4).median() * np.linalg.eigvalsh(COV)[::-1]))
    assert anywhere.json("entropy --model model.json")["entropy"] == pytest.approx(
        stats.multivariate_normal(MEAN, COV).entropy()
    )
    assert anywhere.json("kl --cov identity:2 --to-cov identity:2 --to-mean 3,4")["kl"] == pytest.approx(12.5)
    assert anywhere.json("independence --cov ar1:3:0.5 --first 1 --second 3")["canonical_correlations"] == [
        pytest.approx(0.25)
    ]


def test_tests_of_a_table_are_scipys(anywhere):
    hotelling = anywhere.json("hotelling iris.csv --columns sl --mean 4.9")
    blocks = anywhere.json("independence iris.csv --first sl --second pl")
    tests = anywhere.json("normality iris.csv --seed 3 --replicates 99")

    assert hotelling["p_value"] == pytest.approx(stats.ttest_1samp(SETOSA.sl, 4.9).pvalue)
    assert blocks["p_value"] == pytest.approx(stats.pearsonr(SETOSA.sl, SETOSA.pl).pvalue)
    assert tests["henze_zirkler"]["statistic"] == pytest.approx(0.9488453160)
    assert (tests["seed"], len(tests["qq_correlation"])) == (3, 4)
    assert tests == anywhere.json("normality iris.csv --seed 3 --replicates 99 --threads 1")


def test_outlying_rows_count_from_one(anywhere, tmp_path):
    x = SETOSA.to_numpy().copy()
    x[20, 2] = 3
    np.save(tmp_path / "x.npy", np.asfortranarray(np.rint(10 * x).astype(np.int16)))

    found = anywhere.json("outliers x.npy")

    assert found["rows"] == [21]
    assert sum(found["squared_distances"]) == pytest.approx(49 * 4)


def test_scores_are_scikit_learns(anywhere, tmp_path):
    found = anywhere.json("pca iris.csv --keep 2 -o scores.npy")

    expected = decomposition.PCA(2).fit(SETOSA)
    assert_allclose(found["explained"], expected.explained_variance_ratio_)
    assert_allclose(np.load(tmp_path / "scores.npy"), expected.transform(SETOSA), atol=1e-12)
    assert anywhere.json("pca --cov equi:3:0.5")["variances"] == pytest.approx([2, 0.5, 0.5])


def test_transformed_columns_go_back_to_their_units(anywhere, tmp_path):
    powers = anywhere.json("boxcox iris.csv --joint -o powers.csv")
    (tmp_path / "powers.json").write_text(json.dumps(powers))

    anywhere.run("transform powers.csv --boxcox powers.json --inverse -o back.npy")
    anywhere.run("transform powers.csv --columns pw,sw --boxcox powers.json --inverse -o some.csv")
    anywhere.run("transform iris.csv --columns pw --to logit -o logits.npy")

    assert_allclose(pd.read_csv(tmp_path / "powers.csv"), special.boxcox(SETOSA, powers["lambdas"]))
    assert_allclose(np.load(tmp_path / "back.npy"), SETOSA)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "some.csv"), SETOSA[["sw", "pw"]])
    assert_allclose(np.load(tmp_path / "logits.npy")[:, 0], special.logit(SETOSA.pw))


def test_a_refused_covariance_is_repaired_only_on_request(anywhere, tmp_path):
    (tmp_path / "cov.csv").write_text(",a,b,c\na,1\nb,1,1\nc,0,1,1\n")
    assert "`mvnsim repair cov.csv" in anywhere.error("sample --cov cov.csv -n 1")

    found = anywhere.json("repair cov.csv -o fixed.csv")

    fixed = anywhere.json("marginal --cov fixed.csv --variables a,c")
    assert found["distance"] == pytest.approx(0.52779046)
    assert fixed["cov"][0] == pytest.approx([1, 0.15729811])


@pytest.mark.parametrize(
    "line",
    [
        "fit iris.csv",
        "hotelling iris.csv --mean 5,3.4,1.5,0.25",
        "normality iris.csv --replicates 9",
        "outliers iris.csv",
        "boxcox iris.csv",
        "pca iris.csv",
        "independence iris.csv --first sl",
    ],
)
def test_readable_results_name_the_columns(cpu, line):
    assert {"sl", "pw"} <= set(cpu.run(line).stdout.replace(",", " ").split())


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("a,b\n1,2\n3,5\n", "fit t.csv", "a fit needs 3 or more for 2 columns, and there are 2"),
        ("a,b\n1,2\n3,\n4,\n5,1\n", "outliers t.csv", "column 2 (b) is missing in 2"),
        ("a,b\n1,7\n3,7\n4,7\n", "fit t.csv", "column 2 (b) is constant at 7"),
        ("a,b\n1,2\n3,-0.5\n4,7\n", "boxcox t.csv -o out.csv", "column 2 (b) has -0.5 in data row 2"),
        ("a,b\n1,2\n3,1\n4,x7\n5,6\n", "fit t.csv -o out.json", "line 4, column 2: 'x7' is not a number"),
        ("a,b\n1,2\n3,-\n4,-\n5,-\n", "fit t.csv", "line 3, column 2: '-' is not a number"),
        ("0,1,2\n51,70,9\n53,72,4\n", "pca t.csv", "line 1 could be data or the names"),
        ("8,12\n51,70\n53,72\n50,69\n55,77\n52,71\n", "fit t.csv", "line 1 could be data or the names"),
        ("x,1,2\ny,3,1\nz,4,4\nMean,2.7,2.3\n", "fit t.csv", "line 4 is labelled 'Mean'"),
        ("a,b,c\n1,2,3\n", "independence t.csv --columns a,b --first a --second c", "column 3 is in a block"),
        ("a,b\n.5,2\n", "transform t.csv --to logit -o out.csv", "column 2 (b) has 2"),
        ("a,b\n0,0\n0,1\n", "condition --cov t.csv --given a=3", "a cannot be 3"),
        ("a,b,c\n1,1,0\n1,1,0\n0,0,1\n", "condition --cov t.csv --given a=1,b=2", "a = 1 and b = 2 cannot occur"),
        ("a,b\n1,0\n0,1\n", "condition --cov t.csv --given z=1", "'z'"),
        ("a,b\n1,2\n3,5\n4,4\n", "boxcox t.csv -o t.csv", "t.csv"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(cpu, tmp_path, text, line, message):
    (tmp_path / "t.csv").write_text(text)

    assert message in cpu.error(line)

    assert sorted(path.name for path in tmp_path.iterdir()) == ["iris.csv", "t.csv"]
    assert (tmp_path / "t.csv").read_text() == text


@pytest.mark.usefixtures("unsanitized")
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit iris.csv", "contours"),
        ("ellipsoid --cov ar1:2:0.5", "95% ellipsoid"),
        ("normality iris.csv --replicates 99", "Henze-Zirkler"),
        ("outliers iris.csv", "cutoff"),
        ("pca iris.csv", "cumulative"),
        ("boxcox iris.csv", "Box-Cox"),
        ("clt --cov identity:2 --parent uniform --sizes 5,50 --replicates 500", "noise floor"),
        ("bench --quick --values 2e4 --dims 2,8 --operations sample", "limit"),
    ],
)
def test_each_result_has_its_figure(cpu, tmp_path, build, line, words):
    if not (build / "python").exists():
        pytest.skip("the Python package is not built")
    python = {"MVNSIM_PYTHON": sys.executable, "PYTHONPATH": str(build / "python")}

    cpu.run("plot - -o figure.svg", input=cpu.run(line + " --json").stdout, environment=python)

    assert words in (tmp_path / "figure.svg").read_text()
