"""The sweep's tables."""

from typing import Any

import tables
from grid import DIMENSIONS

Record = dict[str, Any]


def ratio(record: Record) -> float:
    return float(record["peer_seconds"] / record["seconds"])


def shown(value: float) -> str:
    return f"**{value:.2f}**" if value < 1 else f"{value:.1f}" if value < 20 else f"{value:.0f}"


def duration(seconds: float) -> str:
    unit, name = (1e-6, "µs") if seconds < 1e-3 else (1e-3, "ms")
    return f"{tables.number(seconds / unit)} {name}"


def grid_table(records: list[Record], title: str) -> list[str]:
    """A cell has the ratio at the largest n, and then the lowest one if that is much lower."""
    rows: dict[str, dict[int, list[Record]]] = {}
    for record in sorted(records, key=lambda r: (r["form"], r["operation"], r["n"])):
        name = f"{record['form']}: `{record['operation']}`".removeprefix(": ")
        rows.setdefault(name, {}).setdefault(record["p"], []).append(record)

    def cell(found: list[Record]) -> str:
        last, lowest = ratio(found[-1]), min(map(ratio, found))
        return shown(last) + (f" ({shown(lowest)})" if lowest < 0.8 * last or lowest < 1 <= last else "")

    lines = [[name, *(cell(by_p[p]) if p in by_p else "" for p in DIMENSIONS)] for name, by_p in rows.items()]
    return tables.table([title, "p = 1", *map(str, DIMENSIONS[1:])], lines)


def losses(records: list[Record], most: int) -> list[str]:
    """The worst cell of each operation and form."""
    worst: dict[str, Record] = {}
    for record in sorted(records, key=ratio):
        worst.setdefault(f"{record['form']}: `{record['operation']}`".removeprefix(": "), record)
    rows = [
        [
            name,
            str(r["p"]),
            f"{r['n']:,}" if r["n"] else "",
            duration(r["seconds"]),
            r["peer"],
            duration(r["peer_seconds"]),
        ]
        for name, r in worst.items()
        if ratio(r) < 1
    ]
    return tables.table(["Worst losses", "p", "n", "mvnsim", "Peer", "Its time"], rows[:most])


def growth_table(found: list[Record]) -> list[str]:
    rows = [
        [
            f"`{r['line']}`",
            f"{r['size']:,}",
            r["law"],
            duration(r["seconds"][0]),
            f"{r['seconds'][1] / r['seconds'][0]:.1f}",
            *(f"{peak:.0f}" for peak in r["mib"]),
        ]
        for r in found
    ]
    return tables.table(["Command", "N", "Work", "Time", "At 10·N, times that", "MiB", "At 10·N"], rows)


def render(report: Record) -> str:
    records = report["cells"]
    wins, doubles = (sum(ratio(record) >= bar for record in records) for bar in (1, 2))
    parts = [
        [f"{report['machine']}, {report['date']}. Peers: {report['peers']}."],
        [f"Of {len(records)} cells, mvnsim is the fastest in {wins}, and at least twice as fast in {doubles}."],
        grid_table([record for record in records if not record["form"]], "Python, float64"),
        grid_table([record for record in records if record["form"]], "Other forms"),
        losses(records, 12),
        growth_table(report["growth"]),
    ]
    return "\n\n".join("\n".join(part) for part in parts)
