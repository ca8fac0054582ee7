import json
import os

import duckdb
import pyarrow
import pyarrow.parquet
import pytest
from duckdb_engine import attach_table, attach_view

import tarn


@pytest.fixture
def catalog(java_lake):
    java_lake("index", "--all", "--deep")
    return tarn.Catalog(java_lake.uri, java_lake.warehouse)


@pytest.mark.parametrize("writer", ["Java", "tarn"])
def test_a_plan_gives_the_same_rows_from_fewer_files(catalog, writer):
    table = catalog.table("shop.events")
    if writer == "tarn":  # DuckDB reads these files itself
        catalog.rename_table("shop.events", "shop.source")
        table = catalog.create_table("shop.events", table, shred="payload.user.id BIGINT")
        table.append(catalog.table("shop.source").scan(), rows_per_file=100)
    query = "SELECT id FROM shop.events WHERE TRY_CAST(payload.error.code AS INT) = 504"
    connection = duckdb.connect()
    everything = attach_table(connection, table)
    expected = connection.sql(query).fetchall()
    assert len(everything.files) == 6 and len(expected) == 1

    planned = attach_table(connection, table, "payload.error.code = 504")
    assert len(planned.files) == 1
    [(view,)] = connection.sql(
        "SELECT sql FROM duckdb_views() WHERE view_name = 'events'"
    ).fetchall()
    assert "read_parquet" in view or writer == "Java"
    for file in everything.files:  # DuckDB would fail if it opened any other
        if file.path != planned.files[0].path:
            os.remove(file.path)
    assert connection.sql(query).fetchall() == expected

    attach_table(connection, table, "payload.error.code = 1")
    assert connection.sql("SELECT id FROM shop.events").fetchall() == []


def test_columns_follow_their_ids_through_schema_changes(catalog):
    connection = duckdb.connect()
    attach_table(connection, catalog.table("shop.sales"))
    lines = connection.sql("SELECT to_json(s)::VARCHAR FROM shop.sales s").fetchall()
    theirs = [json.loads(line) for (line,) in lines]
    ours = catalog.table("shop.sales").scan().rows()

    def spell(rows):
        return sorted(
            sorted(
                (k, v if isinstance(v, str) else str(float(v)))
                for k, v in row.items()
                if v is not None
            )
            for row in rows
        )

    assert ours and spell(theirs) == spell(ours)


def test_files_with_other_columns_than_the_table_are_read_right(tmp_path):
    catalog = tarn.Catalog(tmp_path / "catalog.db", tmp_path / "warehouse")
    catalog.create_database("a")
    table = catalog.create_table("a.t", "x DOUBLE, y DOUBLE, v VARIANT")
    narrow = pyarrow.table({"x": pyarrow.array([1], pyarrow.float32())})
    pyarrow.parquet.write_table(narrow, tmp_path / "narrow.parquet")
    table.add_files(tmp_path / "narrow.parquet")
    table.append(pyarrow.table({"x": [0.1], "y": [1.7]}))
    connection = duckdb.connect()
    query = "SELECT x, y FROM a.t ORDER BY x"
    attach_table(connection, table)
    assert connection.sql(query).fetchall() == [(0.1, 1.7), (1, None)]
    attach_table(connection, catalog.alter_table("a.t", column_types={"y": "INT"}))
    assert connection.sql(query).fetchall() == [(0.1, 1), (1, None)]


@pytest.mark.parametrize(("name", "reason"), [("profiles", "merged"), ("profiles_dv", "deleted")])
def test_splits_that_duckdb_would_misread_are_refused(catalog, name, reason):
    with pytest.raises(tarn.UnsupportedError, match=reason):
        attach_table(duckdb.connect(), catalog.table(("shop", name)))


def test_a_view_resolves_by_its_duckdb_dialect(catalog):
    dialects = {"duckdb": "FROM shop.events SELECT count(*) AS n", "spark": "SELECT -1 AS n"}
    catalog.create_view("shop.size", "n BIGINT", "SELECT -2 AS n", dialects=dialects)
    connection = duckdb.connect()
    attach_table(connection, catalog.table("shop.events"))
    attach_view(connection, catalog, "shop", "size")
    assert connection.sql("SELECT n FROM shop.size").fetchall() == [(600,)]


def test_duckdb_reads_a_scan_through_arrow(catalog):
    scan = catalog.table("shop.events").scan("id, payload.error.code::int AS code")
    assert duckdb.from_arrow(scan).aggregate("max(code)").fetchall() == [(505,)]
