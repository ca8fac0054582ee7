"""A small table for the tests of tarn's jar, and ways to see what a query on it skipped."""

import json
import re

COLUMNS = "id BIGINT, code STRING, payload VARIANT"
USER = "variant_get(payload, '$.user.id', 'bigint')"


def event(n):
    """`code` is scattered, so that only a Bloom filter can rule a file out by it."""
    payload = {"user": {"id": n * 10}, "city": f"c{n // 10}", "at": f"2025-0{n // 10 + 1}-01 00:30"}
    return {"id": n, "code": f"{n % 10}-{n // 10}", "payload": payload}


def load(tarn, table, rows):
    tarn("load", table, "-", "--rows-per-file", "10", stdin="\n".join(map(json.dumps, rows)))


def create_events(tarn, table):
    """Four files, with the ids from 0 to 39."""
    tarn("table", "create", table, "--columns", COLUMNS)
    load(tarn, table, map(event, range(40)))


def observe(spark, query):
    """The first column in order, the files that each plan skipped, and the warnings."""
    spark.new_log_lines()
    values = sorted(row[0] for row in spark.sql(query))
    log = spark.new_log_lines()
    skipped = sorted(int(n) for n in re.findall(r"tarn skipped (\d+) of", "\n".join(log)))
    return values, skipped, [line for line in log if not line.startswith("INFO")]
