"""Scans: a shredded path against a native column, and a selective query over many files."""

import json
import os
import random
from collections.abc import Iterator
from functools import reduce
from typing import Any

import duckdb

from bench.documents import SHAPES
from bench.harness import Context, Row, Series, check_agreement, program, run_process, time_calls
from devkit.command import Tarn

# For each shape: an integer path, and a bound that about a tenth of its values are below.
PATHS = {"flat": ("user", 100_000), "nested": ("user.id", 100_000), "sparse": ("attr_000", 1_000)}
COLUMNS = "native BIGINT, payload VARIANT"
THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()

Answer = tuple[int, int]


def load(tarn: Tarn, table: str, shape: str, rows: int, copies: int, *flags: object) -> list[str]:
    """Load documents beside a copy of their path in an ordinary column, and list the files."""
    rng = random.Random(1)
    keys = PATHS[shape][0].split(".")
    source = tarn.cwd / f"{table}.jsonl"
    with source.open("w") as out:
        for number in range(rows):
            document = SHAPES[shape](rng, number)
            native: Any = reduce(dict.get, keys, document)  # type: ignore[arg-type]
            out.write(json.dumps({"native": native, "payload": document}) + "\n")
    name = f"bench.{table}"
    # Paimon's strategy leaves some arrays untyped, and DuckDB then reads six times slower.
    options = ["variant.inferShreddingSchema=true", "variant.shredding.strategy=frequency"]
    tarn("table", "create", name, "--columns", COLUMNS, *(f"--option={o}" for o in options))
    tarn("load", name, *[source] * copies, *flags)
    source.unlink()
    return [file["path"] for file in tarn.json("files", "list", name)]


def time_tarn(
    tarn: Tarn, name: str, table: str, query: tuple[str, str], repeats: int
) -> tuple[Series, Answer]:
    lake = [tarn.uri, tarn.warehouse, "bench", table]
    done = run_process([program("bench_scan"), *lake, *query, THREADS, repeats])
    runs = [line.split() for line in done.out.splitlines()]
    series = Series(name, [float(seconds) for seconds, _, _ in runs], peak_bytes=done.peak_bytes)
    return series, (int(runs[0][1]), int(runs[0][2]))


def time_duckdb(
    name: str, files: list[str], query: tuple[str, str], repeats: int
) -> tuple[Series, Answer]:
    select, where = query
    sql = f"SELECT count(*), sum({select}) FROM read_parquet($files) WHERE {where or 'true'}"
    with duckdb.connect(config={"threads": str(THREADS)}) as connection:

        def call() -> Any:
            return connection.execute(sql, {"files": files}).fetchone()

        return time_calls(name, call, repeats), call()


def path_against_column(context: Context, tarn: Tarn, shape: str) -> Iterator[Row]:
    rows, copies = context.size((100_000, 20), (500, 2))
    files = load(tarn, shape, shape, rows, copies)
    path, bound = PATHS[shape]
    repeats = 3 * context.repeats
    for verb, test in (("Sum", ""), ("Filter", f"{{}} < {bound}")):
        native = ("native", test.format("native"))
        shredded = (f"payload.{path}::bigint", test.format(f"payload.{path}"))
        ours, answer = time_tarn(tarn, "tarn, shredded path", shape, shredded, repeats)
        column, column_answer = time_tarn(tarn, "tarn, native column", shape, native, repeats)
        peer, peer_answer = time_duckdb("DuckDB, native column", files, native, repeats)
        check_agreement(f"{verb} {shape}", (answer, answer), (column_answer, peer_answer))
        work = f"{verb} one shredded path, {shape} documents"
        method = (
            f"Count and sum `payload.{path}`{f' where it is below {bound:,}' if test else ''} in "
            f"{rows * copies:,} rows ({copies} copies of {rows:,} documents), against a BIGINT "
            f"column that holds the same values in the same files, on {THREADS} threads. tarn's "
            "time includes opening the catalog and planning; DuckDB is given tarn's files."
        )
        yield Row(work, method, ours, column, times_at_most=1.2)
        yield Row(work, method, ours, peer, times_at_most=1.0)


def selective_query(context: Context, tarn: Tarn) -> Row:
    count, rows = context.size((1000, 500), (10, 50))
    files = load(tarn, "many", "nested", count * rows, 1, "--rows-per-file", rows)
    check_agreement("the number of files", len(files), count)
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
        yield from path_against_column(context, tarn, shape)
    yield selective_query(context, tarn)
