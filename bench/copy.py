"""`tarn migrate copy` to PostgreSQL, beside psql's \\copy of the same rows."""

import csv
import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from bench.harness import Context, Row, Run, Series, check_agreement, program, run_process
from devkit.databases import Database, fresh_database

TABLES = ("paimon_database_properties", "paimon_tables", "paimon_table_properties", "paimon_views")
DATABASES = 100
MEMORY_LIMIT = 100 * 2**20


def view_schema(number: int) -> str:
    columns = [f"column_{i}" for i in range(2 + number % 5)]
    query = f"SELECT {', '.join(columns)} FROM table_{number} WHERE day > DATE '2025-01-01'"
    fields = [{"id": i, "name": name, "type": "BIGINT"} for i, name in enumerate(columns)]
    view = {"fields": fields, "query": query, "dialects": {"spark": query}, "options": {}}
    return json.dumps(view, indent=2)


def make_source(path: Path, objects: int) -> None:
    """Half tables with two synced properties each, and half views. Also a CSV of each SQL table."""
    run_process([program("tarn"), "--uri", path, "migrate", "up"])
    names = [(f"db_{i % DATABASES}", i) for i in range(objects // 2)]
    options = (("bucket", "4"), ("primary-key", "id"))
    rows: tuple[list[tuple[str, ...]], ...] = (
        [("jdbc", f"db_{i}", "exists", "true") for i in range(DATABASES)],
        [("jdbc", db, f"table_{i}") for db, i in names],
        [("jdbc", db, f"table_{i}", *option) for db, i in names for option in options],
        [("jdbc", db, f"view_{i}", view_schema(i)) for db, i in names],
    )
    with closing(sqlite3.connect(path)) as source, source:
        for table, values in zip(TABLES, rows, strict=True):
            marks = ", ".join("?" * len(values[0]))
            source.executemany(f"INSERT INTO {table} VALUES ({marks})", values)
            # In the order of the key, as tarn reads them, which is also the fastest to load.
            with path.with_name(f"{table}.csv").open("w", newline="") as file:
                csv.writer(file).writerows(sorted(values))


def copy_with_tarn(source: Path, target: Database) -> Run:
    return run_process(
        [program("tarn"), "--uri", source, "migrate", "copy", "--to-uri", target.uri]
    )


def copy_with_psql(source: Path, target: Database) -> Run:
    copies = [f"-c\\copy {table} FROM '{source.with_name(table)}.csv' CSV" for table in TABLES]
    return run_process(["psql", "-Xq1", "-v", "ON_ERROR_STOP=1", *copies, target.uri])


def export(uri: object) -> str:
    return run_process([program("tarn"), "--uri", uri, "migrate", "export"]).out


def run(context: Context) -> Iterable[Row]:
    objects = context.size(100_000, 400)
    source = context.directory / "source.db"
    make_source(source, objects)
    expected = export(source)

    ours: list[Run] = []
    theirs: list[Run] = []
    for repeat in range(context.repeats):
        for runs, copy in ((ours, copy_with_tarn), (theirs, copy_with_psql)):
            with fresh_database("postgresql", context.directory) as target:
                run_process([program("tarn"), "--uri", target.uri, "migrate", "up"])
                runs.append(copy(source, target))
                if repeat == 0:
                    check_agreement(copy.__name__, export(target.uri), expected)

    work = f"Copy {objects:,} tables and views to PostgreSQL"
    peaks = [float(run.peak_bytes) for run in ours]
    yield Row(
        work,
        "`tarn migrate copy` from SQLite into empty SQL tables, verification included, beside one "
        "transaction of `\\copy` from sorted CSV files. Half are tables with two properties each, "
        "and half views of about 600 bytes.",
        Series("tarn", [run.seconds for run in ours], peak_bytes=int(max(peaks))),
        Series("psql \\copy", [run.seconds for run in theirs]),
        times_at_most=5,
    )
    yield Row(
        f"{work}: memory",
        "The peak resident memory of those copies.",
        Series("tarn", peaks, unit="bytes"),
        Series("limit", [MEMORY_LIMIT], unit="bytes"),
        times_at_most=1,
    )
