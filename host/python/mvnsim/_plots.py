"""The figures. Most take a result under its JSON keys, so that they serve Python and the command line alike."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

try:
    from matplotlib import pyplot as plt
except ImportError as error:
    raise ImportError("plots need matplotlib, which the extra mvnsim[plot] installs") from error
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from mvnsim._labels import positions, shown_names
from mvnsim._normal import Normal

Fields = Mapping[str, Any]

# From Okabe and Ito's colours, which readers with colour blindness can tell apart.
BLUE, RED, GREEN, ORANGE, PURPLE, GREY = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#777777"
MOST_PANELS = 36
CHI2_95 = 3.841458820694124


def text(name: Any) -> str:
    """matplotlib would read what stands between two dollar signs as a formula."""
    return str(name).replace("$", r"\$")


def panels(count: int, columns: int = 3, size: tuple[float, float] = (3.6, 3.0)) -> tuple[Figure, list[Axes]]:
    columns = 2 if count == 4 and columns == 3 else min(count, columns)
    rows = math.ceil(count / columns)
    figure = plt.figure(figsize=(size[0] * columns, size[1] * rows + 0.3), dpi=130, layout="constrained")
    return figure, [plain(figure.add_subplot(rows, columns, k + 1)) for k in range(count)]


def plain(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(which="both", labelsize=8)
    return axes


def chosen(variables: Any, names: list[Any], default: int, most: int = MOST_PANELS) -> list[int]:
    places = (
        list(range(min(len(names), default))) if variables is None else positions(variables, tuple(names), len(names))
    )
    if len(places) > most:
        raise ValueError(f"this figure has room for {most} variables, not {len(places)}")
    return places


def of_all(shown: list[int], names: list[Any]) -> str:
    return f" ({len(shown)} of {len(names)} variables)" if len(shown) < len(names) else ""


def pairs(
    normal: Normal, points: NDArray[Any] | None, variables: Any, outlines: dict[str, float] | None = None
) -> Figure:
    """`outlines` gives the squared radius of each ellipse."""
    names = shown_names(normal.names, normal.dim)
    shown = chosen(variables, names, 5, 10)
    part = normal._marginal(shown).to("cpu")
    if points is not None and points.shape[1:] != (normal.dim,) and not (points.ndim == normal.dim == 1):
        raise ValueError(f"x has the shape {points.shape}, but needs {normal.dim} columns")
    rows = part.sample(1500, seed=0) if points is None else points.reshape(len(points), -1)[:, shown]
    rows = rows[:: math.ceil(len(rows) / 20000) or 1]
    title = f"{len(rows):,} {'draws' if points is None else 'rows'}{of_all(shown, names)}"
    if len(shown) == 1:
        return density(part, rows[:, 0], text(names[shown[0]]), title)

    outlines = outlines or {f"{share:.0%}": -2 * math.log1p(-share) for share in (0.5, 0.9, 0.99)}
    side = len(shown) - 1
    inches = max(2.1 * side, 4.6)
    figure = plt.figure(figsize=(inches, inches), dpi=130, layout="constrained")
    grid = figure.subplots(side, side, sharex="col", sharey="row", squeeze=False)
    angles = np.linspace(0, 2 * np.pi, 181)
    dots = {"s": 5 if len(rows) > 300 else 12, "alpha": 0.3 if len(rows) > 300 else 0.7, "lw": 0, "rasterized": True}
    for (i, j), axes in np.ndenumerate(grid):
        if j > i:
            axes.remove()
            continue
        plain(axes).scatter(rows[:, j], rows[:, i + 1], color=BLUE, **dots)  # type: ignore[arg-type]
        pair = part._marginal([j, i + 1])
        unit = pair.factor @ np.array([np.cos(angles), np.sin(angles)])
        for (label, squared_radius), style in zip(outlines.items(), ("-", "--", ":"), strict=False):
            axes.plot(*(pair.mean[:, None] + math.sqrt(squared_radius) * unit), style, color=RED, lw=1.3, label=label)
        axes.set(
            xlabel=text(names[shown[j]]) if i == side - 1 else "", ylabel=text(names[shown[i + 1]]) if j == 0 else ""
        )
        axes.locator_params(nbins=4 if side > 1 else 7)
    legend = figure.legend if side > 1 else grid[0, 0].legend
    legend(*grid[0, 0].get_legend_handles_labels(), frameon=False, loc=(0.68, 0.75) if side > 1 else "best")
    figure.suptitle(title + ", with the model's contours", fontsize=11)
    return figure


def density(normal: Normal, values: NDArray[Any], name: str, title: str) -> Figure:
    figure, (axes,) = panels(1, size=(5, 3.4))
    axes.hist(values[np.isfinite(values)], bins=30, density=True, color=BLUE, alpha=0.4)
    grid = normal.mean + normal.factor[0] * np.linspace(-4, 4, 201)
    axes.plot(grid, np.exp(normal.logpdf(grid)), color=RED)
    axes.set(xlabel=name, ylabel="density", title=title)
    return figure


def ellipsoid(result: Fields, variables: Any) -> Figure:
    half_axes = np.asarray(result["half_axes"])[:, None] * np.asarray(result["directions"])
    cov = half_axes.T @ half_axes / (result["squared_radius"] or 1)
    normal = Normal(result["centre"], cov, names=result["names"])
    figure = pairs(normal, None, variables, {f"{100 * result['coverage']:g}% ellipsoid": result["squared_radius"]})
    if normal.dim == 2 and variables is None:
        for axis in half_axes:
            figure.axes[0].plot(*np.array([normal.mean - axis, normal.mean + axis]).T, color="black", lw=1)
        if half_axes.any() and 0.1 < cov[0, 0] / (cov[1, 1] or 1) < 10:
            figure.axes[0].set_aspect("equal")
    return figure


def quantile_panel(axes: Axes, plot: Fields, column: int, title: str) -> None:
    expected, lower, upper = (np.asarray(plot[key]) for key in ("expected", "lower", "upper"))
    observed = np.asarray(plot["observed"][column])
    outside = (observed < lower) | (observed > upper)
    axes.fill_between(expected, lower, upper, color=BLUE, alpha=0.15, lw=0)
    axes.plot(expected, expected, color=GREY, lw=0.8)
    axes.scatter(expected, observed, s=11, c=[RED if each else BLUE for each in outside], lw=0, zorder=3)
    axes.set_title(title, fontsize=10)


def quantiles(result: Fields, variables: Any) -> Figure:
    shown, plots = chosen(variables, result["names"], 11), result["plots"]
    figure, (first, *others) = panels(1 + len(shown), 3 if len(shown) < 9 else 4)
    quantile_panel(first, plots["chi2"], 0, f"All columns: Henze-Zirkler p = {result['henze_zirkler']['p_value']:.2g}")
    first.set(xlabel="χ² quantile", ylabel="squared distance")
    for axes, j in zip(others, shown, strict=True):
        test = result["qq_correlation"][j]
        title = f"{text(result['names'][j])}: r = {test['statistic']:.4f}, p = {test['p_value']:.2g}"
        quantile_panel(axes, plots["qq"], j, title)
        axes.set(xlabel="normal quantile", ylabel="standardised value")
    methods = " and ".join(sorted({plot["method"] for plot in plots.values()}))
    figure.suptitle(f"n = {result['n']:,}{of_all(shown, result['names'])}, with {methods} 95% bands", fontsize=11)
    return figure


def distances(result: Fields, first_row: int) -> Figure:
    values = np.array(result["squared_distances"], float)
    rows, beyond = np.arange(len(values)) + first_row, values > result["cutoff"]
    usual = slice(None, None, math.ceil(len(values) / 50000))
    figure, (axes,) = panels(1, size=(7, 3.4))
    axes.scatter(rows[usual], values[usual], s=12 if len(values) < 2000 else 3, color=BLUE, lw=0, rasterized=True)
    axes.scatter(rows[beyond], values[beyond], s=20, color=RED, lw=0, rasterized=True)
    axes.axhline(result["cutoff"], color=RED, lw=1, ls="--")
    for k in np.flatnonzero(beyond)[np.argsort(-values[beyond])[:12]]:
        axes.annotate(str(rows[k]), (rows[k], values[k]), xytext=(4, 2), textcoords="offset points", fontsize=8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="row", ylabel="squared distance", ylim=(0, None))
    cutoff = f"{result['cutoff']:.4g}, the cutoff at {result['alpha']:.2g} a row"
    axes.set_title(f"{beyond.sum():,} of {result['n']:,} rows beyond {cutoff}", fontsize=11)
    return figure


def scree(result: Fields) -> Figure:
    shares = np.asarray(result["explained"])[:60]
    numbers = np.arange(1, len(shares) + 1)
    figure, (axes,) = panels(1, size=(5.6, 3.4))
    axes.bar(numbers, shares, color=BLUE, label="each")
    axes.plot(numbers, shares.cumsum(), "o-", color=RED, ms=3, lw=1.2, label="cumulative")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="component", ylabel="share of the variance", xlim=(0.4, len(shares) + 0.6), ylim=(0, 1.04))
    axes.set_title(
        f"Principal components of the {'correlations' if result['correlation'] else 'covariances'}", fontsize=11
    )
    axes.legend(frameon=False, loc="center right")
    return figure


def profiles(result: Fields, variables: Any) -> Figure:
    shown = chosen(variables, result["names"], 12)
    figure, all_axes = panels(len(shown), 3 if len(shown) < 10 else 4)
    for axes, j in zip(all_axes, shown, strict=True):
        best, (low, high) = result["lambdas"][j], result["intervals"][j]
        axes.axvspan(low, high, color=BLUE, alpha=0.15, lw=0)
        axes.plot(result["profile_lambdas"][j], result["profile_logliks"][j], color=BLUE)
        axes.axhline(-CHI2_95 / 2, color=GREY, lw=0.8, ls="--")
        axes.plot(best, 0, "o", color=RED, ms=4)
        axes.set(xlabel="λ", ylabel="log-likelihood less its peak")
        digits = max(2, 1 - math.floor(math.log10(high - low)))
        axes.set_title(
            f"{text(result['names'][j])}: λ = {best:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})", fontsize=10
        )
    figure.suptitle(
        f"{'Joint' if result['joint'] else 'Marginal'} Box-Cox profiles{of_all(shown, result['names'])}", fontsize=11
    )
    return figure


def convergence(result: Fields) -> Figure:
    sizes = sorted(result["sizes"], key=lambda size: size["n"])
    figure, (errors, rates, laws) = panels(3, size=(3.8, 3.3))

    def series(axes: Axes, key: str, label: str, colour: str, complement: bool = False) -> None:
        points = [(size["n"], size[key]) for size in sizes if size[key] is not None]
        estimates: list[Fields] = [
            each if isinstance(each, dict) else {"value": each, "se": None} for _, each in points
        ]
        values = [1 - each["value"] if complement else each["value"] for each in estimates]
        if rate := result["rates"].get(key):
            label += f", slope {rate['value']:.2f}"
        bars = [2 * (each["se"] or math.nan) for each in estimates]
        axes.errorbar(
            [n for n, _ in points], values, bars, fmt="o-", ms=3.5, lw=1.2, capsize=2, color=colour, label=label
        )

    series(errors, "mean_error", "mean", BLUE)
    series(errors, "cov_error", "covariance", RED)
    series(rates, "coverage", "mean outside its ellipsoid", BLUE, complement=True)
    series(rates, "hotelling_size", "T² rejects", RED)
    rates.axhline(result["alpha"], color=GREY, lw=0.8, ls="--", label="nominal")
    series(laws, "ks_chi2", "distance and χ²", BLUE)
    series(laws, "ks_marginal", "first mean and normal", RED)
    laws.axhline(sizes[0]["ks_noise_floor"], color=GREY, lw=0.8, ls="--", label="noise floor")
    for axes, label in ((errors, "root mean square error"), (rates, "share of samples"), (laws, "Kolmogorov distance")):
        axes.set(xscale="log", yscale="linear" if axes is rates else "log", xlabel="sample size n", ylabel=label)
        axes.legend(frameon=False, fontsize=8)
    rates.yaxis.set_major_formatter(PercentFormatter(1))
    laws.set_ylim(laws.get_ylim())
    laws.axhspan(laws.get_ylim()[0], sizes[0]["ks_noise_floor"], color=GREY, alpha=0.12, lw=0)
    study = f"{text(result['parent'])} parent, p = {result['p']}, {result['replicates']:,} replicates"
    figure.suptitle(f"{study}; bars are two standard errors", fontsize=11)
    return figure


def roofline(result: Fields) -> Figure:
    operations: dict[str, dict[str, list[Fields]]] = {}
    for case in result["results"]:
        label = case["dtype"] + (f" {case['parent']}, n = {case['n']}" if "parent" in case else "")
        operations.setdefault(case["operation"], {}).setdefault(label, []).append(case)
    figure, all_axes = panels(len(operations))
    for axes, (operation, groups) in zip(all_axes, operations.items(), strict=True):
        axes.set_prop_cycle(color=[BLUE, RED, GREEN, ORANGE, PURPLE, GREY, "black", "#56b4e9"])
        for label, cases in groups.items():
            cases.sort(key=lambda case: case["p"])
            p, speed, share = (
                np.array([case[key] for case in cases]) for key in ("p", "values_per_second", "fraction_of_limit")
            )
            (line,) = axes.plot(p, speed, "o-", ms=3.5, lw=1.2, label=text(label))
            axes.plot(p, speed / share, "_--", color=line.get_color(), lw=0.9)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set(yscale="log", xlabel="dimension p", ylabel="values a second")
        axes.set_title(text(operation), fontsize=10)
        axes.legend(frameon=False, fontsize=7, ncols=1 + (len(groups) > 6))
    figure.suptitle(f"{text(result['name'])}\ndashed: the limit that its bandwidth and arithmetic set", fontsize=10)
    return figure
