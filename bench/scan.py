"""Scans: a whole Variant, a shredded path against a native column, and a selective query."""

import json
import os
import random
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.compute
from pypaimon_rust.datafusion import PaimonCatalog

from bench.documents import SHAPES
from bench.harness import Context, Row, Series, check_agreement, program, run_process, time_calls
from devkit.command import Tarn

# For each shape: an integer path, and a bound that about a tenth of its values are below.
PATHS = {"flat": ("user", 100_000), "nested": ("user.id", 100_000), "sparse": ("attr_000", 1_000)}
DOCUMENTS, TINY_DOCUMENTS = 100_000, 500
COLUMNS = "native BIGINT, payload VARIANT"
THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
# Paimon's strategy leaves some arrays untyped, and DuckDB then reads six times slower.
SHREDDING = ("variant.inferShreddingSchema=true", "variant.shredding.strategy=frequency")

Answer = tuple[int, int]
Timing = tuple[Series, Answer]


def write_rows(tarn: Tarn, shape: str, rows: int) -> Path:
    """Write documents, each beside a copy of its path in an ordinary column."""
    rng = random.Random(1)
    keys = PATHS[shape][0].split(".")
    source = tarn.cwd / f"{shape}.jsonl"
    with source.open("w") as out:
        for number in range(rows):
            document = SHAPES[shape](rng, number)
            native: Any = reduce(dict.get, keys, document)  # type: ignore[arg-type]
            out.write(json.dumps({"native": native, "payload": document}) + "\n")
    return source


def copies_of(source: Path, count: int) -> list[Path]:
    """`load` takes a file once, however often it is named."""
    copies = [source.with_stem(f"{source.stem}-{number}") for number in range(count)]
    return [copy if copy.exists() else shutil.copyfile(source, copy) for copy in copies]


def load(tarn: Tarn, table: str, options: Sequence[str], *arguments: object) -> list[str]:
    """Create a table, load it, and list its files."""
    name = f"bench.{table}"
    tarn("table", "create", name, "--columns", COLUMNS, *(f"--option={o}" for o in options))
    tarn("load", name, *arguments)
    return [file["path"] for file in tarn.json("files", "list", name)]


def time_tarn(tarn: Tarn, name: str, table: str, query: tuple[str, str], repeats: int) -> Timing:
    lake = [tarn.uri, tarn.warehouse, "bench", table]
    done = run_process([program("bench_scan"), *lake, *query, THREADS, repeats])
    runs = [line.split() for line in done.out.splitlines()]
    series = Series(name, [float(seconds) for seconds, _, _ in runs], peak_bytes=done.peak_bytes)
    return series, (int(runs[0][1]), int(runs[0][2]))


def time_duckdb(name: str, files: list[str], query: tuple[str, str], repeats: int) -> Timing:
    select, where = query
    sql = f"SELECT count(*), sum({select}) FROM read_parquet($files) WHERE {where or 'true'}"
    with duckdb.connect(config={"threads": str(THREADS)}) as connection:

        def call() -> Any:
            return connection.execute(sql, {"files": files}).fetchone()

        return time_calls(name, call, repeats), call()


def add_up(batches: Any, column: str) -> Answer:
    rows = total = 0
    for batch in batches:
        rows += batch.num_rows
        total += pyarrow.compute.sum(batch[column]).as_py() or 0
    return rows, total


def time_rust(warehouse: str, name: str, columns: list[str], repeats: int) -> Timing:
    """Read a table with paimon-rust, a split to a thread, and sum the first of the columns."""
    table = PaimonCatalog({"warehouse": warehouse}).get_table(name)
    answers = []

    def call() -> None:
        read = table.new_read_builder().with_projection(columns)

        def read_split(split: Any) -> Answer:
            return add_up(read.new_read().read_arrow([split]), columns[0])

        with ThreadPoolExecutor(THREADS) as threads:
            parts = list(threads.map(read_split, read.new_scan().plan().splits()))
        answers.append((sum(rows for rows, _ in parts), sum(total for _, total in parts)))

    return time_calls("paimon-rust", call, repeats), answers[0]


def take_turns(context: Context, *timers: Callable[[], Timing]) -> list[Timing]:
    """The machine's speed varies, and a slow spell should fall on all of them."""
    timings = [timer() for timer in timers]
    for _ in range(context.repeats - 1):
        for (series, _), timer in zip(timings, timers, strict=True):
            series.values += timer()[0].values
    return timings


def whole_column(context: Context, tarn: Tarn, shape: str, source: Path) -> Iterator[Row]:
    # paimon-rust shares its work out by split, so each copy is a file, and each file a split.
    rows, copies = context.size((DOCUMENTS, 8), (TINY_DOCUMENTS, 2))
    arguments = (*copies_of(source, copies), "--rows-per-file", rows)
    load(tarn, f"{shape}_plain", ["source.split.target-size=1b"], *arguments)
    load(tarn, f"{shape}_shredded", SHREDDING, *arguments)
    query = ("native, payload", "")
    repeats = context.size(3, 1)
    (plain, answer), (peer, peer_answer), (shredded, shredded_answer) = take_turns(
        context,
        partial(time_tarn, tarn, "tarn, unshredded", f"{shape}_plain", query, repeats),
        partial(
            time_rust, str(tarn.warehouse), f"bench.{shape}_plain", ["native", "payload"], repeats
        ),
        partial(time_tarn, tarn, "tarn, shredded", f"{shape}_shredded", query, repeats),
    )
    check_agreement(f"the rows of {shape}", answer[0], rows * copies)
    check_agreement(f"all of {shape}", (answer, answer), (peer_answer, shredded_answer))
    method = (
        f"Read a Variant column and a BIGINT into Arrow batches, from {copies} files of {rows:,} "
        f"documents that tarn wrote with zstd, on {THREADS} threads. Each file is a split. Both "
        "plan each time, in a warmed process, and they take turns. tarn validates every Variant "
        "that it returns. It is called from C, and paimon-rust through its Python binding."
    )
    work = f"A whole unshredded Variant column to Arrow, {shape} documents"
    yield Row(work, method, plain, peer, times_better=1.3)
    method = "The same documents in shredded files, from which tarn puts each Variant together."
    work = f"A whole shredded Variant column to Arrow, {shape} documents"
    yield Row(work, method, shredded, plain, times_at_most=1.5)


def path_against_column(context: Context, tarn: Tarn, shape: str, source: Path) -> Iterator[Row]:
    rows, copies = context.size((DOCUMENTS, 20), (TINY_DOCUMENTS, 2))
    files = load(tarn, shape, SHREDDING, *copies_of(source, copies))
    loaded = sum(file["rows"] for file in tarn.json("files", "list", f"bench.{shape}"))
    check_agreement(f"the rows of {shape}", loaded, rows * copies)
    path, bound = PATHS[shape]
    for verb, test in (("Sum", ""), ("Filter", f"{{}} < {bound}")):
        native = ("native", test.format("native"))
        shredded = (f"payload.{path}::bigint", test.format(f"payload.{path}"))
        (ours, answer), (column, column_answer), (peer, peer_answer) = take_turns(
            context,
            partial(time_tarn, tarn, "tarn, shredded path", shape, shredded, context.repeats),
            partial(time_tarn, tarn, "tarn, native column", shape, native, context.repeats),
            partial(time_duckdb, "DuckDB, native column", files, native, context.repeats),
        )
        check_agreement(f"{verb} {shape}", (answer, answer), (column_answer, peer_answer))
        work = f"{verb} one shredded path, {shape} documents"
        method = (
            f"Count and sum `payload.{path}`{f' where it is below {bound:,}' if test else ''} in "
            f"{rows * copies:,} rows ({copies} copies of {rows:,} documents), against a BIGINT "
            f"column that holds the same values in the same files, on {THREADS} threads. tarn's "
            "time includes opening the catalog and planning; DuckDB is given tarn's files. "
            "They take turns."
        )
        yield Row(work, method, ours, column, times_at_most=1.2)
        yield Row(work, method, ours, peer, times_at_most=0.9)


def load_many(tarn: Tarn, count: int, rows: int) -> list[str]:
    """Load `bench.many` with `count` files of nested documents, and list them."""
    source = write_rows(tarn, "nested", count * rows)
    files = load(tarn, "many", SHREDDING, source, "--rows-per-file", rows)
    check_agreement("the number of files", len(files), count)
    return files


def selective_query(context: Context, tarn: Tarn) -> Row:
    count, rows = context.size((1000, 500), (10, 50))
    files = load_many(tarn, count, rows)
    wanted = count * rows * 2 // 3
    query = ("payload.user.id::bigint", f"payload.id::bigint = {wanted}")
    ours, answer = time_tarn(tarn, "tarn", "many", query, 3 * context.repeats)
    peer, peer_answer = time_duckdb("DuckDB", files, query, context.repeats)
    check_agreement("the selective query", answer, peer_answer)
    method = (
        f"Select `{query[0]}` where `{query[1]}`, which one row matches, from {count:,} fully "
        f"shredded files of {rows} nested documents, which tarn wrote. tarn opens its SQLite "
        "catalog, plans and scans each time; DuckDB is given the list of files. Both are warm, "
        "and neither starts a process."
    )
    return Row(f"A selective path query over {count:,} files", method, ours, peer, times_better=20)


def run(context: Context) -> Iterator[Row]:
    folder = context.directory
    tarn = Tarn(folder, str(folder / "catalog.db"), folder / "warehouse")
    tarn("db", "create", "bench")
    for shape in SHAPES:
        source = write_rows(tarn, shape, context.size(DOCUMENTS, TINY_DOCUMENTS))
        yield from whole_column(context, tarn, shape, source)
        yield from path_against_column(context, tarn, shape, source)
    yield selective_query(context, tarn)
