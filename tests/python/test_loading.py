"""Loading folders and Parquet, the forms of Variant that an append takes, and saving a scan."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tarn
from bench.load_memory import LIMIT, NOISE_BYTES, peak_of_load, write_source
from devkit.paths import DATA


def test_folders_expressions_and_partitions(catalog, tmp_path):
    columns = "day DATE, site STRING, e VARIANT"
    table = catalog.create_table("shop.t", columns, partition_by=["day", "site"])
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.jsonl").write_text('{"at": "2025-01-31T10:00:00Z"}')
    rules = {"columns": {"day": "e.at::date"}, "partition": {"site": "eu"}}
    assert table.load(tmp_path / "in", into="e", **rules).rows == 1
    expected = {"day": "2025-01-31", "site": "eu", "e": {"at": "2025-01-31T10:00:00Z"}}

    (tmp_path / "site=us").mkdir()
    table.scan("e").write_parquet(tmp_path / "site=us/a.parquet")
    assert table.add_files(tmp_path / "site=*", partition={"day": "2025-01-31"}).files == 1
    assert table.scan().rows() == [expected, expected | {"site": "us"}]
    with pytest.warns(tarn.TarnWarning, match=r"'day' is NULL in every row.*columns="):
        table.load(tmp_path / "site=us")


def test_an_append_takes_json_text_at_any_depth(catalog):
    columns = "v VARIANT, d VARIANT, r ROW<xs ARRAY<VARIANT>>, m MAP<STRING, VARIANT>"
    table = catalog.create_table("shop.t", columns)
    data = {
        "v": pa.array(['{"b": 1, "a": [true]}', None], pa.large_string()),
        "d": pa.array(["null", '"x"']).dictionary_encode(),
        "r": [{"xs": ["1", None]}, None],
        "m": pa.array([[("k", "{}")], None], pa.map_(pa.string(), pa.string())),
    }
    table.append(pa.table(data))
    assert table.scan().rows() == [
        {"v": {"a": [True], "b": 1}, "d": None, "r": {"xs": [1, None]}, "m": {"k": {}}},
        {"d": "x"},
    ]


def test_an_append_names_the_row_that_does_not_fit(catalog):
    table = catalog.create_table("shop.t", "n INT, v VARIANT")
    for name, good, bad, cause in [("v", "1", "1 2", "must be JSON"), ("n", 1, 2**40, "not fit")]:
        data = pa.table({name: pa.chunked_array([[good] * 10, [good] * 5000 + [bad]])})
        with pytest.raises(tarn.Error, match=f"^row 5011: field '{name}': .*{cause}"):
            table.append(data)
    with pytest.raises(tarn.Error, match=r"^the Arrow field 'x' matches no column"):
        table.append(pa.table({"x": [1]}))
    assert table.plan().snapshot == 0


def test_an_append_takes_shredded_variants(catalog):
    table = catalog.create_table("shop.t", "id BIGINT, payload VARIANT")
    paths = DATA.glob("paimon-java/warehouse/*/*/**/*.parquet")
    shredded = [path for path in paths if _has_shredded_payload(path)]
    assert shredded
    expected = []
    for path in shredded:
        table.append(pq.ParquetFile(path).read(["id", "payload"]))
        expected += tarn.scan_file(path, "id, payload").rows()
    assert table.scan().rows() == expected

    no_keys = b"\x01\0\0"
    marked = {"ARROW:extension:name": "arrow.parquet.variant"}
    values = pa.array([{"metadata": no_keys, "typed_value": 7}, None])
    table.append(pa.table([values], pa.schema([pa.field("payload", values.type, True, marked)])))
    assert table.scan().rows()[len(expected) :] == [{"payload": 7}, {}]
    both = {"metadata": no_keys, "value": b"\x00", "typed_value": 7}
    with pytest.raises(tarn.Error, match="row 1: field 'payload' holds bytes that are no Variant"):
        table.append(pa.table({"payload": [both]}))


def _has_shredded_payload(path):
    schema = pq.read_schema(path)
    return {"id", "payload"} <= set(schema.names) and "typed_value" in str(schema.field("payload"))


@pytest.mark.parametrize("is_partitioned", [False, True])
def test_a_load_of_more_parquet_than_the_limit_stays_under_it(tmp_path, is_partitioned):
    """The rows compress well, which spares the disk but not the memory that they would take."""
    groups, group_rows = 14, 100_000
    assert groups * group_rows * NOISE_BYTES > LIMIT
    write_source(tmp_path / "large.parquet", groups, group_rows, is_random=False)
    assert peak_of_load(tmp_path / "lake", tmp_path / "large.parquet", is_partitioned) < LIMIT
