"""The example data source, on Spark 4.1."""

import json
import os
import sys

import pyspark
import pytest
from pyspark.sql import SparkSession
from spark_source import TarnSource

from devkit.paths import SOURCE
from devkit.spark import LOOPBACK, QUICK, QUIET


def load_events(tarn):
    rows = [{"id": n, "payload": {"user": {"id": n * 10}, "city": f"c{n % 3}"}} for n in range(400)]
    tarn("db", "create", "shop")
    tarn(
        "table",
        "create",
        "shop.events",
        "--columns",
        "id BIGINT, payload VARIANT",
        "--shred",
        "payload.user.id BIGINT",
    )
    tarn(
        "load", "shop.events", "-", "--rows-per-file", "100", stdin="\n".join(map(json.dumps, rows))
    )
    return rows


@pytest.fixture
def spark(tmp_path, monkeypatch):
    """Its tasks run in Python processes of their own."""
    path = os.pathsep.join([os.environ["PYTHONPATH"], str(SOURCE / "examples")])
    environment = LOOPBACK | {
        "SPARK_HOME": pyspark.__path__[0],
        "PYSPARK_PYTHON": sys.executable,
        "PYTHONPATH": path,
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    settings = QUIET | QUICK | {"spark.sql.python.filterPushdown.enabled": "true"}
    session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    session.dataSource.register(TarnSource)
    yield session
    session.stop()


def test_each_planned_file_is_a_task(spark, tarn):
    rows = load_events(tarn)
    source = spark.read.format("tarn").options(
        uri=tarn.uri, warehouse=str(tarn.warehouse), table="shop.events"
    )

    whole = source.load()
    assert whole.rdd.getNumPartitions() == 4
    assert sorted((row.id, row.payload.toPython()) for row in whole.collect()) == [
        (row["id"], row["payload"]) for row in rows
    ]
    unplanned = (
        whole.filter("variant_get(payload, '$.user.id', 'bigint') = 1230").select("id").collect()
    )

    assert (whole.filter("id = 7").count(), whole.count()) == (1, 400)

    paths = source.options(select="id, payload.user.id::bigint AS user", push_filters="true")
    planned = tarn.json("plan", "shop.events", "--where", "payload.user.id = 1230")["files"]
    for file in tarn.json("files", "list", "shop.events"):  # a task would fail on any other
        if file["path"] != planned[0]["path"]:
            os.remove(file["path"])
    pushed = paths.load().filter("user = 1230").select("id")
    assert pushed.rdd.getNumPartitions() == 1
    assert [row.id for row in pushed.collect()] == [row.id for row in unplanned] == [123]
    assert paths.load().filter("user < 0").count() == 0
