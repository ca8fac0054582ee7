"""DuckDB as the engine: it reads only the files that tarn planned, and takes views from tarn.

python duckdb_engine.py catalog.db warehouse shop.events 'payload.user.id = 42' 'FROM shop.events'
"""

import sys
from typing import Any

import duckdb

import tarn


def quote_name(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def quote_path(path: str) -> str:
    """DuckDB takes a path for a glob."""
    return quote_text("".join(f"[{letter}]" if letter in "*?[" else letter for letter in path))


def check_readable(plan: tarn.Plan) -> None:
    for split in plan.splits:
        if not split.raw_readable:
            raise tarn.UnsupportedError("a split must be merged by key, which DuckDB cannot do")
        for file in split.files:
            if file.deletion_vector or file.format != "parquet":
                raise tarn.UnsupportedError(f"{file.path} has deleted rows, or is not Parquet")


def read_parquet(paths: list[str]) -> str:
    listed = ", ".join(map(quote_path, paths))
    return f"read_parquet([{listed}], hive_partitioning = false)"


def types_of(relation: duckdb.DuckDBPyRelation) -> dict[str, str]:
    return dict(zip(relation.columns, map(str, relation.types), strict=True))


def select_columns(
    fields: list[Any], wanted: dict[str, str], file: tarn.File, seen: dict[str, str]
) -> str | None:
    """Columns follow their ids through renames, and one added since is NULL. None if DuckDB would
    misread the file: a type has changed, an added file lacks a column or has a narrower one, or
    Java Paimon left a Variant unmarked."""
    stored = {field["id"]: field for field in file.columns["fields"]}
    columns = []
    for field in fields:
        found = stored.get(field["id"])
        if found and (
            found["type"] != field["type"] or seen.get(found["name"]) != wanted[field["name"]]
        ):
            return None
        columns.append(
            f"{quote_name(found['name']) if found else 'NULL'} AS {quote_name(field['name'])}"
        )
    return ", ".join(columns)


def attach_table(
    connection: duckdb.DuckDBPyConnection, table: tarn.Table, where: str | None = None
) -> tarn.Plan:
    """Make the table's name mean the files that can match `where`. The query still filters rows."""
    plan = table.plan(where)
    check_readable(plan)
    name = quote_name(table.database, table.name)

    # The empty scan gives the columns their types. tarn reads the files that DuckDB would misread.
    scans = [table.scan(limit=0)]
    fields, wanted = plan.schema["fields"], types_of(connection.from_arrow(scans[0]))
    paths: dict[tuple[int, str], list[str]] = {}
    for file, task in zip(plan.files, plan.tasks(), strict=True):
        seen = types_of(connection.sql(f"FROM {read_parquet([file.path])}"))
        if columns := select_columns(fields, wanted, file, seen):
            paths.setdefault((file.schema_id, columns), []).append(file.path)
        else:
            scans.append(tarn.scan_task(task, threads=1))

    selects = []
    for number, scan in enumerate(scans):
        connection.register(f"{name} {number}", scan)
        selects.append(f"FROM {quote_name(f'{name} {number}')}")
    selects += [f"SELECT {key[1]} FROM {read_parquet(group)}" for key, group in paths.items()]
    connection.execute(f"CREATE SCHEMA IF NOT EXISTS {quote_name(table.database)}")
    connection.execute(f"CREATE OR REPLACE VIEW {name} AS {' UNION ALL '.join(selects)}")
    return plan


def attach_view(
    connection: duckdb.DuckDBPyConnection, catalog: tarn.Catalog, database: str, name: str
) -> None:
    """Define a view by its `duckdb` dialect, or else its default query. Attach its tables first."""
    query = catalog.view((database, name)).query("duckdb")
    connection.execute(f"CREATE SCHEMA IF NOT EXISTS {quote_name(database)}")
    connection.sql(query).create_view(f"query {database}.{name}")
    connection.execute(
        f"CREATE OR REPLACE VIEW {quote_name(database, name)} "
        f"AS FROM {quote_name(f'query {database}.{name}')}"
    )


def main(uri: str, warehouse: str, table: str, where: str, query: str) -> None:
    with tarn.Catalog(uri, warehouse) as catalog, duckdb.connect() as connection:
        plan = attach_table(connection, catalog.table(table), where)
        print(f"reading {len(plan.files)} of {plan.files_total} files")
        connection.sql(query).show()


if __name__ == "__main__":
    main(*sys.argv[1:])
