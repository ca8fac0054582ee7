"""What tarn's jar skips, and what it leaves alone."""

import os

import pytest
from events import COLUMNS, USER, create_events, event, load, observe

from devkit.spark import SparkError

CITY = "variant_get(payload, '$.city', 'string')"
AT = "variant_get(payload, '$.at', 'timestamp')"


@pytest.fixture(scope="module", autouse=True)
def events(lake):
    create_events(lake, "db.events")


@pytest.mark.parametrize(
    ("where", "ids", "skipped"),
    [
        (f"{USER} = 120", [12], [3]),
        (f"385 < {USER} OR {CITY} LIKE 'x%'", [39], [3]),
        (f"{USER} IN (10, 390) AND upper(code) <> '' AND id + 1 > id % 2", [1, 39], [2]),
        (f"NOT ({USER} >= 20 AND length(code) = 3)", [0, 1], []),
        (f"NOT ({USER} >= 20 OR length(code) = 4)", [0, 1], [3]),
        ("variant_get(PAYLOAD, '$.user')::struct<id: int>.id = 50 AND CODE = '5-0'", [5], [3]),
        ("try_variant_get(payload, '$.user.ID', 'int') IS NOT NULL", [], [4]),
        (f"{USER} = 120 AND 1 / (id + 1) > 0", [12], []),
        (f"{USER} = 120 AND try_divide(1, id) > 0 AND try_cast(code AS int) IS NULL", [12], [3]),
        ("code = '5-2'", [25], [3]),
        ("id > 38", [39], []),
        (f"rand(1) < id AND {USER} = 120", [12], []),
    ],
)
def test_a_filter_skips_the_files_that_it_can(spark, where, ids, skipped):
    assert observe(spark, f"SELECT id FROM lake.db.events WHERE {where}") == (ids, skipped, [])


def test_a_skipped_file_is_not_opened_unless_the_jar_is_turned_off(spark, lake):
    create_events(lake, "db.holed")
    os.remove(lake.json("plan", "db.holed", "--where", "id = 0")["files"][0]["path"])
    query = f"SELECT id FROM lake.db.holed WHERE {USER} = 120"
    assert spark.sql(query) == [[12]]
    with spark.setting({"spark.tarn.enabled": "false"}), pytest.raises(SparkError):
        spark.sql(query)


def test_explain_shows_the_filter_and_the_files_skipped(spark):
    [[plan]] = spark.sql(f"EXPLAIN SELECT id FROM lake.db.events WHERE {USER} = 120")
    sent = """variant_get("payload", '$.user.id', 'bigint') = 120"""
    assert f"PaimonScan: [events; tarn skipped 3 of 4 files in snapshot 1 by {sent}]" in plan
    assert "Filter (isnotnull(payload" in plan


def test_each_scan_of_a_view_a_join_and_a_subquery_has_its_own_plan(spark):
    spark.sql(f"CREATE TEMPORARY VIEW users AS SELECT id, {USER} AS who FROM lake.db.events")
    query = """
        SELECT a.id + b.id + (SELECT max(id) FROM users WHERE who < 250)
        FROM users a JOIN users b ON a.id % 10 = b.id % 10 WHERE a.who = 10 AND b.who > 200"""
    assert observe(spark, query) == ([1 + 21 + 24, 1 + 31 + 24], [1, 2, 3], [])


def test_scalar_subqueries_with_other_filters_are_not_merged(spark):
    part = "(SELECT {} FROM lake.db.events WHERE {})"
    parts = [("max(id)", f"{USER} < 100"), ("min(id)", f"{USER} > 300"), ("count(code)", "true")]
    query = "SELECT " + " + ".join(part.format(*each) for each in parts)
    assert observe(spark, query) == ([9 + 31 + 40], [3, 3], [])


@pytest.mark.parametrize("adaptive", ["false", "true"])
def test_only_scans_with_the_same_filter_share_an_exchange(spark, adaptive):
    part = f"(SELECT max(id) FROM rest.db.events WHERE {USER} < {{}} GROUP BY id % 1)"
    query = " UNION ALL ".join(part.format(bound) for bound in [100, 200, 100])
    with spark.setting({"spark.sql.adaptive.enabled": adaptive}):
        rows, plan = spark.python(f"""
query = spark.sql("{query}")
result = sorted(row[0] for row in query.collect()), query._jdf.queryExecution().toString()""")
    assert rows == [9, 9, 19] and plan.count("ReusedExchange") == 1


def test_a_dataframe_keeps_nothing_of_an_earlier_filter(spark):
    assert spark.python(f"""
table = spark.table("rest.db.events")
some = table.filter("{USER} < 150").cache()
result = [frame.count() for frame in [some, table.filter("{USER} > 345"), table, some.limit(12)]]
some.unpersist()""") == [15, 5, 40, 12]


def test_a_scan_that_a_join_narrows_to_some_partitions_asks_once(spark, lake):
    lake(
        "table",
        "create",
        "db.parted",
        "--columns",
        f"{COLUMNS}, part INT",
        "--partition-by",
        "part",
    )
    load(lake, "db.parted", [event(n) | {"part": n // 20} for n in range(40)])
    query = f"""
        SELECT /*+ BROADCAST(r) */ p.id FROM lake.db.parted p JOIN range(9) r ON part = int(r.id)
        WHERE r.id % 9 = 1 AND {USER} IN (10, 250)"""
    assert "dynamicpruning" in spark.sql(f"EXPLAIN {query}")[0][0]
    assert observe(spark, query) == ([25], [2], [])


def test_a_timestamp_is_read_in_the_sessions_zone(spark):
    query = f"SELECT count(*) FROM lake.db.events WHERE {AT} = TIMESTAMP '2025-01-31 15:30:00Z'"
    for zone, count in [("Asia/Tokyo", 10), ("UTC", 0)]:
        with spark.setting({"spark.sql.session.timeZone": zone}):
            assert observe(spark, query) == ([count], [3], [])


def test_columns_that_differ_only_in_case_are_told_apart(spark, lake):
    lake("table", "create", "db.cased", "--columns", "v VARIANT, V VARIANT")
    load(lake, "db.cased", [{"v": n, "V": 19 - n} for n in range(20)])
    with spark.setting({"spark.sql.caseSensitive": "true"}):
        query = "SELECT v::int FROM lake.db.cased WHERE V::int = 3"
        assert observe(spark, query) == ([16], [1], [])


def test_an_error_in_a_file_with_no_match_is_still_raised(spark, lake):
    create_events(lake, "db.dirty")
    load(lake, "db.dirty", [{"id": 2**63 - 1, "code": "x", "payload": {"user": {"id": "guest"}}}])
    select = "SELECT id FROM lake.db.dirty WHERE"
    for where, error in [
        (f"{USER} = 120 AND {CITY} = 'c1'", "INVALID_VARIANT_CAST"),
        (f"abs({USER}) = 120 AND {CITY} = 'c1'", "INVALID_VARIANT_CAST"),
        (f"{CITY} = 'c1' AND id + 1 > 0", "ARITHMETIC_OVERFLOW"),
        (f"{CITY} = 'c1' AND 1 / id > 0", "DIVIDE_BY_ZERO"),
    ]:
        with pytest.raises(SparkError, match=error):
            spark.sql(f"{select} {where}")
    assert observe(spark, f"{select} {CITY} = 'c1' AND {USER} = 120") == ([12], [4], [])


def test_time_travel_and_branches_are_planned_for_their_own_snapshot(spark, lake):
    create_events(lake, "db.history")
    lake("tag", "create", "db.history", "first")
    lake("branch", "create", "db.history", "side", "--tag", "first")
    lake("delete", "db.history", "--where", "id BETWEEN 10 AND 19")
    load(lake, "db.history", [event(12) | {"id": 99}])
    query = f"SELECT id FROM lake.db.{{}} WHERE {USER} = 120"
    assert observe(spark, query.format("history")) == ([99], [3], [])
    assert observe(spark, query.format("history VERSION AS OF 1")) == ([12], [3], [])
    assert observe(spark, query.format("history TIMESTAMP AS OF '2999-01-01'")) == ([99], [3], [])
    branch = f"SELECT id FROM rest.db.`history$branch_side` WHERE id = 12 AND {USER} = 120"
    assert observe(spark, branch) == ([12], [3], [])
    with spark.setting({"spark.paimon.incremental-between": "2,3"}):
        assert observe(spark, query.format("history")) == ([99], [], [])
    assert observe(spark, query.format("`history$audit_log`")) == ([99], [], [])
    lake("expire", "db.history", "--keep", "1", "--older-than", "0s")
    assert not (lake.warehouse / "db.db/history/snapshot/snapshot-1").exists()
    assert observe(spark, query.format("history VERSION AS OF 'first'")) == ([12], [3], [])
    lake("table", "alter", "db.history", "--set", "scan.fallback-branch=side")
    assert observe(spark, query.format("history"))[1:] == ([], [])


def test_columns_that_swap_names_without_a_commit_are_followed(spark, lake):
    lake("table", "create", "db.swapped", "--columns", "a VARIANT, b VARIANT")
    load(lake, "db.swapped", [{"a": n, "b": 19 - n} for n in range(20)])
    for rename in ["a=c", "b=a", "c=b"]:
        lake("table", "alter", "db.swapped", "--rename-column", rename)
    query = "SELECT b::int FROM lake.db.swapped {} WHERE a::int = 3"
    assert observe(spark, query.format("")) == ([16], [1], [])
    assert observe(spark, query.format("VERSION AS OF 1")) == ([16], [1], [])


def create_keyed(spark, lake, table, options):
    """Three files, each with a newer version of the key 1. Only the first has the key 2."""
    spark.sql(
        f"CREATE TABLE lake.db.{table} ({COLUMNS})"
        f" TBLPROPERTIES ('primary-key' = 'id', 'bucket' = '1', 'write-only' = 'true'{options})"
    )
    for users in [{1: 10, 2: 20}, {1: 11}, {1: 12}]:
        rows = [f"""({n}, '', parse_json('{{"user":{{"id":{u}}}}}'))""" for n, u in users.items()]
        spark.sql(f"INSERT INTO lake.db.{table} VALUES {', '.join(rows)}")
    lake("index", f"db.{table}", "--deep")


def test_no_old_row_comes_back_in_a_primary_key_table(spark, lake):
    create_keyed(spark, lake, "keyed", "")
    query = f"SELECT id FROM lake.db.keyed WHERE {USER} = "
    assert observe(spark, f"{query} 10") == ([], [0], [])
    assert observe(spark, f"{query} 11") == ([], [1], [])
    assert observe(spark, f"{query} 12") == ([1], [2], [])
    assert observe(spark, f"{query} 20") == ([2], [0], [])


def test_a_row_that_is_combined_from_several_files_keeps_them_all(spark, lake):
    create_keyed(spark, lake, "combined", ", 'merge-engine' = 'aggregation'")
    spark.sql("INSERT INTO lake.db.combined VALUES (1, 'last', NULL)")
    lake("index", "db.combined", "--deep")
    query = f"SELECT code FROM lake.db.combined WHERE {USER} "
    assert observe(spark, f"{query} = 12") == (["last"], [0], [])
    assert observe(spark, f"{query} IS NULL") == ([], [0], [])


def test_a_table_that_tarn_cannot_plan_is_read_whole(spark, lake):
    create_events(lake, "db.unplanned")
    spark.sql("ALTER TABLE lake.db.unplanned SET TBLPROPERTIES ('batch-scan-mode' = 'compact')")
    ids, skipped, [warning] = observe(spark, f"SELECT id FROM lake.db.unplanned WHERE {USER} = 120")
    assert (ids, skipped) == ([12], []) and "answered 501" in warning


def test_an_option_that_makes_paimon_read_other_files_turns_skipping_off(spark, lake):
    create_keyed(spark, lake, "uncompacted", ", 'deletion-vectors.enabled' = 'true'")
    query = f"SELECT id FROM lake.db.uncompacted WHERE {USER} = 12"
    assert observe(spark, query) == ([], [3], [])
    with spark.setting({"spark.paimon.deletion-vectors.merge-on-read": "true"}):
        ids, skipped, [warning] = observe(spark, query)
    assert (ids, skipped) == ([1], []) and "merge-on-read=true" in warning


def test_a_column_that_data_evolution_rewrote_is_read_with_its_rows(spark, lake):
    table = "lake.db.evolved"
    options = "'row-tracking.enabled' = 'true', 'data-evolution.enabled' = 'true'"
    spark.sql(f"CREATE TABLE {table} ({COLUMNS}) TBLPROPERTIES ({options})")
    for n in [1, 2]:
        spark.sql(f"INSERT INTO {table} SELECT * FROM lake.db.events WHERE id = {n}")
    spark.sql(
        f"MERGE INTO {table} t USING (SELECT payload FROM lake.db.events WHERE id = 3) s"
        " ON t.id = 1 WHEN MATCHED THEN UPDATE SET t.payload = s.payload"
    )
    lake("index", "db.evolved", "--deep")
    query = f"SELECT id FROM {table} WHERE {USER} = "
    assert observe(spark, f"{query} 10") == ([], [1], [])
    assert observe(spark, f"{query} 30") == ([1], [1], [])


def test_a_stream_is_left_alone(spark, tmp_path):
    spark.new_log_lines()
    spark.python(f"""
stream = spark.readStream.table("lake.db.events").filter("{USER} = 120").select("id").writeStream
stream = stream.format("memory").queryName("streamed").option("checkpointLocation", "{tmp_path}")
stream.trigger(availableNow=True).start().awaitTermination()""")
    assert spark.new_log_lines() == []
    assert spark.sql("SELECT id FROM streamed") == [[12]]


@pytest.mark.parametrize(
    ("name", "options", "v2"),
    [
        ("copied", "", "false"),
        ("copied_v2", "", "true"),
        ("upserted", "'primary-key' = 'id'", "false"),
    ],
)
def test_delete_update_and_merge_keep_the_other_rows(spark, lake, name, options, v2):
    table = f"lake.db.{name}"
    if options:
        spark.sql(f"CREATE TABLE {table} ({COLUMNS}) TBLPROPERTIES ({options}, 'bucket' = '2')")
        spark.sql(f"INSERT INTO {table} SELECT * FROM lake.db.events")
    else:
        create_events(lake, f"db.{name}")
    for statement in [
        f"DELETE FROM {table} WHERE {USER} = 120",
        f"UPDATE {table} SET code = 'updated' WHERE {USER} = 250",
        f"MERGE INTO {table} t USING (SELECT id AS k FROM lake.db.events WHERE {USER} > 375)"
        f" ON id = k AND {CITY} = 'c3' WHEN MATCHED THEN UPDATE SET code = 'merged'",
    ]:
        lake("index", f"db.{name}", "--deep")
        with spark.setting({"spark.paimon.write.use-v2-write": v2}):
            spark.sql(statement)
    changed = {25: "updated", 38: "merged", 39: "merged"}
    assert sorted(lake.rows(f"db.{name}"), key=lambda row: row["id"]) == [
        event(n) | {"code": changed.get(n, event(n)["code"])} for n in range(40) if n != 12
    ]
