"""Requests on an object store, and full scans beside paimon-rust, through a delay on loopback."""

import json
import os
import sys
import uuid
from collections.abc import Iterator

from bench.harness import Context, Row, Series, check_agreement, run_process
from devkit.command import Tarn
from devkit.slow_store import SlowStore
from devkit.store_work import FILES, TABLES, Work, Workload

DELAY = 0.02
# Long enough that the time which tarn spends between two requests does not pass for a wait.
COUNTING_DELAY = 0.1


def counts(work: Work) -> Iterator[Row]:
    method = (
        f"`tarn {work.command}` on SeaweedFS, behind a proxy that records each request and holds "
        "back its reply."
    )
    figures = [("requests", len(work.traffic.requests), work.most_requests, method)]
    method = (
        "The longest run of those requests in which each starts after the one before has ended."
    )
    figures.append(("chain", work.traffic.chain, work.longest_chain, method))
    check_agreement(f"{work.name}: bytes fetched twice", work.traffic.bytes_fetched_twice(), 0)
    for what, count, most, text in figures:
        ours, limit = Series("tarn", [count], "count"), Series("the limit", [most], "count")
        yield Row(f"{work.name} on S3: {what}", text, ours, limit, times_at_most=1)


def full_scan(context: Context, work: Workload, table: str, data: str) -> Row:
    tarn = work.direct
    options = tarn.options | {"s3.endpoint": work.store.endpoint}
    reader = [sys.executable, "-m", "bench.store_reader", table, context.size(3, 1)]
    reader += [tarn.cwd / str(tarn.uri), tarn.warehouse, json.dumps(options)]
    delay, work.store.delay = work.store.delay, DELAY
    results = json.loads(run_process(reader).out)
    work.store.delay = delay
    ours, peer = results["tarn"], results["paimon-rust"]
    check_agreement(f"a scan of {data}", ours["answer"], peer["answer"])
    method = (
        f"Every column of {data}, to Arrow, from SeaweedFS behind a delay of {DELAY * 1000:.0f} ms "
        "for each request. Each reader plans and reads in a warmed Python process; paimon-rust has "
        "a thread for each split."
    )
    series = Series("tarn", ours["seconds"]), Series("paimon-rust", peer["seconds"])
    return Row(f"Scan {data} on S3", method, *series, times_better=1)


def run(context: Context) -> Iterator[Row]:
    if "TARN_TEST_S3_ENDPOINT" not in os.environ:
        print("store: left out, since there is no S3 server", file=sys.stderr)
        return
    names = ("endpoint", "access-key", "secret-key")
    options = {f"s3.{n}": os.environ[f"TARN_TEST_S3_{n.upper().replace('-', '_')}"] for n in names}
    tarn = Tarn(context.directory, "catalog.db", f"s3://tarn/{uuid.uuid4()}", options)
    with SlowStore(options["s3.endpoint"], context.size(COUNTING_DELAY, DELAY)) as store:
        work = Workload(tarn, store)
        for done in work.small_files():
            yield from counts(done)
            if done.command.startswith("scan"):
                yield full_scan(context, work, "shop.t", f"{FILES} small files")
        yield from counts(work.idle_tables(context.size(TABLES, 2)))
        yield from counts(work.wide_file(context.size(40_000, 100)))
        yield full_scan(context, work, "shop.wide", "a file of 100 shredded paths")
    tarn("db", "drop", "shop", "--cascade", "--purge")
