"""How many requests the commands make on S3, and that the short cuts lose nothing."""

import json
import shutil

import pytest

from devkit.command import Tarn
from devkit.slow_store import SlowStore
from devkit.store_work import COLUMNS, FILES, Workload, events


@pytest.fixture
def work(tmp_path, s3_options, s3_directory):
    with SlowStore(s3_options["s3.endpoint"], delay=0.005) as store:
        yield Workload(Tarn(tmp_path, "catalog.db", s3_directory, s3_options), store)


def assert_within_limits(done):
    assert len(done.traffic.requests) <= done.most_requests, f"{done.name}:\n{done.traffic}"
    assert done.traffic.bytes_fetched_twice() == 0, f"{done.name}:\n{done.traffic}"


def test_the_life_of_a_table_of_many_files(work):
    outputs = {}
    for done in work.small_files():
        assert_within_limits(done)
        outputs[done.command.split()[0]] = done.out
        if len(done.traffic.requests) > FILES:
            assert done.traffic.most_at_once > 2, done.name
    rows = [json.loads(line) for line in events(10 * FILES).splitlines()]
    assert [json.loads(line) for line in outputs["scan"].splitlines()] == rows
    work.direct("check")
    work.direct("table", "create", "shop.t", "--columns", "other INT")
    assert work.direct.rows("shop.t") == []


def test_a_wide_file_is_fetched_in_few_requests_and_only_where_it_is_read(work):
    done = work.wide_file(3000)
    assert_within_limits(done)
    size = work.direct.json("files", "list", "shop.wide")[0]["bytes"]
    assert size > 2 * 2**20
    assert done.out == work.direct("scan", "shop.wide", "--json", "--threads", "1").out

    narrow = work.measure("One path", "scan shop.wide --json --select payload.p7", (10, 6))
    assert_within_limits(narrow)
    assert narrow.traffic.bytes_fetched() < size / 4
    wanted = [json.loads(line)["payload"]["p7"] for line in done.out.splitlines()]
    assert [json.loads(line).popitem()[1] for line in narrow.out.splitlines()] == wanted


def test_a_small_limit_reads_one_file(work):
    work.direct("table", "create", "shop.t", "--columns", COLUMNS)
    work.direct("load", "shop.t", "-", "--rows-per-file", "10", stdin=events(100))
    assert_within_limits(work.measure("Limit", "scan shop.t --limit 3", (6, 5)))


def test_idle_tables_take_two_requests_each_and_no_change_is_missed(work):
    done = work.idle_tables(6)
    assert len(done.traffic.requests) == 12
    alone = [work.direct.json("index", f"shop.t{number}") for number in range(6)]
    assert json.loads(done.out) == alone

    # The same tables in a copy of the catalog, so that this one's index is not told.
    shutil.copyfile(work.direct.cwd / "catalog.db", work.direct.cwd / "other.db")
    other = Tarn(work.direct.cwd, "other.db", work.direct.warehouse, work.direct.options)
    other("load", "shop.t1", "-", stdin=events(1))
    other("table", "drop", "shop.t2")
    other("table", "create", "shop.t2", "--columns", COLUMNS)
    other("load", "shop.t2", "-", stdin=events(1))
    reports = work.direct.json("index", "--all")
    assert [report["files_indexed"] for report in reports] == [0, 1, 1, 0, 0, 0]
    reports = work.direct.json("index", "--all", "--deep")
    assert [report["files_indexed"] for report in reports] == [0, 1, 1, 0, 0, 0]


def test_partitions_that_fill_the_listing_hide_no_snapshot(work):
    """`shop=` sorts between the schemas and the snapshots, and `state=` after them."""
    for key in ("shop", "state"):
        table = f"shop.by_{key}"
        work.direct("table", "create", table, "--columns", f"{key} INT", "--partition-by", key)
        rows = "\n".join(json.dumps({key: n % 2}) for n in range(260))
        work.direct("load", table, "-", "--rows-per-file", "1", stdin=rows)
        work.direct("load", table, "-", stdin=json.dumps({key: 7}))
        plan = work.direct.json("plan", table)
        assert (plan["snapshot"], plan["files_total"]) == (2, 261)
