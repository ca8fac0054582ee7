"""Rows as a table and a chart, for the terminal and for docs/benchmarks.md."""

import math
from html import escape

from bench.harness import Row, Series

_UNITS: dict[str, list[tuple[float, str]]] = {
    "s": [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")],
    "bytes": [(2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB"), (1, "B")],
    "share": [(0.01, "%")],
    "count": [(1, "")],
}


def _digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _quantity(value: float, unit: str) -> str:
    scale, name = next((step for step in _UNITS[unit] if value >= step[0]), _UNITS[unit][-1])
    return f"{_digits(value / scale)} {name}".rstrip()


def _median(series: Series) -> str:
    if series.work_bytes:
        return f"{_digits(series.work_bytes / series.median / 1e6)} MB/s"
    return _quantity(series.median, series.unit)


def figure(series: Series) -> str:
    text = _median(series)
    if len(series.values) > 1:
        text += f" ±{series.spread:.0%}"
    if series.peak_bytes:
        text += f", {_quantity(series.peak_bytes, 'bytes')}"
    return text


def _advantage(row: Row) -> float:
    return row.peer.median / row.tarn.median if row.tarn.median else math.inf


def _wanted_advantage(row: Row) -> float | None:
    return 1 / row.times_at_most if row.times_at_most else row.times_better


def is_met(row: Row) -> bool:
    return _advantage(row) >= (_wanted_advantage(row) or 0)


def _ratio(row: Row) -> str:
    cost = {"s": "time", "count": "number"}.get(row.tarn.unit, "size")
    if row.times_at_most or row.tarn.unit != "s":
        # A tiny run can leave a database's size on disk as it was.
        times = row.tarn.median / row.peer.median if row.peer.median else math.inf
        return f"{times:.2f}× the {cost}"
    return f"{_digits(_advantage(row))}× as fast"


def _target(row: Row) -> str:
    if not _wanted_advantage(row):
        return ""
    bound = f"≤ {row.times_at_most:.3g}×" if row.times_at_most else f"≥ {row.times_better:.3g}×"
    return f"{bound}: {'met' if is_met(row) else '**missed**'}"


def table(rows: list[Row]) -> str:
    lines = ["| Work | tarn | Beside | Its figure | Ratio | Target |", "|---|---|---|---|---|---|"]
    for row in rows:
        cells = [row.work, figure(row.tarn), row.peer.name, figure(row.peer)]
        lines.append("| " + " | ".join([*cells, _ratio(row), _target(row)]) + " |")
    return "\n".join(lines)


def summary(rows: list[Row]) -> str:
    """A short table, without spreads, memory or targets."""
    lines = ["| Work | tarn | Beside | Ratio |", "|---|---|---|---|"]
    lines += [f"| {r.work} | {_median(r.tarn)} | {r.peer.name} | {_ratio(r)} |" for r in rows]
    return "\n".join(lines)


def methods(rows: list[Row]) -> str:
    """Each distinct method once, under the first work that uses it."""
    first_use = {row.method: row.work for row in reversed(rows)}
    return "\n".join(
        f"- **{first_use[method]}.** {method}" for method in dict.fromkeys(r.method for r in rows)
    )


def chart(rows: list[Row]) -> str:
    """An SVG of how many times as fast as its peer tarn is, on a log scale."""
    rows = [row for row in rows if row.times_better and row.tarn.unit == "s"]
    origin, per_decade, step = 560, 110, 22
    height = step * (len(rows) + 3)

    def place(ratio: float) -> float:
        return origin + per_decade * math.log10(min(max(ratio, 0.4), 2000))

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1000 {height}" '
        'font-family="sans-serif" font-size="13">',
        f'<rect width="1000" height="{height}" fill="white"/>',
        f'<text x="{origin}" y="16">Times as fast as the peer; a tick marks the target</text>',
    ]
    for ratio in (1, 10, 100, 1000):
        parts += [
            f'<path d="M{place(ratio):.0f} 26V{height - 24}" stroke="#ddd"/>',
            f'<text x="{place(ratio):.0f}" y="{height - 8}" text-anchor="middle">{ratio}×</text>',
        ]
    for number, row in enumerate(rows):
        y, end = step * (number + 2), place(_advantage(row))
        target = place(row.times_better or 1)
        colour = "#2a7f9e" if is_met(row) else "#d9822b"
        label = escape(f"{row.work} ({row.peer.name})")
        parts += [
            f'<text x="{origin - 50}" y="{y + 4}" text-anchor="end">{label}</text>',
            f'<path d="M{origin} {y}H{end:.0f}" stroke="{colour}" stroke-width="14"/>',
            f'<path d="M{target:.0f} {y - 9}v18" stroke="black" stroke-width="2"/>',
            f'<text x="{max(end, target) + 6:.0f}" y="{y + 4}">{_digits(_advantage(row))}×</text>',
        ]
    return "\n".join([*parts, "</svg>", ""])
