"""Each kind of work at its usual size and at ten times that, to show that it grows linearly."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from bench.harness import Context, Row, Series, check_agreement, run_process
from devkit.command import Tarn

METHOD = (
    "The whole command on SQLite, start-up included, at two sizes. The target allows half as much "
    "again as linear growth. Each snapshot adds one file, and the plan does not use the index."
)

# The command to time, and a way to count its result.
Work = tuple[list[object], Callable[[str], int]]


def tables(tarn: Tarn, count: int) -> Work:
    lines = [
        {"type": "table", "database": "d", "name": f"t{i}", "properties": {}} for i in range(count)
    ]
    ends = {"format": "tarn-catalog", "version": 1}, {"type": "end", "objects": count}
    dump = "\n".join(json.dumps(line) for line in (ends[0], *lines, ends[1]))
    tarn("migrate", "import", "-", stdin=dump)
    return ["table", "list", "d", "--json"], lambda out: len(json.loads(out))


def columns(tarn: Tarn, count: int) -> Work:
    tarn("table", "create", "d.t", "--columns", ", ".join(f"c{i} INT" for i in range(count)))
    tarn("load", "d.t", "-", stdin=json.dumps({f"c{i}": i for i in range(count)}))
    return ["scan", "d.t", "--json"], lambda out: len(json.loads(out))


def keys(tarn: Tarn, count: int) -> Work:
    document = tarn.cwd / "document.json"
    document.write_text(json.dumps({f"k{i * 7919 % count}": i for i in range(count)}))
    tarn("table", "create", "d.t", "--columns", "v VARIANT")
    tarn("load", "d.t", document, "--into", "v")
    return ["load", "d.t", document, "--into", "v"], lambda _: len(
        tarn.rows("d.t", "--limit", 1)[0]["v"]
    )


def snapshots(tarn: Tarn, count: int) -> Work:
    tarn("table", "create", "d.t", "--columns", "id INT")
    for number in range(count):
        tarn("load", "d.t", "-", stdin=json.dumps({"id": number}))
    return ["plan", "d.t", "--no-index", "--json"], lambda out: len(json.loads(out)["files"])


def in_values(tarn: Tarn, count: int) -> Work:
    tarn("table", "create", "d.t", "--columns", "v VARIANT")
    rows = "\n".join(json.dumps({"id": i}) for i in range(2 * count))
    tarn("load", "d.t", "-", "--into", "v", stdin=rows)
    values = ",".join(str(2 * i) for i in range(count))
    return ["scan", "d.t", "--where", f"v.id IN ({values})", "--json"], lambda out: out.count("\n")


WORKS: list[tuple[str, Callable[[Tarn, int], Work], int]] = [
    ("List {} tables", tables, 10_000),
    ("Scan a row of {} columns", columns, 1_000),
    ("Load an object of {} keys", keys, 100_000),
    ("Plan after {} snapshots", snapshots, 200),
    ("Scan for {} `IN` values, in twice as many rows", in_values, 2_000),
]


def measure(
    directory: Path, setup: Callable[[Tarn, int], Work], count: int, repeats: int
) -> Series:
    directory.mkdir()
    tarn = Tarn(directory, str(directory / "catalog.db"), directory / "warehouse")
    tarn("db", "create", "d")
    command, count_of = setup(tarn, count)
    runs = [run_process(tarn.argv(*command)) for _ in range(repeats)]
    check_agreement(setup.__name__, count_of(runs[0].out), count)
    peak = max(run.peak_bytes for run in runs)
    return Series(f"tarn at {count:,}", [run.seconds for run in runs], peak_bytes=peak)


def run(context: Context) -> Iterable[Row]:
    for work, setup, usual in WORKS:
        count = context.size(usual, 2)
        small, large = (
            measure(context.directory / f"{setup.__name__}-{size}", setup, size, context.repeats)
            for size in (count, 10 * count)
        )
        yield Row(work.format(f"{10 * count:,}"), METHOD, large, small, times_at_most=15)
