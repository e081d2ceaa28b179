"""What `mvnsim plot` runs."""

import io
import json
import os
import sys
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from mvnsim import _plots
from mvnsim._normal import Normal

FORMATS = (".svg", ".png", ".pdf")


def chosen_variables(text: str, names: list[str]) -> list[int] | None:
    """Names in any letter case, numbers from 1, and ranges."""
    chosen: list[int] = []
    folded = [str(name).lower() for name in names]
    for item in (part.strip() for part in text.split(",") if text):
        ends = item.split("-")
        if len(ends) <= 2 and all(map(str.isdecimal, ends)) and 1 <= int(ends[0]) <= int(ends[-1]) <= len(names):
            chosen.extend(range(int(ends[0]) - 1, int(ends[-1])))
        elif item.lower() in folded:
            chosen.append(names.index(item) if item in names else folded.index(item.lower()))
        else:
            raise ValueError(f"it has no variable '{item}'")
    return chosen or None


def figure_for(result: dict[str, Any], variables: str) -> Figure:
    """Tells results apart by a key that only they have."""
    names = result.get("names") or [f"x{j + 1}" for j in range(len(result.get("mean", ())))]
    chosen = chosen_variables(variables, names)
    if "half_axes" in result:
        return _plots.ellipsoid(result, chosen)
    if "plots" in result:
        return _plots.quantiles(result, chosen)
    if "profile_lambdas" in result:
        return _plots.profiles(result, chosen)
    if "mean" in result and "cov" in result:
        return _plots.pairs(Normal._of_model(result, "float64", "cpu"), None, chosen)
    if "squared_distances" in result:
        return _plots.distances(result, first_row=1)
    for key, plot in (("explained", _plots.scree), ("rates", _plots.convergence), ("results", _plots.roofline)):
        if key in result:
            return plot(result)
    raise ValueError("it is not the JSON of a model, ellipsoid, pca, normality, outliers, boxcox, clt or bench")


def save(figure: Figure, target: Path) -> None:
    """The file appears whole or not at all."""
    picture = io.BytesIO()
    figure.savefig(picture, format=target.suffix[1:].lower())
    temporary = target.with_name(f".mvnsim-{os.getpid()}.part")
    try:
        temporary.write_bytes(picture.getvalue())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def main(source: str, target: str, variables: str) -> int:
    matplotlib.use("agg")
    if Path(target).suffix.lower() not in FORMATS:
        return fail(f"cannot tell the format of '{target}'; end the name in .svg, .png or .pdf")
    try:
        figure = figure_for(
            json.loads(sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()), variables
        )
    except OSError as error:
        return fail(f"cannot read {source}: {error.strerror}")
    except (json.JSONDecodeError, UnicodeDecodeError):
        return fail(f"{source} is not JSON; a command writes that with --json or -o FILE.json")
    except ValueError as error:
        return fail(f"cannot plot {source}: {error}")
    except (AttributeError, LookupError, TypeError) as error:
        return fail(f"cannot plot {source}: it is not a whole result ({error!r})")
    try:
        save(figure, Path(target).resolve())
    except OSError as error:
        return fail(f"cannot write {target}: {error.strerror}")
    return 0


def fail(message: str) -> int:
    print(f"mvnsim: {message}", file=sys.stderr)
    return 2
