"""pypaimon and paimon-rust through `tarn serve`, and races between every kind of writer."""

import json
import random
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa
import pytest
from pypaimon import CatalogFactory, Schema
from pypaimon.api.rest_exception import NotAuthorizedException
from pypaimon.catalog.catalog_exception import TableAlreadyExistException, TableNotExistException
from pypaimon.schema.data_types import AtomicType
from pypaimon.schema.schema_change import SchemaChange
from pypaimon_rust.datafusion import PaimonCatalog, SQLContext

from devkit.command import Tarn
from devkit.java import java_argv
from devkit.server import serving, wait_until

LOCKING = {"lock.enabled": "true", "lock-check-max-sleep": "50 ms"}
PEOPLE = pa.schema([("id", pa.int64()), ("name", pa.string())])
KEYED = {"primary_keys": ["id"], "options": {"bucket": "2"}}


@pytest.fixture
def server(tarn, tmp_path):
    """It polls only at the start, so only a commit through it can bring an index up to date."""
    tokens = tmp_path / "tokens"
    tokens.write_text("w write\nr read\n")
    with serving(tarn, "--tokens", tokens, "--index", "--interval", 3600, token="w") as started:
        yield started


def people(*pairs):
    return [{"id": number, "name": name} for number, name in pairs]


def by_id(rows):
    return sorted(rows, key=lambda row: row["id"])


def python_write(table, rows, schema=PEOPLE):
    builder = table.new_batch_write_builder()
    write, commit = builder.new_write(), builder.new_commit()
    write.write_arrow(pa.Table.from_pylist(rows, schema))
    commit.commit(write.prepare_commit())
    write.close()
    commit.close()


def python_read(table):
    builder = table.new_read_builder()
    return by_id(builder.new_read().to_arrow(builder.new_scan().plan().splits()).to_pylist())


def rust_session(server):
    context = SQLContext()
    context.register_catalog("lake", server.paimon_options(), default_database="")
    return lambda sql: [row for batch in context.sql(sql) for row in batch.to_pylist()]


def is_indexed(tarn, table):
    status = tarn.json("index", table, "--status")
    return status["files_deep"] == status["files_total"] and not status["snapshots_behind"]


@pytest.mark.parametrize("kind", [{}, KEYED], ids=["append", "keyed"])
def test_pypaimon_reads_and_writes(tarn, server, kind):
    catalog = CatalogFactory.create(server.paimon_options())
    assert catalog.list_databases() == []
    catalog.create_database("my shop", False, {"owner": "é"})
    name = "my shop.a+b é%"
    catalog.create_table(name, Schema.from_pyarrow_schema(PEOPLE, **kind), False)
    with pytest.raises(TableAlreadyExistException):
        catalog.create_table(name, Schema.from_pyarrow_schema(PEOPLE), False)
    assert catalog.list_tables("my shop") == tarn.json("table", "list", "my shop") == ["a+b é%"]

    table = catalog.get_table(name)
    schema = PEOPLE.set(0, pa.field("id", pa.int64(), nullable=not kind))
    python_write(table, people((1, "a"), (2, "b")), schema)
    python_write(table, people((2, "c"), (3, "d")), schema)
    wanted = people((1, "a"), *([] if kind else [(2, "b")]), (2, "c"), (3, "d"))
    assert python_read(table) == by_id(tarn.rows(name)) == wanted
    wait_until(lambda: is_indexed(tarn, name))
    assert server.metrics()['tarn_requests_total{route="commit",code="200"}'] == 2

    catalog.alter_table(name, [SchemaChange.add_column("later", AtomicType("INT"))])
    catalog.rename_table(name, "my shop.renamed")
    with pytest.raises(TableNotExistException):
        catalog.get_table(name)
    assert python_read(catalog.get_table("my shop.renamed")) == [
        r | {"later": None} for r in wanted
    ]
    catalog.drop_table("my shop.renamed")
    assert tarn.json("check") == {"tables": 0, "views": 0, "problems": []}


@pytest.mark.parametrize("key", ["", ", PRIMARY KEY (id)"], ids=["append", "keyed"])
def test_paimon_rust_reads_and_writes(tarn, server, key):
    sql = rust_session(server)
    sql("CREATE SCHEMA lake.shop")
    options = " WITH ('bucket' = '2')" if key else ""
    sql(f"CREATE TABLE lake.shop.t (id BIGINT NOT NULL, name STRING{key}){options}")
    sql("INSERT INTO lake.shop.t VALUES (1, 'a'), (2, 'b')")
    if key:
        sql("INSERT INTO lake.shop.t VALUES (2, 'c')")
    else:
        tarn("delete", "shop.t", "--where", "id = 2")
        tarn("load", "shop.t", "-", stdin='{"id": 2, "name": "c"}')
    sql("INSERT INTO lake.shop.t VALUES (3, 'd')")
    wanted = people((1, "a"), (2, "c"), (3, "d"))
    assert sql("SELECT * FROM lake.shop.t ORDER BY id") == by_id(tarn.rows("shop.t")) == wanted
    wait_until(lambda: is_indexed(tarn, "shop.t"))
    assert PaimonCatalog(server.paimon_options()).list_tables("shop") == ["t"]
    sql("DROP TABLE lake.shop.t")
    assert tarn.json("table", "list", "shop") == []


def test_a_token_that_may_only_read_cannot_commit(tarn, server):
    tarn("db", "create", "shop")
    tarn("table", "create", "shop.t", "--columns", "id BIGINT, name STRING")
    tarn("load", "shop.t", "-", stdin='{"id": 1, "name": "a"}')
    sql = rust_session(replace(server, token="r"))
    assert sql("SELECT * FROM lake.shop.t") == people((1, "a"))
    for change in ("INSERT INTO lake.shop.t VALUES (2, 'b')", "DROP TABLE lake.shop.t"):
        with pytest.raises(Exception, match="may only read"):
            sql(change)
    assert tarn.rows("shop.t") == people((1, "a"))
    with pytest.raises(NotAuthorizedException):
        CatalogFactory.create(replace(server, token="wrong").paimon_options())


def test_both_read_a_filesystem_catalog(java_lake):
    lake = Tarn(java_lake.cwd, "index.db", java_lake.warehouse, {"metastore": "filesystem"})
    ids = sorted(row["id"] for row in lake.rows("shop.profiles"))
    with serving(lake) as server:
        table = CatalogFactory.create(server.paimon_options()).get_table("shop.profiles")
        builder = table.new_read_builder().with_projection(["id"])
        read = builder.new_read().to_arrow(builder.new_scan().plan().splits())
        assert sorted(read["id"].to_pylist()) == ids
        rows = rust_session(server)("SELECT id FROM lake.shop.profiles ORDER BY id")
        assert [row["id"] for row in rows] == ids


# ---- Races ----


@pytest.fixture
def shared_catalog(new_database, tmp_path):
    """The command, two servers, and the options for Java's JDBC catalog, all on one PostgreSQL."""
    database = new_database("postgresql")
    tarn = Tarn(tmp_path, database.uri, tmp_path / "warehouse", LOCKING)
    tarn("db", "create", "db")
    tarn("table", "create", "db.t", "--columns", "id BIGINT")
    jdbc = database.paimon_options(tarn.warehouse) | LOCKING | {"cache-enabled": "false"}
    with serving(tarn, "--index") as first, serving(tarn, "--index") as second:
        yield tarn, (first, second), jdbc
    assert tarn.json("check")["problems"] == []


@contextmanager
def java_shell(main, *arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(java_argv(main, *arguments), **pipes) as process:

        def ask(line):
            print(line, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


def test_each_name_that_all_race_for_has_one_owner(shared_catalog):
    tarn, servers, jdbc = shared_catalog
    fields = [{"id": 0, "name": "a", "type": "INT"}]

    def definition(kind, racer):
        common = {"fields": fields, "comment": racer, "options": {}}
        if kind == "view":
            return common | {"query": "SELECT 1", "dialects": {}}
        return common | {"partitionKeys": [], "primaryKeys": []}

    def over_rest(server):
        def create(kind, name, racer):
            body = {"identifier": {"database": "db", "object": name}}
            body["schema"] = definition(kind, racer)
            reply = server("POST", f"/v1/tarn/databases/db/{kind}s", body, code=None)
            assert reply.code in (200, 409), reply.raw
            return reply.code == 200

        return create

    def over_jdbc(kind, name, racer):
        reply = java(json.dumps([f"create{kind.title()}", f"db.{name}", definition(kind, racer)]))
        assert "exist" in reply.get("error", "exist").lower(), reply
        return "error" not in reply

    def by_command(kind, name, racer):
        flags = ["--columns", "a INT", "--comment", racer]
        flags += ["--query", "SELECT 1"] if kind == "view" else []
        done = tarn(kind, "create", f"db.{name}", *flags, code=None)
        assert done.code in (0, 4), done.err
        return done.code == 0

    racers = {"first": over_rest(servers[0]), "second": over_rest(servers[1])}
    racers |= {"java": over_jdbc, "command": by_command}
    handicaps, owners, rng = dict.fromkeys(racers, 0.001), {}, random.Random(20)

    def run(racer, kind, name):
        time.sleep(handicaps[racer] - min(handicaps.values()))
        return racers[racer](kind, name, racer)

    with java_shell("CatalogShell") as java, ThreadPoolExecutor(len(racers)) as pool:
        assert java(json.dumps(["open", jdbc])) == {"result": None}
        assert over_jdbc("table", "warm", "java")
        for name in (f"n{number}" for number in range(40)):
            kinds = {racer: rng.choice(["table", "view"]) for racer in racers}
            runs = {racer: pool.submit(run, racer, kinds[racer], name) for racer in racers}
            (winner,) = (racer for racer, future in runs.items() if future.result())
            owners[name] = (kinds[winner], winner)
            # A winner starts later next time, which moves them all towards a tie.
            handicaps[winner] = min(1.3 * handicaps[winner] + 0.001, 0.3)
    assert len(Counter(winner for _, winner in owners.values())) >= 3, "there was no race"
    stored = [
        (name, (kind, tarn.json(kind, "show", f"db.{name}")["comment"]))
        for kind in ("table", "view")
        for name in tarn.json(kind, "list", "db", "--like", "n%")
    ]
    assert sorted(stored) == sorted(owners.items())


def test_no_commit_is_lost_or_made_twice_in_a_race(shared_catalog):
    tarn, (first, second), jdbc = shared_catalog
    rounds, schema = 8, pa.schema([("id", pa.int64())])
    quick_retries = ("commit.min-retry-wait=5ms", "commit.max-retry-wait=50ms")
    for option in (*quick_retries, "commit.max-retries=200"):
        tarn("table", "alter", "db.t", "--set", option)

    def rewrite_shell(options):
        return java_shell("RewriteShell", *(f"{key}={value}" for key, value in options.items()))

    with rewrite_shell(jdbc) as java_jdbc, rewrite_shell(first.paimon_options()) as java_rest:
        table = CatalogFactory.create(second.paimon_options()).get_table("db.t")
        sql = rust_session(second)
        writers = [
            lambda n: java_jdbc(f"append {n} {n + 1}"),
            lambda n: java_rest(f"append {n} {n + 1}"),
            lambda n: python_write(table, [{"id": n}], schema),
            lambda n: sql(f"INSERT INTO lake.db.t VALUES ({n})"),
            lambda n: tarn("load", "db.t", "-", stdin=json.dumps({"id": n})),
        ]
        start = threading.Barrier(len(writers), timeout=120)

        def write_all(position):
            for number in range(position, rounds * len(writers), len(writers)):
                start.wait()
                try:
                    writers[position](number)
                except Exception:
                    start.abort()
                    raise

        with ThreadPoolExecutor(len(writers)) as pool:
            failures = [f.exception() for f in [pool.submit(write_all, n) for n in range(5)]]
        assert failures == [None] * len(writers)
        wanted = list(range(rounds * len(writers)))
        assert sorted(java_jdbc("read")) == sorted(java_rest("read")) == wanted
    assert [row["id"] for row in python_read(table)] == wanted
    assert [row["id"] for row in sql("SELECT id FROM lake.db.t ORDER BY id")] == wanted
    assert sorted(row["id"] for row in tarn.rows("db.t")) == wanted
    attempts = sum(
        s.metrics()['tarn_requests_total{route="commit",code="200"}'] for s in (first, second)
    )
    assert attempts > 3 * rounds, "no REST client had to try again, so there was no race"
    wait_until(lambda: is_indexed(tarn, "db.t"))
