"""The DuckDB extension: the same SQL on tarn's table, and on its files through read_parquet."""

from collections.abc import Iterator
from typing import Any

import tarn.duckdb
from bench.harness import Context, Row, Series, check_agreement, time_calls
from bench.scan import THREADS, load_many
from devkit.command import Tarn


def lake(command: Tarn) -> tuple[str, str]:
    return str(command.uri), str(command.warehouse)


def compare(
    command: Tarn, table: str, files: list[str], query: str, repeats: tuple[int, int]
) -> tuple[Series, Series]:
    """Time `query`, in which {} is the table, through the extension and then without it."""
    config = {"threads": str(THREADS)}
    with tarn.duckdb.connect(*lake(command), config=config) as connection:

        def ours() -> Any:
            return connection.execute(query.format(f"lake.bench.{table}")).fetchall()

        def theirs() -> Any:
            return connection.execute(query.format("read_parquet($1)"), [files]).fetchall()

        check_agreement(query, ours(), theirs())
        return (
            time_calls("DuckDB with tarn", ours, repeats[0]),
            time_calls("DuckDB's read_parquet", theirs, repeats[1]),
        )


def selective_query(context: Context, command: Tarn) -> Row:
    count, rows = context.size((1000, 500), (10, 50))
    files = load_many(command, count, rows)
    query = (
        "SELECT count(*), sum(payload.user.id::BIGINT) FROM {} "
        f"WHERE payload.id::BIGINT = {count * rows * 2 // 3}"
    )
    ours, peer = compare(command, "many", files, query, (10 * context.repeats, context.repeats))
    method = (
        f"`{query.format('t')}`, which one row matches, on {count:,} fully shredded files of "
        f"{rows} nested documents. Both run in one warm DuckDB; the extension opens the table "
        "in its SQLite catalog and plans each time, and `read_parquet` is given the files."
    )
    work = f"A selective path query in DuckDB over {count:,} files"
    return Row(work, method, ours, peer, times_better=100)


def full_aggregates(context: Context, command: Tarn) -> Iterator[Row]:
    rows, copies = context.size((1_000_000, 20), (500, 2))
    columns = "id BIGINT, city STRING, amount DOUBLE, quantity INT, payload VARIANT"
    shred = "payload.user.id BIGINT"
    with tarn.Catalog(*lake(command)) as catalog:
        table = catalog.create_table("bench.orders", columns, shred=shred)
        with tarn.duckdb.connect(*lake(command)) as connection:
            source = connection.sql(f"""
                SELECT i AS id, 'city ' || hash(i) % 100 AS city,
                    hash(i + 1) % 40000 / 4 AS amount, (hash(i + 2) % 10)::INT AS quantity,
                    {{'user': {{'id': i % 1000}}}}::VARIANT AS payload
                FROM range({rows}) t(i)""").to_arrow_table()
        for _ in range(copies):
            table.append(source)
        files = [file.path for file in table.plan().files]
    totals = "count(*), sum(amount), sum(quantity), max(id)"
    queries = {
        "A full aggregate of ordinary columns in DuckDB": f"SELECT {totals} FROM {{}}",
        "A full aggregate in DuckDB, grouped by a string": (
            f"SELECT city, {totals} FROM {{}} GROUP BY 1 ORDER BY 1"
        ),
    }
    for work, query in queries.items():
        ours, peer = compare(command, "orders", files, query, (3 * context.repeats,) * 2)
        method = (
            f"`{query.format('t')}` on {len(files)} files, each the same {rows:,} rows, with 100 "
            f"cities and a fully shredded Variant that is not read, on {THREADS} threads."
        )
        yield Row(work, method, ours, peer, times_at_most=1.1)


def run(context: Context) -> Iterator[Row]:
    folder = context.directory
    command = Tarn(folder, str(folder / "catalog.db"), folder / "warehouse")
    command("db", "create", "bench")
    yield selective_query(context, command)
    yield from full_aggregates(context, command)
