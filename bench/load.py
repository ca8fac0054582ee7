"""JSON to shredded Parquet: `tarn load` beside DuckDB, and on two threads. Also its memory."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path

import duckdb

from bench import load_memory
from bench.documents import SHAPES, write_documents
from bench.harness import Context, Row, Series, check_agreement, program, run_process, time_calls

PEER = f"DuckDB {duckdb.__version__}"
SIZES = {"flat": 50_000_000, "nested": 50_000_000, "sparse": 10_000_000}
THREADS_SIZE = 300_000_000
THREADS_METHOD = (
    "The same load of those documents repeated to 300 MB, with `--threads` 2 and 1. "
    "With 2, a third thread reads the input."
)
LOAD_METHOD = (
    "`tarn load --into` of 50 MB of JSON Lines (10 MB if sparse), "
    "with inferred shredding and zstd: the whole process, with "
    "its deep index and its durable commit. DuckDB, warmed and in process, casts "
    "`read_json_objects` to VARIANT and copies it to zstd Parquet, which it shreds itself."
)


def _load(lake: Path, source: Path, threads: int, repeats: int) -> Series:
    tarn = [program("tarn"), "--uri", lake / "catalog.db", "--warehouse", lake / "warehouse"]
    table = ["--columns", "v VARIANT", "--option", "variant.inferShreddingSchema=true"]
    runs = []
    for _ in range(repeats):
        shutil.rmtree(lake, ignore_errors=True)
        lake.mkdir()
        run_process([*tarn, "db", "create", "db"])
        run_process([*tarn, "table", "create", "db.t", *table])
        runs.append(
            run_process([*tarn, "load", "db.t", source, "--into", "v", "--threads", threads])
        )
    return Series(
        f"tarn, {threads} thread{'s' if threads > 1 else ''}",
        [run.seconds for run in runs],
        peak_bytes=max(run.peak_bytes for run in runs),
        work_bytes=source.stat().st_size,
    )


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
        one = _load(lake, source, 1, context.repeats)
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

        source.write_bytes(source.read_bytes() * context.size(THREADS_SIZE // SIZES[shape], 2))
        lines = source.read_bytes().count(b"\n")
        one, two = (_load(lake, source, threads, context.size(3, 1)) for threads in (1, 2))
        loaded = duckdb.execute(f"SELECT count(*) FROM '{lake}/**/*.parquet'").fetchall()
        check_agreement("the rows loaded on two threads", loaded, [(lines,)])
        yield Row(f"{work}: two threads", THREADS_METHOD, two, one, times_better=1.7)
    yield from load_memory.run(context)
