"""Java Paimon's REST client against `tarn serve`."""

import json
import re
import subprocess

import pytest
from test_catalog_java import Java, Refused, timeless

from devkit.command import Tarn
from devkit.java import java_argv, run_java
from devkit.paths import SOURCE
from devkit.server import serving

# The newest release whose jar of tests is published.
SUITE_VERSION = "2.0.0"

ROW = {"type": "ROW", "fields": [{"id": 0, "name": "x", "type": "INT"}]}
TABLE = {
    "fields": [
        {"name": "id", "type": "INT NOT NULL"},
        {"name": "a", "type": "INT"},
        {"name": "items", "type": {"type": "ARRAY", "element": ROW}},
    ],
    "primaryKeys": ["id"],
    "options": {"k": "v"},
    "comment": "c",
}
AFTER_ID = {"fieldName": "b.c", "referenceFieldName": "id", "type": "AFTER"}
EVERY_CHANGE = [
    {"action": "setOption", "key": "j", "value": "w"},
    {"action": "removeOption", "key": "k"},
    {"action": "updateComment", "comment": "é"},
    {"action": "addColumn", "fieldNames": ["b.c"], "dataType": ROW, "move": AFTER_ID},
    {"action": "addColumn", "fieldNames": ["items", "element", "y"], "dataType": "DATE"},
    {"action": "renameColumn", "fieldNames": ["b.c", "x"], "newName": "z"},
    {"action": "dropColumn", "fieldNames": ["items", "element", "x"]},
    {"action": "updateColumnType", "fieldNames": ["a"], "newDataType": "BIGINT"},
    {"action": "updateColumnComment", "fieldNames": ["a"], "newComment": "big"},
    {"action": "updateColumnDefaultValue", "fieldNames": ["a"], "newDefaultValue": "7"},
    {"action": "updateColumnPosition", "move": {"fieldName": "a", "type": "LAST"}},
    {"action": "dropPrimaryKey"},
    {"action": "updateColumnNullability", "fieldNames": ["id"], "newNullability": True},
]


def test_paimons_own_suite_gives_what_the_manual_says(tarn, tmp_path, report_counts):
    run_java("PaimonSuite", tarn.program, tmp_path, paimon=SUITE_VERSION)
    results = json.loads((tmp_path / "results.json").read_text())
    failures = {name: failure for name, failure in results.items() if failure}
    page = (SOURCE / "docs/paimon.md").read_text()
    section = page.split("## The REST protocol")[1].split("\n## ")[0]
    listed = set(re.findall(r"`(test\w+)`", section))

    count = f"{len(results) - len(failures)} of their {len(results)} tests pass"
    report_counts(count)
    assert {name: failures[name] for name in failures.keys() - listed} == {}
    assert listed - failures.keys() == set()
    assert count in " ".join(section.split())


@pytest.fixture(scope="module")
def java():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(java_argv("CatalogShell"), encoding="utf-8", **pipes) as process:
        yield Java(process)


@pytest.fixture
def lake(new_database, tmp_path):
    """The command, its database and a server, with the database `shop`."""
    database = new_database("postgresql")
    tarn = Tarn(tmp_path, database.uri, tmp_path / "warehouse")
    tarn("db", "create", "shop")
    with serving(tarn) as server:
        yield tarn, database, server


def test_every_schema_change_gives_what_it_gives_over_jdbc(java, lake):
    tarn, database, server = lake

    def history(name):
        java("createTable", f"shop.{name}", TABLE)
        for change in EVERY_CHANGE:
            java("alterTable", f"shop.{name}", [change])
        seen = java.schema(f"shop.{name}")
        files = sorted((tarn.warehouse / "shop.db" / name / "schema").iterdir())
        return seen["fields"], [timeless(json.loads(path.read_text())) for path in files]

    java.open(database, tarn.warehouse)
    over_jdbc = history("jdbc")
    java("open", server.paimon_options() | {"cache-enabled": "false"})
    assert history("rest") == over_jdbc
    assert len(over_jdbc[1]) == len(EVERY_CHANGE) + 1


def test_an_id_follows_a_table_that_java_changes_over_jdbc(java, lake):
    tarn, database, server = lake

    def id_of(name):
        return server("GET", f"/v1/tarn/databases/shop/tables/{name}").json["id"]

    java.open(database, tarn.warehouse)
    java("createTable", "shop.a", TABLE)
    first = id_of("a")
    java("alterTable", "shop.a", EVERY_CHANGE[:1])
    java("renameTable", "shop.a", "shop.b")
    assert id_of("b") == first
    java("dropTable", "shop.b")
    java("createTable", "shop.b", TABLE)
    assert id_of("b") != first


@pytest.mark.parametrize("in_metastore", ["false", "true"])
def test_java_drops_a_partition_with_its_rows(java, lake, in_metastore):
    tarn, _, server = lake
    fields = [{"name": "id", "type": "INT"}, {"name": "day", "type": "STRING"}]
    options = {"metastore.partitioned-table": in_metastore}
    java("open", server.paimon_options() | {"cache-enabled": "false"})
    java("createTable", "shop.t", {"fields": fields, "partitionKeys": ["day"], "options": options})
    tarn("load", "shop.t", "-", stdin='{"id": 1, "day": "a"}\n{"id": 2, "day": "b"}\n')
    java("createPartition", "shop.t", {"day": "c"})
    java("markPartition", "shop.t", {"day": "a"})
    java("dropPartition", "shop.t", {"day": "a"})
    assert java("listPartitions", "shop.t") == [{"day": "b"}]
    assert tarn.rows("shop.t") == [{"id": 2, "day": "b"}]


def test_java_reports_a_refusal_that_quotes_a_percent_sign(java, lake):
    _, _, server = lake
    java("open", server.paimon_options())
    java("createTable", "shop.t", TABLE)
    with pytest.raises(Refused, match=r"IllegalArgumentException: .*option bucket"):
        java("alterTable", "shop.t", [{"action": "setOption", "key": "bucket", "value": "5%d"}])
