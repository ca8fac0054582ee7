import ctypes
import faulthandler
import gc
import itertools
import json
import operator
import os
import signal
import threading
from decimal import Decimal

import pyarrow
import pyarrow.parquet
import pytest

import tarn
from devkit.paths import SOURCE
from tarn import _libtarn, _native


@pytest.fixture
def events(catalog, tmp_path):
    lines = [
        json.dumps({"id": n, "payload": {"user": {"id": n * 10}, "price": 0.1}}) for n in range(40)
    ]
    (tmp_path / "events.jsonl").write_text("\n".join(lines))
    table = catalog.create_table("shop.events", "id BIGINT, payload VARIANT")
    commit = table.load(tmp_path / "events.jsonl", rows_per_file=10)
    assert (commit.snapshot_id, commit.rows, commit.files) == (1, 40, 4)
    return table


def test_a_plan_skips_files(events):
    plan = events.plan("payload.user.id = 120")
    assert (plan.snapshot, plan.files_total, [file.rows for file in plan.files]) == (1, 4, [10])
    assert plan.splits[0].raw_readable
    assert pyarrow.table(plan)["path"].to_pylist() == [plan.files[0].path]
    assert tarn.scan_task(plan.tasks()[0], "id", "payload.user.id = 120").rows() == [{"id": 12}]
    assert len(tarn.scan_file(plan.files[0].path).rows()) == 10


def test_a_scan_is_an_arrow_stream_that_can_be_read_twice(events):
    scan = events.scan("id, payload.user.id::bigint AS user", "payload.user.id < 20")
    assert pyarrow.schema(scan).field("user").type == pyarrow.int64()
    for _ in range(2):
        assert pyarrow.table(scan).to_pydict() == {"id": [0, 1], "user": [0, 10]}
    assert events.scan("payload.price AS p", limit=1).rows() == [{"p": Decimal("0.1")}]


def test_variants_go_out_and_come_back(catalog, events):
    data = pyarrow.table(events.scan())
    assert (
        data.schema.field("payload").metadata[b"ARROW:extension:name"] == b"arrow.parquet.variant"
    )
    copy = catalog.create_table("shop.copy", data.schema)
    assert copy.schema["fields"][1]["type"] == "VARIANT"
    copy.append(data)
    assert copy.scan().rows() == events.scan().rows()


def test_a_stream_outlives_its_catalog(events, tmp_path):
    catalog = tarn.Catalog(tmp_path / "catalog.db", tmp_path / "warehouse")
    reader = pyarrow.RecordBatchReader.from_stream(catalog.table("shop.events").scan(threads=1))
    del catalog
    gc.collect()
    assert reader.read_all().num_rows == 40
    events.scan().__arrow_c_stream__()  # one that nobody takes is released with its capsule


def test_a_failed_append_commits_nothing(catalog):
    table = catalog.create_table("shop.t", "n TINYINT")
    with pytest.raises(tarn.TypeMismatchError, match="300"):
        table.append(pyarrow.table({"n": [1, 300]}))
    assert table.plan().snapshot == 0


def test_progress_can_cancel(events, tmp_path):
    def give_up(stage, done, total):
        raise KeyboardInterrupt(stage)

    with pytest.raises(KeyboardInterrupt):
        events.load(tmp_path / "events.jsonl", progress=give_up)
    assert events.plan().snapshot == 1


@pytest.mark.parametrize("function", ["scan_write_text", "writer_load_files"])
def test_ctrl_c_during_a_call_is_not_lost(events, tmp_path, monkeypatch, function):
    """Both calls are made from C, so the next Python code to run is the callback."""
    library = _native._library

    def interrupted(*arguments):
        calls = [
            (ctypes.CDLL(None)["raise"], signal.SIGINT),
            (library[f"tarn_{function}"], *arguments),
        ]
        return list(itertools.starmap(operator.call, calls))[1]

    class Library:
        def __getitem__(self, name):
            return interrupted if name == f"tarn_{function}" else library[name]

    monkeypatch.setattr(_native, "_library", Library())
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            events.scan().rows()
            events.load(tmp_path / "events.jsonl", progress=lambda *_: None)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert events.plan().snapshot == 1


def test_adding_and_indexing_files(catalog, tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"id": [1, 2]}), tmp_path / "a.parquet")
    table = catalog.create_table("shop.t", "id BIGINT, payload VARIANT")
    assert table.add_files(tmp_path / "a.parquet").rows == 2
    assert table.index_status().files_footer_only == 1
    assert table.index(deep=True, rebuild=True).files_indexed == 1
    status = table.index_status()
    assert (status.indexed_snapshot, status.snapshots_behind, status.files_deep) == (1, 0, 1)
    assert status.data_bytes > 0 and status.index_bytes > 0
    assert table.scan("id").rows() == [{"id": 1}, {"id": 2}]


@pytest.mark.parametrize("name", ["profiles", "profiles_dv"])
def test_a_keyed_table_gives_its_rows_whole_by_task_and_as_arrow(java_lake, name):
    lines = (SOURCE / f"tests/data/paimon-java/expected/shop.{name}.jsonl").read_text().splitlines()
    paid = [row["id"] for row in map(json.loads, lines) if row["doc"]["plan"] == "paid"]
    table = tarn.Catalog(java_lake.uri, java_lake.warehouse).table(f"shop.{name}")
    where = "doc.plan = 'paid'"
    tasks = [tarn.scan_task(task, "id", where) for task in table.plan(where).tasks()]
    assert paid
    assert sorted(row["id"] for task in tasks for row in task.rows()) == sorted(paid)
    assert sorted(pyarrow.table(table.scan("id", where))["id"].to_pylist()) == sorted(paid)
    assert len(table.scan().rows()) == len(lines)


def test_what_an_engine_needs_of_a_java_table(java_lake):
    catalog = tarn.Catalog(java_lake.uri, java_lake.warehouse)
    assert not all(split.raw_readable for split in catalog.table("shop.profiles").plan().splits)
    assert any(file.deletion_vector for file in catalog.table("shop.profiles_dv").plan().files)
    assert any(None in file.partition for file in catalog.table("shop.sales").plan().files)
    events = catalog.table("shop.events")
    events.index()
    shredding = [file.shredding["payload"] for file in events.plan(tag="first-four").files]
    assert len(shredding) == 4 and shredding[0]["type"] == "ROW"


def test_s3_credentials_from_a_callback(tmp_path, s3_options, s3_directory):
    def fetch():
        return tarn.Credentials(os.environ["TARN_TEST_S3_ACCESS_KEY"], s3_options["s3.secret-key"])

    def sealed():
        raise OSError("the vault is sealed")

    where = tmp_path / "catalog.db", s3_directory
    options = {"s3.endpoint": s3_options["s3.endpoint"]}
    catalog = tarn.Catalog(*where, options=options, credentials=fetch)
    catalog.create_database("a")
    catalog.create_table("a.t", "n INT").append(pyarrow.table({"n": [7]}))
    assert catalog.table("a.t").scan().rows() == [{"n": 7}]
    with pytest.raises(tarn.AccessError, match="sealed"):
        tarn.Catalog(*where, options=options, credentials=sealed).table("a.t")


def test_a_consumer_that_holds_the_gil_does_not_block_the_callback(
    tmp_path, s3_options, s3_directory
):
    def fetch():
        return tarn.Credentials(s3_options["s3.access-key"], s3_options["s3.secret-key"], expires=1)

    catalog = tarn.Catalog(tmp_path / "c.db", s3_directory, options=s3_options, credentials=fetch)
    catalog.create_database("a")
    table = catalog.create_table("a.t", "n INT")
    table.append(pyarrow.table({"n": [1, 2]}), rows_per_file=1)
    scan = table.scan(threads=2)
    capsule = scan.__arrow_c_stream__()
    stream = _libtarn.address(capsule, "arrow_array_stream")
    holding_the_gil = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
    get_next = holding_the_gil((ctypes.c_void_p * 2).from_address(stream)[1])
    array = (ctypes.c_int64 * 10)()
    faulthandler.dump_traceback_later(120, exit=True, file=2)
    assert get_next(stream, array) == 0
    faulthandler.cancel_dump_traceback_later()
    batch = pyarrow.RecordBatch._import_from_c(ctypes.addressof(array), pyarrow.schema(scan))
    assert batch.to_pylist() == [{"n": 1}]


def test_the_example_in_the_docs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec((SOURCE / "docs/python.md").read_text().split("```python\n")[1].split("```")[0], {})
    assert len(tarn.Catalog("catalog.db", "warehouse").table("shop.events").scan().rows()) == 1001


def test_quoted_text_stands_for_itself(catalog, tmp_path):
    odd = "a`b'c\" ] OR TRUE \\"
    name = tarn.quote_name(odd)
    table = catalog.create_table("shop.odd", f"{name} VARIANT")
    (tmp_path / "odd.jsonl").write_text(
        "\n".join(json.dumps({odd: {odd: value}}) for value in (odd, "other"))
    )
    table.load(tmp_path / "odd.jsonl")
    path = name + tarn.quote_key(odd)
    assert table.scan(f"{path} AS {name}", f"{path} = {tarn.quote_string(odd)}").rows() == [
        {odd: odd}
    ]


def test_another_thread_cancels_rows(events, monkeypatch):
    scan = events.scan(threads=1)
    string_at = ctypes.string_at

    def cancel_at_the_first_rows(text, size):
        other = threading.Thread(target=scan.cancel)
        other.start()
        other.join()
        return string_at(text, size)

    with monkeypatch.context() as patch:
        patch.setattr(ctypes, "string_at", cancel_at_the_first_rows)
        with pytest.raises(tarn.CancelledError):
            scan.rows()
    assert len(scan.rows()) == 40
