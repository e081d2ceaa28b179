"""Markdown tables of the results that compare.py saves."""

import re
import sys
from pathlib import Path
from typing import Any

Record = dict[str, Any]

TITLES = {
    "sample": "Draws",
    "logpdf": "Log-densities",
    "moments": "Mean and covariance",
    "wishart": "Wishart draws (p² values a matrix)",
    "wishart_logpdf": "Wishart log-densities (p² values a matrix)",
    "clt": "CLT studies (n·p values a replicate)",
    "factor": "Construction, from host memory (p² values)",
    "sample_to_host": "Draws copied to the host",
}


def case_name(result: Record) -> str:
    """As the peers take it."""
    return ":".join(str(result[key]) for key in ("operation", "dtype", "p", "n", "parent") if key in result)


def is_compared(result: Record) -> bool:
    """Peers run a part of the grid, because they take many times as long."""
    if result["operation"] not in TITLES:
        return False
    if result["operation"] == "factor":
        return True
    if result["operation"] == "moments":
        return result["dtype"] == "f64" and result["p"] in (8, 128)
    if result["operation"].startswith("wishart"):
        return result["p"] in (4, 16, 128) and (result["dtype"] == "f64" or result["operation"] == "wishart")
    if result["operation"] == "clt":
        return result["dtype"] == "f64" or case_name(result) == "clt:f32:8:1000:exponential"
    in_between = (1, 3, 5, 17, 50, 100, 300) if result["dtype"] == "f64" and result["device"] == "cpu" else ()
    return result["p"] in (2, 8, 32, 128, 1024, *in_between)


def table(header: list[str], rows: list[list[str]]) -> list[str]:
    return [
        "| " + " | ".join(header) + " |",
        "|" + "--:|" * len(header),
        *("| " + " | ".join(row) + " |" for row in rows),
    ]


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 20 else f"{value:.3g}"


def operation_table(report: Record, operation: str, unit: float) -> list[str]:
    theirs = [r for r in report["peers"] if r["operation"] == operation]
    names = list(dict.fromkeys(r["peer"] for r in theirs))
    keys = ["p", "n", "parent"] if operation == "clt" else ["p"]
    rows = []
    for ours in sorted(
        (r for r in report["results"] if r["operation"] == operation), key=lambda r: r["dtype"] != "f64"
    ):
        rates = {r["peer"]: r["values_per_second"] for r in theirs if case_name(r) == case_name(ours)}
        if not rates and names and (operation == "moments" or ours["dtype"] == "f32"):
            continue
        ratio = ours["values_per_second"] / max(rates.values()) if rates else None
        rows.append(
            [
                ours["dtype"],
                *(str(ours[key]) for key in keys),
                number(ours["values_per_second"] / unit),
                f"{ours['spread']:.0%}",
                f"{ours['fraction_of_limit']:.0%}",
                *(number(rates[name] / unit) if name in rates else "" for name in names),
                "" if ratio is None else f"{ratio:.2f}" if ratio >= 1 else f"**{ratio:.2f}, a loss**",
            ]
        )
    return (
        table(
            [
                "Type",
                *(key.title() if key == "parent" else key for key in keys),
                "mvnsim",
                "Spread",
                "Of limit",
                *names,
                "Over best peer",
            ],
            rows,
        )
        if rows
        else []
    )


def render(report: Record) -> str:
    on_gpu = report["device"].startswith("cuda:")
    versions = {r["peer"].removesuffix(" on threads"): r["version"] for r in report["peers"]}
    lines = [
        f"{report['name']} ({report['kernels']}; {report['details']}), commit {report['commit']}, {report['date']}.",
        f"Peers: {', '.join(f'{name} {version}' for name, version in versions.items()) or 'none ran'}.",
        *(f"{name} is incomplete: {problem}." for name, problem in report["problems"].items()),
        "",
        f"Limits: write {number(report['write_bytes_per_second'] / 1e9)} GB/s, "
        f"read {number(report['read_bytes_per_second'] / 1e9)} GB/s, "
        f"{number(report['f64_flop_per_second'] / 1e9)} float64 and "
        f"{number(report['f32_flop_per_second'] / 1e9)} float32 GFLOP/s.",
    ]
    if blas := report.get("blas_flop_per_second"):
        lines.append(f"NumPy's gemm reaches {number(blas['f64'] / 1e9)} and {number(blas['f32'] / 1e9)}.")
    lines.append(f"Rates are in {'billions' if on_gpu else 'millions'} of values a second.")
    for operation, title in TITLES.items():
        if rows := operation_table(report, operation, 1e9 if on_gpu else 1e6):
            lines += ["", f"### {title}", "", *rows]
    return "\n".join(lines)


def replace_section(page: Path, mark: str, lines: str) -> None:
    """Replaces what stands between <!-- MARK --> and <!-- /MARK -->."""
    section = f"<!-- {mark} -->\n{lines}\n<!-- /{mark} -->"
    text, count = re.subn(f"<!-- {mark} -->.*<!-- /{mark} -->", lambda _: section, page.read_text(), flags=re.S)
    if count != 1:
        sys.exit(f"{page} lacks the marks <!-- {mark} --> and <!-- /{mark} -->")
    page.write_text(text)


def rewrite(page: Path, report: Record) -> None:
    if report["device"] == "cuda-emulated":
        sys.exit("the emulated device's times are not measurements of a GPU, so the page is left as it is")
    replace_section(page, "cpu" if report["device"] == "cpu" else "gpu", render(report))
