"""Random queries give the same rows, or fail alike, with tarn's jar on and off."""

import os
import re
from collections import Counter
from random import Random

import random_queries
from random_queries import BATCHES, COLUMNS, ZONES, insert

from devkit.spark import SparkError

QUERIES = int(os.environ.get("TARN_TEST_SPARK_QUERIES", "48"))
SEED = int(os.environ.get("TARN_TEST_SEED", "0"))
QUERIES_PER_ROUND = 96  # each round has new tables
QUERIES_PER_COMMIT = 8
PARTITIONS = 4

KEYED = {"primary-key": "id,part", "bucket": "1"}
VECTORS = {"deletion-vectors.enabled": "true"}
# A round has one table of each kind, with the next of that kind's options.
KINDS = {
    "append": [
        {},
        {"variant.inferShreddingSchema": "true"},
        {"bucket": "2", "bucket-key": "id"},
        {"row-tracking.enabled": "true"},
    ],
    "vectors": [VECTORS, VECTORS | KEYED, VECTORS | {"deletion-vectors.bitmap64": "true"}],
    "keyed": [
        KEYED | {"write-only": "true"},
        KEYED | {"bucket": "2"},
        KEYED | {"write-only": "true", "sequence.field": "day"},
        KEYED
        | {"merge-engine": "partial-update", "partial-update.remove-record-on-delete": "true"},
        KEYED | {"bucket": "-1"},
    ],
}


class Table:
    def __init__(self, spark, lake, random, name, options):
        self.spark, self.lake, self.random, self.name = spark, lake, random, name
        self.sql_name = f"lake.db.{name}"
        properties = ", ".join(f"'{key}' = '{value}'" for key, value in options.items())
        spark.sql(
            f"CREATE TABLE {self.sql_name} ({COLUMNS}) PARTITIONED BY (part)"
            + (f" TBLPROPERTIES ({properties})" if options else "")
        )
        for _ in range(2):
            spark.sql(self.insertion(range(PARTITIONS)))
        spark.sql(f"DELETE FROM {self.sql_name} WHERE id % 7 = {random.randrange(7)}")
        self.index()

    def index(self):
        self.lake("index", f"db.{self.name}", "--deep")

    def insertion(self, partitions):
        batches = {part: self.random.randrange(BATCHES) for part in partitions}
        return insert(self.random, self.sql_name, batches)

    def change(self):
        key, part = self.random.randrange(24), self.random.randrange(PARTITIONS)
        payload = random_queries.payload_of(self.random, self.random.randrange(BATCHES), False)
        return self.random.choice(
            [
                self.insertion([part]),
                self.insertion([part]),
                f"DELETE FROM {self.sql_name} WHERE id = {key} AND part = {part}",
                f"UPDATE {self.sql_name} SET payload = {payload} WHERE id = {key}",
            ]
        )

    def newest_snapshot(self):
        folder = self.lake.warehouse / "db.db" / self.name / "snapshot"
        return max(int(path.name.removeprefix("snapshot-")) for path in folder.glob("snapshot-*"))


def outcome(spark, query, table):
    try:
        return sorted(map(repr, spark.sql(query.replace("{table}", table))))
    except SparkError as error:
        # With several bad rows, either task may be the first to fail.
        assert re.search(r"INVALID_VARIANT_CAST|CAST_INVALID_INPUT", str(error)), query
        return "a cast fails"


def compare(spark, table, query, counts):
    """A writer may commit meanwhile. The rows must be those of a snapshot that was the newest."""
    first = last = table.newest_snapshot()
    if table.random.random() < 0.15:
        first = last = 1 + int(table.random.random() * last)
        ours = outcome(spark, query, f"{table.sql_name} VERSION AS OF {last}")
        counts["with time travel"] += 1
    else:
        ours = outcome(spark, query, table.sql_name)
        last = table.newest_snapshot()
        counts["during which a commit landed"] += last > first
    log = spark.new_log_lines()
    with spark.setting({"spark.tarn.enabled": "false"}):
        versions = (f"{table.sql_name} VERSION AS OF {n}" for n in range(first, last + 1))
        is_equal = any(outcome(spark, query, version) == ours for version in versions)
    assert is_equal, f"{query}\non {table.name} at {first} to {last}\n{log}\n{ours}"
    assert not [line for line in log if not line.startswith("INFO")], query
    counts["queries"] += 1
    counts["that failed alike"] += ours == "a cast fails"
    counts["with rows"] += isinstance(ours, list) and bool(ours)
    plans = re.findall(rf"db\.{table.name}: tarn skipped (\d+) of (\d+)", "\n".join(log))
    return (int(plans[-1][0]), int(plans[-1][1])) if plans else (0, 0)


def run_round(spark, lake, seed, queries, counts):
    random = Random(seed)
    tables = {
        kind: Table(spark, lake, random, f"{kind}_{seed}", options[seed % len(options)])
        for kind, options in KINDS.items()
    }
    for number in range(queries):
        kind = list(tables)[number // QUERIES_PER_COMMIT % len(tables)]
        table = tables[kind]
        if number % QUERIES_PER_COMMIT == 0:
            spark.wait()
            if random.random() < 0.3:  # otherwise the index falls further behind
                table.index()
            spark.set({"spark.sql.session.timeZone": random.choice(ZONES)})
            spark.start(table.change())
        skipped, total = compare(spark, table, random_queries.query(random), counts)
        counts[f"files skipped in {kind} tables"] += skipped
        counts["files planned"] += total
        counts["that skipped files"] += skipped > 0
    spark.wait()


def test_random_queries_give_the_same_rows_and_skip_files(spark, lake, report_counts):
    counts = Counter()
    spark.new_log_lines()
    with spark.setting({"spark.sql.session.timeZone": "UTC"}):
        for seed, done in enumerate(range(0, QUERIES, QUERIES_PER_ROUND), SEED):
            run_round(spark, lake, seed, min(QUERIES_PER_ROUND, QUERIES - done), counts)
            print(f"after seed {seed}: {dict(counts)}", flush=True)
    report_counts("\n".join(f"{count:6} {name}" for name, count in counts.items()))
    assert all(counts[f"files skipped in {kind} tables"] for kind in KINDS)
    assert min(counts["that skipped files"], counts["with rows"]) > QUERIES / 3
