"""probability and risk."""

import pytest
from scipy import stats


def test_an_orthant_has_its_exact_probability(anywhere):
    found = anywhere.json("probability --cov equi:6:0.5 --lower 0 --tolerance 1e-4 --seed 1")

    assert found["converged"]
    assert 3 * found["se"] <= 1e-4
    assert found["value"] == pytest.approx(1 / 7, abs=5 * found["se"])


def test_bounds_come_as_lists_names_or_files(cpu, tmp_path):
    (tmp_path / "cov.csv").write_text("a,b,c\n1,0.5,0\n0.5,1,0\n0,0,4\n")
    (tmp_path / "upper.csv").write_text("c;b;a\ninf;0;0\n")

    for bounds in ("--upper 0,0,inf", "--upper B=0,a=0 --lower=-inf", "--upper upper.csv", "--lower 0,0,-Inf"):
        assert cpu.json(f"probability --cov cov.csv {bounds}")["value"] == pytest.approx(1 / 3, abs=1e-15)


def test_a_missed_tolerance_is_reported(cpu):
    result = cpu.run("probability --cov equi:6:0.5 --lower 0 --tolerance 1e-9 --max-points 1e4")

    assert "tolerance was not reached" in result.stderr


@pytest.mark.parametrize(("option", "law"), [("", stats.norm(-1, 2)), ("--df 5", stats.t(5, -1, 2))])
def test_a_portfolio_has_the_risks_of_its_law(anywhere, option, law):
    found = anywhere.json(f"risk --cov identity:4 --mean 1,0,0,0 --weights 1 --level 0.95 -n 1e5 --seed 1 {option}")

    quantile, shortfall = found["value_at_risk"], found["expected_shortfall"]
    assert quantile["value"] == pytest.approx(law.ppf(0.95), abs=4.5 * quantile["se"])
    assert shortfall["value"] == pytest.approx(
        law.expect(lb=law.ppf(0.95), conditional=True), abs=4.5 * shortfall["se"]
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("probability --lower 1,2", "--lower has 2 values, but there are 3"),
        ("probability --lower 1 --upper x2=0", "variable 2 (counting from 1) has the lower bound 1 above"),
        ("probability --upper none.csv", "unless it is a file"),
        ("risk --weights 1,inf,1", "entry 2 of the list of weights is inf"),
        ("risk --weights 1 --level 95", "level must lie between 0 and 1"),
        ("risk --weights 1 --df 0", "degrees of freedom"),
    ],
)
def test_bad_input_is_named(cpu, line, message):
    assert message in cpu.error(f"{line} --cov identity:3")
