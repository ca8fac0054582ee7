"""`tarn scan --output`."""

import json
import resource
import stat
from datetime import time

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from devkit.paths import DATA

EXACT = ["--variant-bytes"]


@pytest.fixture
def table(tarn):
    tarn("db", "create", "db")
    tarn("table", "create", "db.t", "--columns", "id INT, v VARIANT")
    values = [n**3 % 2**31 for n in range(20000)] + [["no number"]]
    rows = "".join(json.dumps({"id": n, "v": value}) + "\n" for n, value in enumerate(values))
    tarn("load", "db.t", "-", stdin=rows)
    (tarn.cwd / "out").mkdir()
    return tarn


def test_every_type_of_java_paimon_goes_out_and_back_in(java_lake):
    tarn, name = java_lake, "shop.all_types"
    rows = tarn.rows(name, *EXACT)
    tarn("scan", name, "--format", "parquet", "--output", "all")
    assert tarn.rows("./all", *EXACT) == rows
    tarn("load", name, "all")
    assert sorted(map(str, tarn.rows(name, *EXACT))) == sorted(map(str, rows * 2))


def test_types_that_parquet_cannot_name_load_back_unchanged(tarn):
    tarn("db", "create", "db")
    columns = "c CHAR(3), v VARCHAR(4), b BINARY(2), x VECTOR<FLOAT, 2>, m MULTISET<STRING>"
    tarn("table", "create", "db.t", "--columns", columns)
    row = {"c": "a", "v": "abcd", "b": "AQ==", "x": [1.5, 2.0], "m": {"a": 2}}
    tarn("load", "db.t", "-", stdin=json.dumps(row))
    tarn("scan", "db.t", "--output", "o.parquet")
    tarn("load", "db.t", "o.parquet")
    assert tarn.rows("db.t") == [row, row]


def test_parquet_keeps_the_types_that_a_tables_files_cannot(tarn):
    source = pa.table(
        {
            "millis": pa.array([time(1, 2, 3, 4000), None], pa.time32("ms")),
            "micros": pa.array([1, None], pa.time64("us")),
            "nanos": pa.array([1, None], pa.time64("ns")),
            "instant": pa.array([-1, None], pa.timestamp("ns", "UTC")),
            "local": pa.array([1, None], pa.timestamp("ns")),
            "small": pa.array([1, None], pa.int8()),
        }
    )
    pq.write_table(source, tarn.cwd / "in.parquet")
    tarn("scan", "in.parquet", "--output", "out.parquet")
    assert pq.read_table(tarn.cwd / "out.parquet") == source
    tarn("scan", "in.parquet", "--output", "out.parquet", "--limit", 0)
    assert pq.read_table(tarn.cwd / "out.parquet") == source.slice(0, 0)


def test_an_instant_past_parquets_nanoseconds_is_refused(tarn):
    tarn("db", "create", "db")
    tarn("table", "create", "db.t", "--columns", "a TIMESTAMP(9), b TIMESTAMP_LTZ(9)")
    far = "9999-01-01T00:00:00.000000001"
    tarn("load", "db.t", "-", stdin=f'{{"a": "{far}", "b": "{far}"}}')
    assert "cast it to microseconds" in tarn("scan", "db.t", "--output", "o.parquet", code=2).err
    tarn("scan", "db.t", "--output", "o.parquet", "--select", "a")
    assert tarn.rows("o.parquet") == [{"a": far}]


def test_variants_keep_their_types_for_tarn_and_duckdb(tarn):
    source = DATA / "duckdb/shredded-auto.parquet"
    tarn("scan", source, "--output", "out.parquet")
    assert tarn.rows("out.parquet", *EXACT) == tarn.rows(source, *EXACT)
    query = "SELECT typeof(payload), payload FROM read_parquet(?)"
    ours, theirs = (
        duckdb.connect().execute(query, [str(path)]).fetchall()
        for path in (tarn.cwd / "out.parquet", source)
    )
    assert ours == theirs


def test_text_is_as_it_is_printed_and_follows_the_extension(table):
    for name, printed in [("a.CSV", "csv"), ("a.jsonl", "jsonl"), ("a", "jsonl")]:
        assert table("scan", "db.t", "--output", name).out == ""
        assert (table.cwd / name).read_bytes() == table("scan", "db.t", "--format", printed).raw
    assert table("scan", "db.t", "--output", "-", "--json", "--limit", 1).out == '{"id":0,"v":0}\n'


@pytest.mark.parametrize("name", ["a.parquet", "a.csv"])
def test_a_file_is_replaced_only_by_a_whole_one(table, name):
    folder = table.cwd / "out"
    fails_late = ["--select", "v::int", "--output", folder / name]
    table("scan", "db.t", *fails_late, code=2)
    assert list(folder.iterdir()) == []

    (folder / name).write_text("precious")
    (folder / name).chmod(0o600)
    table("scan", "db.t", *fails_late, code=2)
    with table.start(
        *["scan", "db.t", "--output", folder / name],
        restore_signals=False,  # so that a write past the limit fails, and does not kill
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
    ) as full:
        assert b"too large" in full.communicate()[1]
    assert [path.read_text() for path in folder.iterdir()] == ["precious"]

    (table.cwd / name).symlink_to(folder / name)
    table("scan", "db.t", "--output", name)
    assert (table.cwd / name).is_symlink()
    assert stat.S_IMODE((folder / name).stat().st_mode) == 0o600
    assert duckdb.connect().sql(f"SELECT count(id) FROM '{folder / name}'").fetchall() == [(20001,)]


def test_an_object_is_replaced_only_by_a_whole_one(table, s3_options, s3_directory):
    table.options = s3_options
    path = f"{s3_directory}/a.parquet"
    table("scan", "db.t", "--output", path, "--limit", 2)
    table("scan", "db.t", "--output", path, "--limit", 1)
    table("scan", "db.t", "--output", path, "--select", "v::int", code=2)
    assert table.rows(path) == [{"id": 0, "v": 0}]


def test_no_output_goes_into_a_tables_folder(table):
    root = table.warehouse / "db.db/t"
    before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    (data,) = root.glob("bucket-0/*")
    (table.cwd / "link.parquet").symlink_to(data)
    (table.cwd / "snapshots").symlink_to(root / "snapshot")
    table("table", "create", "db.other", "--columns", "id INT")
    for source, output in [
        ("db.t", data),
        ("db.t", f"file://{data}"),
        ("db.t", "link.parquet"),
        ("db.t", "snapshots/snapshot-2"),
        ("db.other", data),
        (data, data),
    ]:
        assert "in the folder of the table" in table("scan", source, "--output", output, code=2).err
    assert {path: path.read_bytes() for path in root.rglob("*") if path.is_file()} == before
    table("scan", "db.t", "--output", root / "../beside.parquet", "--limit", 1)
    assert table.rows(root.parent / "beside.parquet") == [{"id": 0, "v": 0}]


def test_a_file_that_was_added_in_place_is_not_replaced(table):
    table("table", "create", "db.ids", "--columns", "id INT")
    table("scan", "db.t", "--select", "id", "--limit", 3, "--output", "a.parquet")
    table("scan", "a.parquet", "--limit", 2, "--output", "a.parquet")
    table("files", "add", "db.ids", "a.parquet", "--in-place")
    refused = table("scan", "db.ids", "--limit", 1, "--output", "out/../a.parquet", code=2)
    assert "a data file of the table" in refused.err
    assert table.rows("db.ids") == [{"id": 0}, {"id": 1}]


def test_what_cannot_be_an_output(table):
    for flags, code, message in [
        (["--format", "parquet"], 2, "needs --output"),
        (["--format", "table", "--output", "a"], 2, "jsonl, csv or parquet"),
        (["--output", "a.parquet", "--variant-bytes"], 2, "--variant-bytes needs"),
        (["--output", "out"], 2, "it is a directory"),
        (["--output", ""], 2, "names no file"),
        (["--output", "missing/a.csv"], 3, "cannot write missing/a.csv"),
    ]:
        assert message in table("scan", "db.t", *flags, code=code).err
