"""Spark reaches the catalog by JDBC, REST or the file system, and skips files in each."""

import json

from events import COLUMNS, USER, create_events, event, observe

from devkit.command import Tarn
from devkit.server import serving


def write_and_skip(spark, tarn, table):
    """Spark writes two files, tarn reads and indexes them, and Spark then skips one."""
    name = table.partition(".")[2]
    spark.sql(f"CREATE TABLE {table} ({COLUMNS})")
    for row in map(event, [1, 2]):
        payload = f"parse_json('{json.dumps(row['payload'])}')"
        spark.sql(f"INSERT INTO {table} VALUES ({row['id']}, '{row['code']}', {payload})")
    assert sorted(tarn.rows(name), key=lambda row: row["id"]) == [event(1), event(2)]
    tarn("index", name, "--deep")
    assert observe(spark, f"SELECT id FROM {table} WHERE {USER} = 20") == ([2], [1], [])


def test_spark_writes_and_reads_through_the_rest_catalog(spark, lake):
    spark.sql("CREATE DATABASE rest.served")
    write_and_skip(spark, lake, "rest.served.events")
    spark.sql(f"DELETE FROM rest.served.events WHERE {USER} = 20")
    assert spark.sql("SELECT id FROM rest.served.events") == [[1]]
    spark.sql("DROP TABLE rest.served.events")
    assert lake.json("table", "list", "served") == []


def test_a_filesystem_catalog_and_a_table_opened_by_its_path(spark, tmp_path):
    warehouse = tmp_path / "warehouse"
    tarn = Tarn(tmp_path, str(tmp_path / "index.db"), warehouse, {"metastore": "filesystem"})
    spark.add_catalog("files", {"warehouse": str(warehouse)})
    spark.sql("CREATE DATABASE files.shop")
    with serving(tarn) as server, spark.setting({"spark.tarn.uri": server.url}):
        write_and_skip(spark, tarn, "files.shop.events")
        path = warehouse / "shop.db/events"
        spark.python(f"spark.read.format('paimon').load('{path}').createTempView('by_path')")
        assert observe(spark, f"SELECT id FROM by_path WHERE {USER} = 20") == ([2], [1], [])


def test_a_table_and_a_view_that_tarn_made_in_postgresql(spark, new_database, tmp_path):
    database = new_database("postgresql")
    tarn = Tarn(tmp_path, database.uri, tmp_path / "warehouse")
    tarn("db", "create", "shop")
    create_events(tarn, "shop.events")
    dialect = f"spark=SELECT id, {USER} AS who FROM pg.shop.events"
    view = ["--columns", "id BIGINT, who BIGINT", "--query", "SELECT -1, -1", "--dialect", dialect]
    tarn("view", "create", "shop.users", *view)
    spark.add_catalog("pg", database.paimon_options(tarn.warehouse))

    rows = sorted(spark.sql("SELECT id, code, to_json(payload) FROM pg.shop.events"))
    assert [{"id": n, "code": code, "payload": json.loads(text)} for n, code, text in rows] == [
        event(n) for n in range(40)
    ]
    with serving(tarn) as server, spark.setting({"spark.tarn.uri": server.url}):
        assert observe(spark, "SELECT id FROM pg.shop.users WHERE who = 120") == ([12], [3], [])
