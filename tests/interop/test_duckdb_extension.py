"""The extension, in the DuckDB that PyPI has."""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import duckdb
import pyarrow
import pyarrow.parquet
import pytest

import tarn
import tarn.duckdb
from devkit.paths import BUILD, DATA, SOURCE

UNSIGNED = {"allow_unsigned_extensions": "true"}


@pytest.fixture
def catalog(java_lake):
    java_lake("index", "--all", "--deep")
    return tarn.Catalog(java_lake.uri, java_lake.warehouse)


@pytest.fixture
def connection(java_lake, catalog):
    with tarn.duckdb.connect(java_lake.uri, java_lake.warehouse) as connection:
        yield connection


@pytest.fixture
def sql(connection):
    return lambda query, *values: connection.execute(query, values).fetchall()


def numbers(catalog, name, count, rows_per_file=0):
    table = catalog.create_table(name, "n BIGINT")
    table.append(pyarrow.table({"n": range(count)}), rows_per_file=rows_per_file)
    return table


# ---- Attaching ----


def test_the_readmes_lines_open_one_file(new_database, s3_options, s3_directory, monkeypatch):
    database = new_database("postgresql")
    catalog = tarn.Catalog(database.uri, s3_directory, options=s3_options)
    catalog.create_database("shop")
    rows = duckdb.sql("SELECT {'user': {'id': i}}::VARIANT AS payload FROM range(100) t(i)")
    table = catalog.create_table("shop.events", "payload VARIANT")
    table.append(rows.to_arrow_table(), rows_per_file=10)
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_options["s3.endpoint"])
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", s3_options["s3.access-key"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", s3_options["s3.secret-key"])
    monkeypatch.chdir(BUILD)

    [lines] = re.findall(r"^```sql\n(LOAD.*?)^```", (SOURCE / "README.md").read_text(), re.M | re.S)
    for theirs, ours in (
        ("postgresql://me@db/lake", database.uri),
        ("s3://bucket/warehouse", s3_directory),
    ):
        assert theirs in lines
        lines = lines.replace(theirs, ours)
    with duckdb.connect(config=UNSIGNED) as connection:
        assert connection.execute(lines).fetchall() == [(1,)]
        counts = connection.execute("SELECT files_read, files_total FROM tarn_scans()")
        assert counts.fetchall() == [(1, 10)]


def test_several_catalogs_are_attached_with_options(sql, tmp_path):
    places = (str(tmp_path / "other.db"), str(tmp_path / "other"))
    other = tarn.Catalog(*places, options={"catalog-key": "k"})
    other.create_database("shop")
    numbers(other, "shop.events", 3)
    config = tmp_path / "tarn.conf"
    config.write_text("uri={}\nwarehouse={}\ncatalog-key=k\n".format(*places))

    sql("CALL tarn_attach('a', ?, ?, catalog_key := 'k', client_pool_size := 3)", *places)
    sql("""CALL tarn_attach('b.c', ?, warehouse := ?, "catalog-key" := 'k')""", *places)
    sql("CALL tarn_attach('d', config := ?)", str(config))
    for name in ("A", '"b.c"', "d"):
        query = f"SELECT count(*) FROM lake.shop.events JOIN {name}.shop.events e ON id = e.n"
        assert sql(query) == [(3,)]

    with pytest.raises(duckdb.CatalogException, match="already attached as 'A'"):
        sql("CALL tarn_attach('A', ?, ?)", *places)
    sql("PREPARE counted AS SELECT count(*) FROM a.shop.events")
    sql("CALL tarn_detach('a')")
    assert sql("EXECUTE counted") == [(3,)]
    with pytest.raises(duckdb.Error, match="does not exist"):
        sql("FROM a.shop.events")


def test_another_database_does_not_see_the_catalog(connection):
    assert connection.cursor().execute("SELECT count(*) FROM lake.shop.events").fetchone() == (600,)
    with duckdb.connect(config=UNSIGNED) as other:
        other.load_extension(tarn.duckdb.EXTENSION)
        with pytest.raises(duckdb.CatalogException, match="no catalog is attached as 'lake'"):
            other.execute("FROM tarn_tables('lake')")


@pytest.mark.parametrize(
    "arguments",
    [
        "'x', 'postgresql://me:hunter2@/lake?host=FOLDER'",
        "'x', 'postgresql://me:hunter2@/lake?host=FOLDER&no_such_setting=1'",
        "'x', 'unknown://me:hunter2@host/lake'",
        "'x', 'postgresql://me@/lake?host=FOLDER', jdbc_password := 'hunter2'",
        "'postgresql://me:hunter2@/lake?host=FOLDER', 'FOLDER'",
        "NULL, 'postgresql://me:hunter2@/lake?host=FOLDER'",
        "'x', 'postgresql://me:hunter2@/lake?host=FOLDER' || chr(0)",
        "'x', 'FOLDER/none.db', 'FOLDER', 'hunter2'",
    ],
)
def test_a_failed_attach_shows_no_secret(sql, tmp_path, arguments):
    with pytest.raises(duckdb.Error) as failure:
        sql(f"CALL tarn_attach({arguments.replace('FOLDER', str(tmp_path))})")
    assert "hunter2" not in str(failure.value)
    assert sql("SELECT count(*) FROM lake.shop.events") == [(600,)]


def test_attaching_needs_external_access(sql, java_lake):
    sql("SET enable_external_access = false")
    with pytest.raises(duckdb.PermissionException, match="enable_external_access"):
        sql("CALL tarn_attach('x', ?)", java_lake.uri)


def test_remedies_are_worded_for_sql(sql, java_lake):
    sql("CALL tarn_attach('x', ?)", java_lake.uri)
    with pytest.raises(duckdb.Error, match="third argument of tarn_attach"):
        sql("FROM x.shop.events")


def test_connect_says_which_duckdb_it_needs(monkeypatch):
    wanted = f"pip install duckdb=={duckdb.__version__}"
    monkeypatch.setattr(duckdb, "__version__", "1.5.1")
    with pytest.raises(ImportError, match=re.escape(f"{wanted} (this is 1.5.1)")):
        tarn.duckdb.connect("catalog.db")
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(ImportError, match=wanted):
        tarn.duckdb.connect("catalog.db")


def test_the_extension_exports_only_its_entry_point():
    listed = subprocess.check_output(
        ["nm", "-D", "--defined-only", tarn.duckdb.EXTENSION], text=True
    )
    assert [line.split()[-1] for line in listed.splitlines()] == ["tarn_init_c_api_v2"]


# ---- Tables ----


@pytest.mark.parametrize("name", ["all_types", "events", "sales", "profiles", "profiles_dv"])
def test_tables_have_the_rows_and_types_of_a_scan(connection, sql, catalog, name):
    connection.register("scanned", pyarrow.table(catalog.table(("shop", name)).scan()))
    assert sql(f"DESCRIBE lake.shop.{name}") == sql("DESCRIBE scanned")
    found = sql(f"SELECT t::VARCHAR FROM lake.shop.{name} t")
    assert found == sql("SELECT t::VARCHAR FROM scanned t")
    assert len(found) == len(
        (DATA / f"paimon-java/expected/shop.{name}.jsonl").read_text().splitlines()
    )


def test_columns_have_their_real_types(sql):
    types = {row[0]: row[1] for row in sql("DESCRIBE lake.shop.all_types")}
    assert types["c_variant"] == "VARIANT"
    assert types["c_decimal38"] == "DECIMAL(38,10)"
    assert types["c_map"] == "MAP(VARCHAR, INTEGER)"
    assert types["c_timestamp9"] == "TIMESTAMP_NS"


def test_odd_names_and_nested_variants_are_read(connection, sql, catalog):
    table = catalog.create_table(("shop", 'a."b'), "`x y` INT, `X Y` INT, `r` ROW<v VARIANT>")
    query = """SELECT i::INT AS a, -a AS b, {'v': {'k''': i}::VARIANT} AS r FROM range(9) t(i)"""
    rows = connection.sql(query).to_arrow_table()
    fields = [
        field.with_name(name) for field, name in zip(rows.schema, ("x y", "X Y", "r"), strict=True)
    ]
    table.append(pyarrow.table(rows.columns, schema=pyarrow.schema(fields)), rows_per_file=3)
    assert sql("""SELECT a, b FROM lake.shop."a.""b" t(a, b) WHERE b = -4""") == [(4, -4)]
    assert sql("""SELECT a FROM lake.shop."a.""b" t(a) WHERE r.v['k'''] = 4""") == [(4,)]


def test_a_python_variable_does_not_hide_a_table(connection):
    events = pyarrow.table({"id": [1]})
    assert connection.execute("SELECT count(*) FROM lake.shop.events").fetchall() == [(600,)]
    assert connection.cursor().sql("SELECT count(*) FROM lake.shop.events").fetchall() == [(600,)]
    connection.register("events", events)
    assert connection.execute("SELECT count(*) FROM events, lake.shop.events e").fetchone() == (
        600,
    )


def test_a_relation_tells_tables_of_one_name_apart(connection, catalog):
    numbers(catalog, "reports.events", 3)
    relation = connection.sql("FROM lake.shop.events a, lake.reports.events b")
    assert relation.filter("id < 2").aggregate("count(*)").fetchall() == [(6,)]


def test_only_the_columns_of_a_query_are_read(sql):
    sql("SELECT max(id) FROM lake.shop.events")
    sql("SELECT max(id), max(payload.city) FROM lake.shop.events")
    [(narrow,), (wide,)] = sql("SELECT bytes_read FROM tarn_scans()")
    assert narrow < wide


@pytest.mark.parametrize("rows_per_file", [1000, 300_000])
def test_rows_keep_their_order_on_several_threads(sql, catalog, rows_per_file):
    numbers(catalog, "shop.n", 300_000, rows_per_file)
    sql("SET threads = 4")
    assert sql("SELECT n FROM lake.shop.n") == [(n,) for n in range(300_000)]
    assert sql("SELECT n FROM lake.shop.n LIMIT 2 OFFSET 250000") == [(250_000,), (250_001,)]


# Few cities and NULLs, then only NULLs, then too many for a small dictionary.
CITIES = """
    SELECT i AS id, CASE WHEN i % 11 = 0 OR i BETWEEN 20000 AND 39999 THEN NULL
        WHEN i % 13 = 0 THEN '' WHEN i < 60000 THEN 'São Paulo, district ' || i % 50
        ELSE md5(i::STRING) END AS city, 'kind ' || i % 3 AS kind
    FROM range(90000) t(i)"""


@pytest.mark.parametrize(("kind", "threads"), [("added", 1), ("vectors", 4)])
def test_strings_are_the_same_with_a_dictionary_and_without(
    connection, sql, catalog, tmp_path, kind, threads
):
    options = {"deletion-vectors.enabled": "true"} if kind == "vectors" else {}
    table = catalog.create_table("shop.t", "id BIGINT, city STRING, kind STRING", options=options)
    sql(f"CREATE TABLE copy AS {CITIES}")
    rows = connection.sql("FROM copy").to_arrow_table()
    if kind == "added":
        # This writer goes over to plain pages in mid-chunk, as soon as its dictionary is full.
        path = tmp_path / "cities.parquet"
        pyarrow.parquet.write_table(rows, path, dictionary_pagesize_limit=4096, write_batch_size=99)
        table.add_files(path)
    else:
        table.append(rows, rows_per_file=30000)
        table.delete("kind = 'kind 1' AND id > 9000")
        sql("DELETE FROM copy WHERE kind = 'kind 1' AND id > 9000")
    sql(f"SET threads = {threads}")
    for query in (
        "FROM {} ORDER BY id",
        "SELECT city, count(*), sum(id) FROM {} GROUP BY 1 ORDER BY 1",
        "SELECT kind, count(city), max(city) FROM {} WHERE id > 5000 GROUP BY 1 ORDER BY 1",
        "SELECT id, city FROM {} WHERE kind = 'kind 2' ORDER BY id",
        "SELECT id, city, kind FROM {} WHERE city > 'S' OR city IS NULL ORDER BY id",
    ):
        assert sql(query.format("lake.shop.t")) == sql(query.format("copy")), query


# Each row group has other codes, and every second one has NULLs, but only near its end.
CODES = """
    SELECT i AS id, CASE WHEN i % 10000 > 9900 THEN NULL WHEN i % 500 = 7 THEN 'none'
        ELSE (i // 5000 * 100 + i % 7)::STRING END AS code
    FROM range(100000) t(i)"""


def test_no_row_is_read_with_another_batchs_dictionary(connection, sql, catalog, tmp_path):
    options = {"deletion-vectors.enabled": "true"}
    table = catalog.create_table("shop.t", "id BIGINT, code STRING", options=options)
    sql(f"CREATE TABLE copy AS {CODES}")
    path = tmp_path / "codes.parquet"
    rows = connection.sql("FROM copy").to_arrow_table()
    pyarrow.parquet.write_table(rows, path, row_group_size=5000)
    table.add_files(path)
    # The dictionaries still hold this string, which no cast may meet.
    table.delete("code = 'none'")
    sql("DELETE FROM copy WHERE code = 'none'")
    for query in (
        "FROM {} ORDER BY id",
        "SELECT code, count(*), sum(id) FROM {} GROUP BY 1 ORDER BY 1",
        "SELECT sum(code::INT), count(DISTINCT code || '.') FROM {}",
        "SELECT count(*), sum(t.id) FROM {} t JOIN (FROM copy WHERE id % 999 = 0) USING (code)",
    ):
        assert sql(query.format("lake.shop.t")) == sql(query.format("copy")), query


def test_the_optimizer_is_given_a_row_estimate(sql):
    [(_, plan)] = sql("EXPLAIN (FORMAT JSON) FROM lake.shop.events")
    assert json.loads(plan)[0]["extra_info"]["Estimated Cardinality"] == "600"


def test_a_prepared_statement_sees_new_rows_but_not_other_columns(sql, catalog):
    table = numbers(catalog, "shop.n", 3)
    sql("PREPARE above AS SELECT count(*) FROM lake.shop.n WHERE n > $1")
    sql("PREPARE total AS SELECT sum(n) FROM lake.shop.n")
    assert (sql("EXECUTE above(1)"), sql("EXECUTE total")) == ([(1,)], [(3,)])
    table.append(pyarrow.table({"n": [10]}))
    assert (sql("EXECUTE above(0)"), sql("EXECUTE total")) == ([(3,)], [(13,)])
    catalog.alter_table("shop.n", column_types={"n": "DOUBLE"})
    with pytest.raises(duckdb.Error, match="prepare it again"):
        sql("EXECUTE total")


def test_an_empty_table_has_its_columns(sql, catalog):
    catalog.create_table("shop.empty", "v VARIANT")
    assert sql("SELECT count(*), max(v.a::INT) FROM lake.shop.empty WHERE v.a > 1") == [(0, None)]


@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 100)])
def test_a_damaged_file_fails_only_its_query(sql, catalog, damage):
    path = catalog.table("shop.events").plan().files[3].path
    damage(path)
    with pytest.raises(duckdb.IOException, match=re.escape(Path(path).name)):
        sql("SELECT sum(id) FROM lake.shop.events")
    assert sql("SELECT id FROM lake.shop.events WHERE id = 0") == [(0,)]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("FROM lake.shop.absent", "Table shop.absent does not exist"),
        ("FROM lake.absent.events", "Database absent does not exist"),
        ("FROM tarn_scan('shop.events')", "catalog.database.table"),
        ("FROM tarn_scan('pond.shop.events')", "no catalog is attached as 'pond'"),
        ("FROM tarn_scan(NULL)", "the name is NULL"),
        ("FROM tarn_scan('lake.shop.events', 'absent')", "absent"),
        ("FROM tarn_scan('lake.shop.events', NULL, 'id >')", "column 5"),
        ("FROM tarn_scan('lake.shop.events', 'payload.city::int')", "cannot"),
        ("FROM tarn_scan('lake.shop.events', snapshot := 0)", "numbered from 1"),
        ("FROM tarn_scan('lake.shop.events', snapshot := 99)", "99"),
        ("FROM tarn_files('lake.shop.events', tag := 'absent')", "absent"),
        ("CALL tarn_detach('pond')", "no catalog is attached"),
    ],
)
def test_mistakes_are_explained(sql, query, message):
    with pytest.raises(duckdb.Error, match=message):
        sql(query)


NEEDLE = f"FROM lake.shop.slow WHERE word LIKE '%{'a_' * 200}b%'"
SEARCH = """
import sys, tarn.duckdb
connection = tarn.duckdb.connect(*sys.argv[1:3], config={"threads": 1})
connection.execute("SET enable_progress_bar = false")
print("ready", flush=True)
try:
    connection.execute(sys.argv[3]).fetchall()
except (KeyboardInterrupt, RuntimeError):
    print(*connection.execute("SELECT files_read, files_total FROM tarn_scans()").fetchone())
"""


def add_haystack(catalog, files):
    """Small files, in which every position of every word nearly matches NEEDLE."""
    words = pyarrow.table({"word": [f"{'a' * 2000}{n}" for n in range(20 * files)]})
    catalog.create_table("shop.slow", "word STRING").append(words, rows_per_file=20)


def has_data_file_open(pid):
    try:
        return any(os.readlink(fd).endswith(".parquet") for fd in Path(f"/proc/{pid}/fd").iterdir())
    except FileNotFoundError:
        return False


def test_ctrl_c_stops_a_scan_that_finds_nothing(java_lake, catalog):
    add_haystack(catalog, 100)
    command = [sys.executable, "-c", SEARCH, java_lake.uri, java_lake.warehouse, NEEDLE]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as search:
        assert search.stdout.readline() == "ready\n"
        while not has_data_file_open(search.pid):
            assert search.poll() is None
            time.sleep(0.005)
        search.send_signal(signal.SIGINT)
        read, total = map(int, search.stdout.read().split())
    assert 0 < read < total


@pytest.mark.parametrize("threads", [1, 2])
def test_a_long_search_adds_no_row(sql, catalog, threads):
    add_haystack(catalog, 20 * threads)
    catalog.table("shop.slow").append(pyarrow.table({"word": ["a" * 400 + "b"]}))
    sql(f"SET threads = {threads}")
    assert sql(NEEDLE) == [("a" * 400 + "b",)]


def test_a_damaged_index_is_a_warning_with_a_remedy(sql, java_lake):
    with closing(sqlite3.connect(java_lake.uri)) as database, database:
        database.execute("UPDATE tarn_blocks SET content = x'00'")
    assert len(sql("FROM lake.shop.events WHERE payload.error.code = 504")) == 1
    assert "`tarn index --rebuild` in a shell" in sql("SELECT warning FROM tarn_scans()")[0][0]


# ---- Functions ----


def test_tarn_scan_reads_single_paths(sql):
    call = """tarn_scan('lake.shop.events', "select" := 'id, payload.error.code::int AS code',
        "where" := 'payload.error.code > 503')"""
    assert sql(f"SELECT typeof(code), code FROM {call} WHERE id > 0 ORDER BY code") == [
        ("INTEGER", 504),
        ("INTEGER", 505),
    ]
    assert sql("SELECT count(*) FROM tarn_scan('lake.shop.events', 'id', 'id < 7')") == [(7,)]


def test_tarn_scan_joins_its_filter_with_duckdbs(sql):
    call = """tarn_scan('lake.shop.events', "where" := 'id < 3 OR id > 597')"""
    assert sql(f"SELECT id FROM {call} WHERE id > 1") == [(2,), (598,), (599,)]
    assert sql(f"SELECT id FROM {call} WHERE id = 1 OR id IS NULL") == [(1,)]


def test_tarn_scan_goes_back_in_time(sql, catalog):
    table = numbers(catalog, "shop.n", 3)
    folder = Path(table.plan().files[0].path).parent.parent
    (folder / "tag").mkdir()
    shutil.copy(folder / "snapshot/snapshot-1", folder / "tag/tag-first")
    catalog.alter_table("shop.n", column_types={"n": "DOUBLE"}).append(pyarrow.table({"n": [0.5]}))
    for version in ("snapshot := 1", "tag := 'first'"):
        query = f"SELECT typeof(n), n FROM tarn_scan('lake.shop.n', {version}) WHERE n < 1"
        assert sql(query) == [("BIGINT", 0)]
        assert sql(f"SELECT rows FROM tarn_files('lake.shop.n', {version})") == [(3,)]


def test_tables_files_and_paths_are_listed(sql, catalog):
    listed = sql("FROM tarn_tables('lake')")
    assert ("shop", "events", "table") in listed and ("shop", "sales_view", "view") in listed
    files = catalog.table("shop.sales").plan().files
    found = sql("SELECT path, rows, bytes, partition FROM tarn_files('lake.shop.sales')")
    assert sorted(row[:3] for row in found) == sorted((f.path, f.rows, f.bytes) for f in files)
    assert ["eu", "2025-01-01"] in [row[3] for row in found]
    assert any(None in row[3] for row in found)
    query = "SELECT rows, kinds, min, max FROM tarn_paths('lake.shop.events') WHERE path = ?"
    assert sql(query, "payload.error.code") == [(3, ["integer"], "502", "505")]


def test_a_listing_may_be_longer_than_a_chunk(sql, catalog):
    numbers(catalog, "shop.n", 2100, 1)
    assert sql("SELECT count(DISTINCT path) FROM tarn_files('lake.shop.n')") == [(2100,)]


def test_the_latest_scans_are_kept(sql):
    for number in range(103):
        sql("FROM lake.shop.events WHERE id = ?", number)
    assert sql("SELECT count(*), min(id), arg_max(filter, id) FROM tarn_scans()") == [
        (100, 4, "id = 102")
    ]


def test_threads_share_a_catalog(connection):
    def count(number):
        query = "SELECT count(*) FROM lake.shop.events WHERE id < ?"
        counts[number] = connection.cursor().execute(query, [number]).fetchone()[0]

    counts = {}
    threads = [threading.Thread(target=count, args=(n,)) for n in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert counts == {n: n for n in range(8)}


# ---- Views ----


def test_a_view_runs_its_duckdb_dialect_or_else_its_default(sql, catalog):
    dialects = {"duckdb": "FROM shop.events SELECT count(*);\n", "spark": "SELECT -1"}
    catalog.create_view("shop.size", "n INT", "SELECT -2", dialects=dialects)
    catalog.create_view("shop.plain", "`a b` STRING", "SELECT 7 -- seven", dialects={"spark": "?"})
    assert sql("SELECT n, typeof(n) FROM lake.shop.size") == [(600, "INTEGER")]
    assert sql('SELECT "a b" FROM lake.shop.plain') == [("7",)]


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("SELECT count(*) FROM events", 600),
        ('SELECT count(events.id) /* é */ FROM"events"', 600),
        ("SELECT count(*) FROM shop.events e JOIN lake.shop.events USING (id)", 600),
        ("SELECT (SELECT count(*) FROM events WHERE id IN (FROM reports.few))", 3),
        ("WITH events AS (FROM events LIMIT 5) SELECT count(*) FROM events", 5),
        ("WITH a AS (FROM events), events AS (SELECT 1) SELECT count(*) FROM a, Events", 600),
        ("SELECT count(*) FROM (WITH events AS (SELECT 1) FROM events), events", 600),
        (
            "WITH RECURSIVE r(i) AS (SELECT 1 UNION SELECT i + 1 FROM r WHERE i < 4) "
            "SELECT max(i) FROM r",
            4,
        ),
        ("SELECT count(*) FROM (FROM events UNION ALL FROM events)", 1200),
        ("SELECT count(*) FROM memory.main.events", 1),
    ],
)
def test_names_in_a_view_resolve_in_its_catalog(sql, catalog, query, count):
    sql("CREATE SCHEMA shop; CREATE TABLE shop.events AS SELECT 1; CREATE TABLE events AS SELECT 1")
    catalog.create_view("reports.few", "id BIGINT", "SELECT id FROM shop.events WHERE id < 3")
    catalog.create_view("shop.v", "n BIGINT", query)
    assert sql("WITH events AS (SELECT 1) FROM lake.shop.v") == [(count,)]


def test_a_filter_on_a_view_skips_files(sql, catalog):
    catalog.create_view("shop.v", "n BIGINT, doc VARIANT", "FROM events")
    assert len(sql("FROM lake.shop.v WHERE doc.error.code = 504")) == 1
    assert sql("SELECT files_read, files_total FROM tarn_scans()") == [(1, 6)]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT a FROM t LATERAL VIEW explode(b) c AS a",
        "DROP TABLE t",
        "SELECT 1; SELECT 2",
        "SELECT 1; -- one",
        "SELECT 1) UNION (SELECT 2",
    ],
)
def test_a_view_that_duckdb_cannot_parse_says_how_to_add_a_dialect(sql, catalog, query):
    catalog.create_view("shop.v", "a INT", query)
    catalog.create_view("shop.above", "a INT", "FROM v", dialects={"duckdb": "FROM v"})
    catalog.create_view("shop.wrong", "a INT", "SELECT 1", dialects={"duckdb": query})
    for name in ("v", "above"):
        with pytest.raises(duckdb.Error, match="`tarn view dialect add shop.v duckdb"):
            sql(f"FROM lake.shop.{name}")
    with pytest.raises(duckdb.Error, match="`tarn view dialect update shop.wrong duckdb"):
        sql("FROM lake.shop.wrong")


def test_a_cycle_of_views_is_an_error(sql, catalog):
    for name, query in {
        "a": "FROM b",
        "b": "FROM shop.c",
        "c": "FROM lake.shop.b",
        "d": "FROM d",
    }.items():
        catalog.create_view(("shop", name), "n INT", query)
    for name in "abd":
        with pytest.raises(duckdb.Error, match="views form a cycle"):
            sql(f"FROM lake.shop.{name}")


def test_a_cycle_that_hides_in_a_string_is_an_error_too(sql, catalog):
    catalog.create_view("shop.v", "n INT", "FROM query('FROM lake.shop.v')")
    sql("SET max_expression_depth = 40")
    with pytest.raises(duckdb.Error, match="depth"):
        sql("FROM lake.shop.v")


def test_a_view_that_is_read_twice_is_no_cycle(sql, catalog):
    catalog.create_view("shop.one", "n INT", "SELECT 1")
    catalog.create_view("shop.two", "n INT", "FROM one UNION ALL FROM one")
    assert sql("SELECT count(*) FROM lake.shop.two, lake.shop.one") == [(2,)]
