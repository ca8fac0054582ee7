"""Planning: beside Java Paimon, as a table grows, and what the index costs and saves."""

import json
import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bench.documents import SHAPES
from bench.harness import Context, Row, Series, check_agreement, program, run_process
from devkit.command import Tarn
from devkit.databases import Database, fresh_database
from devkit.java import java_argv

SERVERS = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}
COLUMNS = "id BIGINT, payload VARIANT"

# Three files, as bench_plan numbers its ids.
LOW, HIGH = 7050, 7250
FEW_FILES = f"payload.user.id BETWEEN {LOW} AND {HIGH}"

# What a row of the index is taken to cost beyond its values.
ROW_OVERHEAD = 32
INDEX_TABLES = (
    *("tarn_indexes", "tarn_index_columns", "tarn_files", "tarn_file_columns"),
    *("tarn_shredding_schemas", "tarn_shredded_paths", "tarn_blocks"),
)

SYNTHETIC = (
    "The manifest entries are synthetic: no data file exists, and each file's statistics come from "
    "two documents of nine paths. Most files are committed in bulk, and the last hundred one at a "
    "time. The index is current, and has no Bloom filters."
)
BESIDE_JAVA = (
    "Both plan the same table in a warmed process, with Java's caches off. The selective filter "
    "keeps three files: tarn's is on `payload.user.id`, and Java's on an ordinary column with the "
    f"same values. {SYNTHETIC}"
)
SCALING = f"A range of a clustered path, which keeps three files. {SYNTHETIC}"
SCATTERED = (
    "Random 64-bit ids in a path that is not shredded, written by `tarn load` with no option set. "
    "Each probe is for an id that one file has."
)
AT_SCALE = (
    "The manifest entries are synthetic, and each file has a Bloom filter of 1,000 scattered ids. "
    "Most files are committed in bulk, and the last hundred one at a time. The filter is equality "
    "with an id that one file has, and also keeps the files that their Bloom filters let through."
)
SIZE = (
    "One file of each shape, written by `tarn load`. The figure is the bytes of all the index's "
    f"values but Bloom filters, plus {ROW_OVERHEAD} for each row, over the file's size."
)


@dataclass
class Timing:
    series: Series
    files: list[str]


def _timing(name: str, output: str, peak_bytes: int) -> Timing:
    seconds, *files = output.strip().splitlines()
    values = [float(word) for word in seconds.split()]
    return Timing(Series(name, values, peak_bytes=peak_bytes), sorted(files))


@dataclass
class Lake:
    database: Database
    tarn: Tarn
    files: int = 0
    table: str = "t"

    def _bench(self, *arguments: object) -> list[object]:
        catalog = [self.database.uri, self.tarn.warehouse]
        return [program("bench_plan"), *catalog, self.table, *arguments]

    def grow_to(self, files: int, singly: int, how: str = "grow") -> None:
        run_process(self._bench(how, files - singly - self.files, min(files // 10, 10_000)))
        run_process(self._bench(how, singly, 1))
        self.files = files

    def time(self, context: Context, name: str, plans: int, *where: str) -> Timing:
        done = run_process(self._bench("time", context.repeats, context.size(plans, 1), *where))
        return _timing(name, done.out, done.peak_bytes)

    def round_trips(self, where: str) -> Series:
        out = run_process(self._bench("trips", 1, 1, where)).out
        return Series("tarn", [float(out.split()[0])], "count")

    def time_java(self, context: Context) -> list[Timing]:
        options = self.database.paimon_options(str(self.tarn.warehouse))
        pairs = [f"{key}={value}" for key, value in (options | {"cache-enabled": "false"}).items()]
        arguments = ("t", context.repeats, context.size(20, 1), LOW, HIGH, *pairs)
        done = run_process(java_argv("PlanBench", *arguments, quick=context.tiny))
        return [_timing("Java Paimon", part, done.peak_bytes) for part in done.out.split("\n\n")]


def _beside_java(context: Context, lake: Lake, server: str) -> Iterable[Row]:
    ours = [lake.time(context, "tarn", 50), lake.time(context, "tarn", 500, FEW_FILES)]
    works = [
        ("no filter", 8 if server == SERVERS["postgresql"] else 5),
        ("selective path filter", 20),
    ]
    for (work, target), tarn, java in zip(works, ours, lake.time_java(context), strict=True):
        check_agreement(f"the files for {work}", tarn.files, java.files)
        title = f"Plan {lake.files:,} files, {work}, {server}"
        yield Row(title, BESIDE_JAVA, tarn.series, java.series, times_better=target)


def _scaling(context: Context, lake: Lake, server: str) -> Iterable[Row]:
    small, large, huge = context.size((10_000, 100_000, 1_000_000), (100, 200, 400))
    singly = context.size(100, 2)
    # With two documents a file, a Bloom filter would only slow the table's making.
    lake.tarn(
        *("table", "create", "bench.t", "--columns", COLUMNS),
        *("--option", "tarn.index.bloom-budget=0"),
    )
    lake.grow_to(small, singly)
    yield from _beside_java(context, lake, server)

    before = lake.time(context, f"{small:,} files", 500, FEW_FILES)
    lake.grow_to(large, singly)
    after = lake.time(context, "tarn", 500, FEW_FILES)
    check_agreement("the files planned as the table grows", after.files, before.files)
    title = f"Plan {large:,} files, selective path filter, {server}"
    yield Row(title, SCALING, after.series, before.series, times_at_most=2)

    lake.grow_to(huge, singly)
    last = lake.time(context, "tarn", 100, FEW_FILES)
    check_agreement("the files planned as the table grows", last.files, before.files)
    memory = Series("tarn", [last.series.peak_bytes or 0], "bytes")
    title = f"Memory to plan {huge:,} files, selective path filter, {server}"
    yield Row(title, SCALING, memory, Series("the limit", [256 << 20], "bytes"), times_at_most=1)


def _scattered_at_scale(context: Context, lake: Lake, server: str) -> Iterable[Row]:
    files = context.size(100_000, 600)
    lake.tarn(
        *("table", "create", f"bench.{lake.table}", "--columns", COLUMNS),
        *("--option", "tarn.index.bloom-paths=payload.order.ref"),
    )
    lake.grow_to(files, context.size(100, 2), "scatter")
    holder = files // 3
    where = f"payload.order.ref = {(holder * 1000 + 7) * 0x9E3779B97F4A7C15 % 2**52}"
    equality, everything = lake.time(context, "tarn", 5, where), lake.time(context, "no filter", 5)
    is_kept = any(name.endswith(f"-{holder}.parquet") for name in equality.files)
    check_agreement("whether the file with the id is kept", is_kept, True)
    work = f"{files:,} files, equality on a scattered id, {server}"
    yield Row(f"Plan {work}", AT_SCALE, equality.series, everything.series, times_at_most=1)
    trips, limit = lake.round_trips(where), Series("the limit", [20], "count")
    yield Row(f"Round trips to plan {work}", AT_SCALE, trips, limit, times_at_most=1)


def _load(tarn: Tarn, table: str, documents: Iterable[object], rows_per_file: int) -> None:
    tarn("table", "create", table, "--columns", COLUMNS)
    lines = "".join(json.dumps(document) + "\n" for document in documents)
    tarn("load", table, "-", "--into", "payload", "--rows-per-file", rows_per_file, stdin=lines)


def _scattered(context: Context, tarn: Tarn, server: str) -> Row:
    files, rows, probes = context.size((200, 1000, 100), (10, 50, 3))
    rng = random.Random(8)
    ids = [rng.getrandbits(63) for _ in range(files * rows)]
    _load(tarn, "bench.scattered", ({"order": {"ref": number}} for number in ids), rows)
    wrongly_kept = 0
    for position in rng.sample(range(len(ids)), probes):
        where = f"payload.order.ref = {ids[position]}"
        kept = tarn.json("plan", "bench.scattered", "--where", where)["files"]
        found = tarn.rows("bench.scattered", "--where", where, "--select", "payload.order.ref AS n")
        check_agreement(where, found, [{"n": ids[position]}])
        wrongly_kept += len(kept) - 1
    share = Series("tarn", [wrongly_kept / probes / (files - 1)], "share")
    title = f"Files kept that lack a scattered id, {server}"
    return Row(title, SCATTERED, share, Series("the limit", [0.02], "share"), times_at_most=1)


def _index_bytes(database: Database) -> int:
    def size(value: object) -> int:
        return len(value) if isinstance(value, str | bytes | memoryview) else 8

    rows = [row for table in INDEX_TABLES for row in database.query(f"SELECT * FROM {table}")]
    return sum(ROW_OVERHEAD + sum(map(size, row)) for row in rows)


def _sizes(context: Context, lake: Lake) -> Iterable[Row]:
    rows = context.size(100_000, 200)
    for shape, make in SHAPES.items():
        rng = random.Random(8)
        table = f"bench.{shape}"
        before = _index_bytes(lake.database)
        _load(lake.tarn, table, (make(rng, number) for number in range(rows)), rows)
        data = sum(file["bytes"] for file in lake.tarn.json("files", "list", table))
        share = Series("tarn", [(_index_bytes(lake.database) - before) / data], "share")
        title = f"Index size for a file of {rows:,} {shape} documents"
        yield Row(title, SIZE, share, Series("the limit", [0.01], "share"), times_at_most=1)


def _run_on(context: Context, backend: str, directory: Path) -> Iterable[Row]:
    directory.mkdir()
    with fresh_database(backend, directory) as database:
        lake = Lake(database, Tarn(directory, database.uri, directory / "warehouse"))
        lake.tarn("db", "create", "bench")
        if backend == "sqlite":
            yield from _sizes(context, lake)
        yield _scattered(context, lake.tarn, SERVERS[backend])
        if backend == "postgresql":
            scattered = Lake(database, lake.tarn, table="refs")
            yield from _scattered_at_scale(context, scattered, SERVERS[backend])
        yield from _scaling(context, lake, SERVERS[backend])


def run(context: Context) -> Iterable[Row]:
    for backend in SERVERS:
        yield from _run_on(context, backend, context.directory / backend)
