"""JSON to shredded Parquet: `tarn load` beside DuckDB, and on two threads. Also its memory."""

import json
import shutil
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb

from bench import load_memory
from bench.documents import SHAPES, write_documents
from bench.harness import (
    Context,
    Row,
    Run,
    Series,
    check_agreement,
    program,
    run_process,
    time_calls,
)

PEER = f"DuckDB {duckdb.__version__}"
SIZES = {"flat": 50_000_000, "nested": 50_000_000, "sparse": 10_000_000}
THREADS_SIZE = 300_000_000
THREADS_METHOD = (
    "The same load of those documents repeated to 300 MB, with `--threads` 2 and 1. "
    "With 2, a third thread reads the input. The runs take turns."
)
CORES_METHOD = (
    "Two processes, each with one thread and a table of its own, load half of those 300 MB each at "
    "the same time. They share nothing, so this is the most that the machine's two cores can give."
)
LOAD_METHOD = (
    "`tarn load --into` of 50 MB of JSON Lines (10 MB if sparse), "
    "with inferred shredding and zstd: the whole process, with "
    "its deep index and its durable commit. DuckDB, warmed and in process, casts "
    "`read_json_objects` to VARIANT and copies it to zstd Parquet, which it shreds itself."
)


def _new_load(lake: Path, source: Path, threads: int) -> list[object]:
    """The command that loads `source` into an empty table."""
    tarn = [program("tarn"), "--uri", lake / "catalog.db", "--warehouse", lake / "warehouse"]
    table = ["--columns", "v VARIANT", "--option", "variant.inferShreddingSchema=true"]
    shutil.rmtree(lake, ignore_errors=True)
    lake.mkdir()
    run_process([*tarn, "db", "create", "db"])
    run_process([*tarn, "table", "create", "db.t", *table])
    return [*tarn, "load", "db.t", source, "--into", "v", "--threads", threads]


def _series(runs: list[Run], source: Path, threads: int) -> Series:
    return Series(
        f"tarn, {threads} thread{'s' if threads > 1 else ''}",
        [run.seconds for run in runs],
        peak_bytes=max(run.peak_bytes for run in runs),
        work_bytes=source.stat().st_size,
    )


def _load_twice_at_once(directory: Path, source: Path) -> float:
    commands = [_new_load(directory / name, source, 1) for name in ("left", "right")]
    start = time.perf_counter()
    with ThreadPoolExecutor(len(commands)) as pool:
        list(pool.map(run_process, commands))
    return time.perf_counter() - start


def _on_two_threads(context: Context, work: str, source: Path, copies: int) -> Iterable[Row]:
    lake, half = context.directory / "lake", context.directory / "half.jsonl"
    half.write_bytes(source.read_bytes() * (copies // 2))
    source.write_bytes(half.read_bytes() * 2)
    runs: dict[int, list[Run]] = {1: [], 2: []}
    apart = Series("tarn, 2 processes", [], work_bytes=source.stat().st_size)
    for _ in range(context.size(3, 1)):
        apart.values.append(_load_twice_at_once(context.directory, half))
        for threads, done in runs.items():
            done.append(run_process(_new_load(lake, source, threads)))
    loaded = duckdb.execute(f"SELECT count(*) FROM '{lake}/**/*.parquet'").fetchall()
    check_agreement("the rows loaded on two threads", loaded, [(source.read_bytes().count(b"\n"),)])
    one, two = (_series(done, source, threads) for threads, done in runs.items())
    yield Row(f"{work}: two threads", THREADS_METHOD, two, one, times_better=1.7)
    yield Row(f"{work}: two threads, beside two processes", CORES_METHOD, two, apart)


def _copy(source: Path, target: Path, repeats: int) -> Series:
    with duckdb.connect(config={"threads": 1}) as connection:
        rows = f"SELECT json::VARIANT AS v FROM read_json_objects('{source}', format='nd')"
        statement = f"COPY ({rows}) TO '{target}' (FORMAT parquet, COMPRESSION zstd)"
        series = time_calls(PEER, lambda: connection.execute(statement), repeats)
    series.work_bytes = source.stat().st_size
    return series


def _summary(paths: list[Path]) -> object:
    """The count, a sum, and some whole documents, as DuckDB reads them."""
    files = [str(path) for path in paths]
    totals = duckdb.execute("SELECT count(*), sum(v.id::BIGINT) FROM read_parquet(?)", [files])
    counted = totals.fetchall()
    first = duckdb.execute("SELECT v::JSON FROM read_parquet(?) LIMIT 200", [files]).fetchall()
    return counted, [json.loads(text) for (text,) in first]


def run(context: Context) -> Iterable[Row]:
    lake = context.directory / "lake"
    source = context.directory / "documents.jsonl"
    theirs = context.directory / "duckdb.parquet"
    for shape in SHAPES:
        write_documents(source, shape, context.size(SIZES[shape], 100_000))
        peer = _copy(source, theirs, context.size(2, 1))
        runs = [run_process(_new_load(lake, source, 1)) for _ in range(context.repeats)]
        one = _series(runs, source, 1)
        ours = sorted(lake.rglob("*.parquet"))
        check_agreement(f"the {shape} documents", _summary(ours), _summary([theirs]))

        work = f"JSON to shredded Parquet, {shape}"
        yield Row(f"{work}: one thread", LOAD_METHOD, one, peer, times_better=3)
        yield Row(
            f"{work}: file size",
            "The files of the loads on one thread, each at its writer's default zstd level.",
            Series("tarn", [sum(path.stat().st_size for path in ours)], "bytes"),
            Series(PEER, [theirs.stat().st_size], "bytes"),
            times_at_most=1.1,
        )

        copies = context.size(THREADS_SIZE // SIZES[shape], 2)
        yield from _on_two_threads(context, work, source, copies)
    yield from load_memory.run(context)
