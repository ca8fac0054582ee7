"""What one table and one file cost in the catalog's database. docs/growth.md multiplies these."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from bench.documents import write_documents
from bench.harness import Context, Row, Series, check_agreement, run_process
from devkit.command import Tarn
from devkit.databases import Database, fresh_database

BACKENDS = {"postgresql": "PostgreSQL", "sqlite": "SQLite"}
TABLES = (
    "{:,} tables, each with two options and one small file of nested documents that is indexed. "
    "The size is the growth of the database on disk, with its SQL indexes, after a full vacuum. "
    "The idle pass is `tarn index --all --deep` when no table has changed."
)
FILES = (
    "{:,} files of {:,} nested documents each, with inferred shredding. The size is the growth of "
    "the database on disk, with its SQL indexes, after a full vacuum. The times are those of "
    "`tarn index --rebuild` on one thread, with the files on a local disk."
)

# Each figure's name, with its unit and its values.
Figures = dict[str, tuple[str, list[float]]]


def size_on_disk(database: Database) -> int:
    if database.backend == "sqlite":
        database.query("VACUUM")
        size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    else:
        database.query("VACUUM FULL")
        size = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
    return int(database.query(size)[0][0])


def times_per_item(context: Context, command: list[str], items: int) -> tuple[str, list[float]]:
    return "s", [run_process(command).seconds / items for _ in range(context.size(3, 1))]


def measure_tables(context: Context, tarn: Tarn, database: Database, count: int) -> Figures:
    documents = tarn.cwd / "documents.jsonl"
    write_documents(documents, "nested", 3000)
    tarn("table", "create", "d.t", "--columns", "v VARIANT", "--option", "a=1", "--option", "b=2")
    tarn("load", "d.t", documents, "--into", "v")
    before = size_on_disk(database)

    folder = Path(str(tarn.warehouse)) / "d.db"
    for number in range(count):
        shutil.copytree(folder / "t", folder / f"copy_{number}")
    tarn("repair", "--skip-files")
    indexed = tarn.json("index", "--all", "--deep")
    check_agreement("indexed tables", len(indexed), count + 1)
    return {
        "Database size per table": ("bytes", [(size_on_disk(database) - before) / count]),
        "An idle indexing pass, per table": times_per_item(
            context, tarn.argv("index", "--all", "--deep"), count + 1
        ),
    }


def measure_files(context: Context, tarn: Tarn, database: Database, count: int) -> Figures:
    rows = rows_per_file(context)
    documents = tarn.cwd / "documents.jsonl"
    write_documents(documents, "nested", 400 * rows * count)
    documents.write_text("".join(documents.read_text().splitlines(True)[: rows * count]))
    inferred = "variant.inferShreddingSchema=true"
    tarn("table", "create", "d.t", "--columns", "v VARIANT", "--option", inferred)
    before = size_on_disk(database)

    tarn("load", "d.t", documents, "--into", "v", "--rows-per-file", rows)
    check_agreement("files", tarn.json("index", "d.t", "--status")["files_deep"], count)
    with_blooms = size_on_disk(database) - before
    rebuild = tarn.argv("index", "d.t", "--rebuild", "--threads", 1)
    footers = times_per_item(context, rebuild, count)
    values = times_per_item(context, [*rebuild, "--deep"], count)

    tarn("table", "alter", "d.t", "--set", "tarn.index.bloom-budget=0")
    tarn("index", "d.t", "--rebuild", "--deep")
    without_blooms = size_on_disk(database) - before
    file = f"file of {rows:,} rows"
    return {
        f"Database size per {file}": ("bytes", [with_blooms / count]),
        f"Database size per {file}, without Bloom filters": ("bytes", [without_blooms / count]),
        "Index the footer of a file": footers,
        f"Index the values of a {file}": values,
    }


def rows_per_file(context: Context) -> int:
    return context.size(1000, 10)


def compare_backends(
    context: Context,
    measure: Callable[[Context, Tarn, Database, int], Figures],
    count: int,
    method: str,
) -> Iterable[Row]:
    figures = {}
    for backend in BACKENDS:
        folder = context.directory / f"{measure.__name__}-{backend}"
        folder.mkdir()
        with fresh_database(backend, folder) as database:
            tarn = Tarn(folder, database.uri, folder / "warehouse")
            tarn("db", "create", "d")
            figures[backend] = measure(context, tarn, database, count)
    for work, (unit, values) in figures["postgresql"].items():
        on_sqlite = Series("tarn on SQLite", figures["sqlite"][work][1], unit)
        yield Row(f"{work}, PostgreSQL", method, Series("tarn", values, unit), on_sqlite)


def run(context: Context) -> Iterable[Row]:
    tables, files = context.size(500, 2), context.size(256, 2)
    yield from compare_backends(context, measure_tables, tables, TABLES.format(tables))
    method = FILES.format(files, rows_per_file(context))
    yield from compare_backends(context, measure_files, files, method)
