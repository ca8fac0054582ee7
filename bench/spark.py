"""Spark: the same SQL in one session, with tarn's jar on and off."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Context, Row, Series, check_agreement
from devkit.command import Tarn
from devkit.paths import CACHE
from devkit.server import serving
from devkit.spark import QUICK, Spark, running_spark

USER = "variant_get(payload, '$.user.id', 'bigint')"
DOCUMENT = """named_struct(
    'user', named_struct('id', id, 'name', concat('user ', pmod(hash(id), 50000))),
    'city', concat('city ', pmod(hash(id, 1), 100)), 'amount', pmod(hash(id, 2), 40000) / 4,
    'tags', array(concat('tag ', id % 7), concat('tag ', id % 11)))"""


def write_table(spark: Spark, warehouse: Path, files: int, rows: int) -> None:
    finished = warehouse / "finished"
    if not finished.exists():
        shutil.rmtree(warehouse, ignore_errors=True)
    spark.add_catalog("lake", {"warehouse": str(warehouse)})
    if finished.exists():
        return
    spark.sql("CREATE DATABASE lake.bench")
    spark.sql("CREATE TABLE lake.bench.events (id BIGINT, payload VARIANT)")
    spark.sql(
        f"INSERT INTO lake.bench.events SELECT id, parse_json(to_json({DOCUMENT}))"
        f" FROM range(0, {files * rows}, 1, {files})"
    )
    finished.touch()


def compare(
    spark: Spark, query: str, skipped: int, repeats: int, ours_each: int
) -> tuple[Series, Series]:
    """Take turns, so that both see the JVM equally warm. The first turn is not counted."""
    ours, theirs = Series("Spark with tarn", []), Series("Spark without it", [])
    for _ in range(repeats + 1):
        with spark.setting({"spark.tarn.enabled": "false"}):
            expected = spark.sql(query)
            theirs.values.append(spark.seconds)
        for _ in range(ours_each):
            check_agreement(query, spark.sql(query), expected)
            ours.values.append(spark.seconds)
            log = "\n".join(spark.new_log_lines())
            if f"tarn skipped {skipped} of" not in log:
                raise AssertionError(f"{query} should skip {skipped} files: {log}")
    del ours.values[:ours_each], theirs.values[:1]
    return ours, theirs


def run(context: Context) -> Iterator[Row]:
    files, rows = context.size((1000, 5000), (3, 10))
    folder = context.directory
    warehouse = context.size(CACHE / "bench", folder) / f"spark-{files}-{rows}"
    command = Tarn(folder, str(folder / "index.db"), warehouse, {"metastore": "filesystem"})
    settings = context.size({"spark.master": "local[*]"}, QUICK | {"spark.tarn.timeout": "120s"})
    with running_spark(folder, settings) as spark:
        write_table(spark, warehouse, files, rows)
        command("index", "bench.events", "--deep")
        check_agreement("the files", command.json("plan", "bench.events")["files_total"], files)
        point = f"SELECT id FROM lake.bench.events WHERE {USER} = {files * rows * 2 // 3}"
        everything = f"SELECT count(*), sum(id) FROM lake.bench.events WHERE {USER} >= 0"
        with serving(command) as server:
            spark.set({"spark.tarn.uri": server.url})
            selective = compare(spark, point, files - 1, context.repeats, context.size(10, 1))
            full = compare(spark, everything, 0, context.size(7, 1), 1)
    method = (
        f"`{point}`, which one row matches, on {files:,} files of {rows:,} unshredded documents "
        "that Spark wrote. One warm local session runs it with `spark.tarn.enabled` on and off in "
        "turn. The time is from the SQL to the collected rows, and includes the call to "
        "`tarn serve`, which has a deep index in SQLite."
    )
    yield Row(f"A point query in Spark over {files:,} files", method, *selective, times_better=20)
    method = f"`{everything}` in the same session. tarn is asked each time, and keeps every file."
    yield Row("A query in Spark that can skip nothing", method, *full, times_at_most=1.05)
