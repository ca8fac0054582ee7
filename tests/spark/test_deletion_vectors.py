"""Append tables from which Spark has deleted rows by deletion vectors."""

import json

import pytest

TABLES = {"narrow": "false", "wide": "true"}  # with deletion-vectors.bitmap64
ROWS = 70_000  # in one file, more than a container of a bitmap holds
CHANGES = [
    "DELETE FROM {} WHERE id % 3 = 0 OR id BETWEEN 60000 AND 69000",
    "UPDATE {} SET payload = parse_json('{{\"n\": -1}}') WHERE id % 1000 = 1",
    "DELETE FROM {} WHERE variant_get(payload, '$.n', 'bigint') = 7 OR id = 1001",
]
SNAPSHOTS = range(2, 2 + len(CHANGES))


def statements_for(table, bitmap64):
    return [
        f"CREATE TABLE {table} (id BIGINT, part INT, payload VARIANT) PARTITIONED BY (part)"
        " TBLPROPERTIES ('deletion-vectors.enabled' = 'true',"
        f" 'deletion-vectors.bitmap64' = '{bitmap64}')",
        f"INSERT INTO {table} SELECT id, IF(id < 100, 0, 1),"
        f" parse_json(to_json(named_struct('n', id % 50))) FROM range({ROWS})",
        *(change.format(table) for change in CHANGES),
    ]


@pytest.fixture(scope="module")
def sparks_rows(spark):
    """For each table and snapshot."""
    rows = {}
    for table, bitmap64 in TABLES.items():
        for statement in statements_for(f"lake.db.{table}", bitmap64):
            spark.sql(statement)
        for snapshot in SNAPSHOTS:
            query = (
                f"SELECT id, part, to_json(payload) FROM lake.db.{table} VERSION AS OF {snapshot}"
            )
            rows[table, snapshot] = [
                {"id": n, "part": part, "payload": json.loads(text)}
                for n, part, text in sorted(spark.sql(query))
            ]
    return rows


@pytest.mark.parametrize("snapshot", SNAPSHOTS)
@pytest.mark.parametrize("table", TABLES)
def test_a_scan_gives_sparks_rows(lake, sparks_rows, table, snapshot):
    expected, version = sparks_rows[table, snapshot], (f"db.{table}", "--snapshot", snapshot)

    def scan(*flags):
        return sorted(lake.rows(*version, *flags), key=lambda row: row["id"])

    assert any(file["deletion_vector"] for file in lake.json("plan", *version)["files"])
    assert 0 < len(expected) < ROWS
    assert scan() == expected
    assert scan("--where", "payload.n <= 7") == [r for r in expected if r["payload"]["n"] <= 7]
    assert scan("--where", "id > 59990") == [row for row in expected if row["id"] > 59990]
