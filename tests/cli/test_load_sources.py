"""Loading what people have: raw events, folders and globs, zstd, Parquet; and CSV, which is not."""

import json
import os
from datetime import UTC, date, datetime, time
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from devkit.paths import DATA
from devkit.slow_store import SlowStore

EVENTS = [{"at": "2025-01-31T23:59:00Z", "id": 1}, {"at": "2025-02-01T00:00:00Z", "id": "2"}]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def put(tarn, name, content):
    """Text, bytes, or the columns of a Parquet file."""
    path = tarn.cwd / name
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        pq.write_table(pa.table(content), path, row_group_size=3000)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def create(tarn, columns, *flags):
    tarn("db", "create", "db")
    tarn("table", "create", "db.t", "--columns", columns, *flags)


def rows_by_id(tarn):
    return sorted(tarn.rows("db.t"), key=lambda row: row["id"])


def refusal(tarn, *arguments, code=2, stdin=""):
    before = sorted(path for path in tarn.warehouse.rglob("*") if path.is_file())
    message = tarn("load", "db.t", *arguments, code=code, stdin=stdin).err
    assert sorted(path for path in tarn.warehouse.rglob("*") if path.is_file()) == before
    return message


# ---- Raw events ----

DAILY = ["--into", "e", "--column", "day=e.at::date", "--column", "id=e.id"]


def test_expressions_and_constants_fill_the_other_columns(tarn):
    columns = "id BIGINT NOT NULL, day DATE NOT NULL, site STRING NOT NULL, e VARIANT"
    create(tarn, columns, "--partition-by", "day,site")
    result = tarn("load", "db.t", "-", *DAILY, "--partition", "site=a/b", stdin=lines(EVENTS))
    assert result.err == ""
    assert rows_by_id(tarn) == [
        {"id": 1, "day": "2025-01-31", "site": "a/b", "e": EVENTS[0]},
        {"id": 2, "day": "2025-02-01", "site": "a/b", "e": EVENTS[1]},
    ]
    assert len(tarn.json("plan", "db.t", "--where", "day = DATE '2025-02-01'")["files"]) == 1


def test_an_expression_reads_nested_columns_and_replaces_the_inputs_value(tarn):
    create(tarn, "id INT, r ROW<xs ARRAY<INT>>, v VARIANT, missing BOOLEAN")
    flags = ["--column", "id=r.xs[1]", "--column", "v=v.data", "--column", "missing=v IS NULL"]
    given = [{"id": 9, "r": {"xs": [1, 2]}, "v": {"data": {"a": 1}}}, {"r": {"xs": [3, 4]}}]
    tarn("load", "db.t", "-", *flags, stdin=lines(given))
    assert tarn.rows("db.t") == [
        {"id": 2, "r": {"xs": [1, 2]}, "v": {"a": 1}, "missing": False},
        {"id": 4, "r": {"xs": [3, 4]}, "missing": True},
    ]


def test_a_decimal_fraction_rounds_in_a_float(tarn):
    create(tarn, "f FLOAT, e VARIANT")
    put(tarn, "a.parquet", {"f": [Decimal("0.1")]})
    tarn("load", "db.t", "a.parquet")
    tarn("load", "db.t", "-", "--into", "e", "--column", "f=e.f", stdin='{"f": 0.1}')
    assert [row["f"] for row in tarn.rows("db.t")] == [0.1, 0.1]
    put(tarn, "whole.parquet", {"f": [Decimal(2**24 + 1)]})
    assert "does not fit FLOAT" in refusal(tarn, "whole.parquet")


def test_a_record_whose_expression_fails_is_named_or_set_aside(tarn):
    create(tarn, "id INT NOT NULL, day DATE, e VARIANT", "--partition-by", "day")
    good = [{"at": "2025-01-31", "id": n, "pad": "x" * 100} for n in range(6000)]
    bad = [{"at": "soon", "id": 1}, {"at": "2025-01-31"}, {"id": 1.5}, {"id": {}}]
    put(tarn, "e.jsonl", lines(good + bad + good[:1]))
    message = refusal(tarn, "e.jsonl", *DAILY)
    assert "e.jsonl:6001:1: column 'day'" in message
    assert "soon" in message

    result = tarn("load", "db.t", "e.jsonl", *DAILY, "--skip-bad", "bad.jsonl", "--json")
    assert json.loads(result.out)["rows"] == 6001
    assert (tarn.cwd / "bad.jsonl").read_text() == lines(bad)
    assert "e.jsonl:6002:1: column 'id': it is NOT NULL" in result.err
    assert "1.5 does not fit INT" in result.err


def test_rules_that_cannot_work_are_refused_even_with_no_rows(tarn):
    create(tarn, "id INT, day DATE, e VARIANT", "--partition-by", "day")
    for flags, message in [
        (["--column", "dya=e.at::date"], "no column 'dya' to fill; did you mean 'day'?"),
        (["--column", "day=x.at::date"], "the expression for column 'day': there is no column 'x'"),
        (["--column", "day=e.at::"], "the expression for column 'day'"),
        (["--column", "day=id, id AS b"], "one expression"),
        (["--column", "day=id"], "column 'day': INT does not fit DATE"),
        (["--partition", "id=1"], "not partitioned by 'id'"),
        (["--partition", "day=soon"], "does not fit DATE"),
        (["--partition", "day=2025-01-31", "--column", "day=e.at"], "both"),
    ]:
        assert message in refusal(tarn, "-", *flags)
    records = lines([{"day": "2025-01-31"}, {}, {"day": "2025-02-01"}])
    message = refusal(tarn, "-", "--partition", "day=2025-01-31", stdin=records)
    assert "<stdin>:3:1: column 'day': its value is not '2025-01-31'" in message


def test_a_partition_column_that_is_null_in_every_row_gets_a_warning(tarn):
    create(tarn, "day DATE, e VARIANT", "--partition-by", "day")
    put(tarn, "null.jsonl", "{}")
    put(tarn, "dated.jsonl", '{"day": "2025-01-31"}')
    warning = tarn("load", "db.t", "dated.jsonl", "--into", "e").err
    assert "'day' is NULL in every row" in warning
    assert "--column" in warning
    assert tarn("load", "db.t", "null.jsonl", "dated.jsonl").err == ""
    assert tarn("load", "db.t", "null.jsonl", "--partition", "day=__DEFAULT_PARTITION__").err == ""
    assert tarn("load", "db.t", "-").err == ""
    assert tarn("compact", "db.t").err == ""


# ---- Folders and globs ----


def test_a_folder_gives_its_data_files_once_each(tarn):
    create(tarn, "id INT, day DATE", "--partition-by", "day")
    put(tarn, "in/day=2025-01-31/a.json", '{"id": 1}')
    put(tarn, "in/day=2025-01-31/deep/b.parquet", {"id": [2]})
    put(tarn, "in/day=2025-02-01/c.zst", pa.compress(b'{"id": 3}', "zstd", asbytes=True))
    for name in ["_SUCCESS", ".a.json.crc", "_temporary/0/x", "a.json~", "x._COPYING_", ".git/x"]:
        put(tarn, f"in/day=2025-01-31/{name}", "not data")
    (tarn.cwd / "in/current").symlink_to("day=2025-02-01")
    (tarn.cwd / "in/day=2025-01-31/up").symlink_to("..")
    os.mkfifo(tarn.cwd / "in/pipe")

    again = ["./in/day=2025-01-31/a.json", "in/*/*.zst", "in/day=2025-01-31/_SUCCESS"]
    result = tarn("load", "db.t", "in/", *again, "--json")
    assert json.loads(result.out)["snapshot"] == 1
    assert result.err.count("taken once") == 1
    assert [(row["id"], row["day"]) for row in rows_by_id(tarn)] == [
        (1, "2025-01-31"),
        (2, "2025-01-31"),
        (3, "2025-02-01"),
    ]


def test_globs(tarn):
    create(tarn, "id INT")
    names = ["a1.json", "a2.json", "b[1].json", "x/a3.json", "x/y/a4.json", "x/_a5.json"]
    for number, name in enumerate([*names, "x/.h/a6.json"]):
        put(tarn, f"in/{name}", lines([{"id": number}]))
    for glob, expected in [
        ("in/a?.json", [0, 1]),
        ("i[m-o]/*/a*", [3]),
        ("in/**/a*.json", [0, 1, 3, 4]),
        ("in/x/**", [3, 4]),
        ("in/*/", [3, 4]),
        ("*/x/y/a4.json", [4]),
        ("in/x/_a*", [5]),
        ("in/b[1].json", [2]),
        (f"{tarn.cwd}/in/*2*", [1]),
    ]:
        tarn("load", "db.t", glob, "--overwrite")
        assert [row["id"] for row in tarn.rows("db.t")] == expected, glob
    assert "no file matches in/*/none" in refusal(tarn, "in/a1.json", "in/*/none", code=3)


def test_folders_that_would_mislead(tarn):
    create(tarn, "id INT")
    put(tarn, "empty/_SUCCESS", "")
    assert "empty has no data files" in tarn("load", "db.t", "empty").err
    put(tarn, "delta/_delta_log/0.json", "{}")
    put(tarn, "delta/part.parquet", {"id": [1]})
    assert "Delta Lake" in refusal(tarn, "delta", code=1)
    put(tarn, "in/a.json", '{"id": 1}\nbad\n')
    assert "would overwrite the input" in refusal(tarn, "in", "--skip-bad", "in/a.json")
    assert tarn.json("load", "db.t", "in", "--skip-bad", "in/z.json")["bad_records"] == 1
    (tarn.cwd / "in/gone").symlink_to("nowhere")
    assert "in/gone" in refusal(tarn, "in", code=3)


def test_a_tables_folder_is_refused_also_through_a_glob(tarn):
    create(tarn, "id BIGINT")
    tarn("load", "db.t", "-", stdin='{"id": 1}')
    put(tarn, "delta/_delta_log/0.json", "{}")
    put(tarn, "delta/part.parquet", {"id": [1]})
    for glob in ["delta/*.parquet", "delta/**/*.parquet"]:
        assert "a Delta Lake table" in refusal(tarn, glob, code=1)
    for path in ["db.db/t", "db.db/t/bucket-*", "**/*.parquet"]:
        assert "a Paimon table" in refusal(tarn, f"{tarn.warehouse}/{path}", code=1)


def test_a_tables_subfolders_are_refused_and_its_files_get_a_warning(tarn):
    create(tarn, "id BIGINT, site STRING", "--partition-by", "site")
    for _ in range(2):
        tarn("load", "db.t", "-", "--overwrite", stdin='{"id": 1, "site": "a"}')
    partition = tarn.warehouse / "db.db/t/site=a"
    files = list(partition.glob("bucket-0/*"))
    (tarn.cwd / "linked").symlink_to(partition / "bucket-0")
    put(tarn, "in/a.parquet", {"id": [2]})
    (tarn.cwd / "in/b.parquet").symlink_to(files[0])
    for path in [partition, partition / "bucket-0", partition / "*/*.parquet", "linked", "in"]:
        assert "db.db/t is a Paimon table" in refusal(tarn, path, code=1)
    assert "a Paimon table" in tarn("files", "add", "db.t", partition, code=1).err
    assert tarn("load", "db.t", *files).err.count("is a file of the Paimon table") == 1
    put(tarn, "other/bucket-0/a.parquet", {"id": [3], "site": ["b"]})
    assert tarn("load", "db.t", "other").err == ""
    assert [row["id"] for row in rows_by_id(tarn)] == [1, 1, 1, 3]


def test_a_column_is_filled_in_only_one_way(tarn):
    create(tarn, "id BIGINT, site STRING", "--partition-by", "site")
    for flag, first, second in [
        ("--column", "site=id::string", "site=site"),
        ("--partition", "site=a", "site=b"),
    ]:
        message = refusal(tarn, "-", flag, first, flag, second, stdin='{"id": 1}')
        assert f"{flag} names the column 'site' twice" in message


def test_a_named_file_is_not_taken_for_a_marker_in_silence(tarn):
    create(tarn, "id INT")
    put(tarn, "_started_jobs.json", '{"id": 1}')
    put(tarn, "_metadata", '{"id": 2}')
    put(tarn, "_SUCCESS", "")
    warnings = tarn("load", "db.t", "_started_jobs.json", "_metadata", "_SUCCESS").err
    assert "_metadata is left out" in warnings
    assert "_SUCCESS" not in warnings
    assert tarn.rows("db.t") == [{"id": 1}]


def test_a_folder_above_the_input_gives_no_value(tarn):
    create(tarn, "id INT, owner STRING, y INT, m INT")
    put(tarn, "owner=ann/logs/y=1/m=2/a.json", '{"id": 1}')
    put(tarn, "owner=ann/p/y=1/m=2/a.parquet", {"id": [1]})
    dated = {"y": 1, "m": 2}
    for path, expected in [
        ("owner=ann/logs/y=1/m=2/a.json", {}),
        ("owner=ann/p/y=1/m=2/a.parquet", dated),
        ("owner=ann/logs", dated),
        ("owner=ann/logs/y=1/m=2/", dated),
        ("owner=ann/logs/y=1/m=2/*.json", dated),
        ("owner=ann/logs/y=1/../y=1", dated),
        ("owner=*/logs", dated | {"owner": "ann"}),
    ]:
        warnings = tarn("load", "db.t", f"{tarn.cwd}/{path}", "--overwrite").err
        assert tarn.rows("db.t") == [{"id": 1} | expected], path
        assert ("'owner=' lies above" in warnings) == ("owner" not in expected), path
    assert tarn("load", "db.t", "owner=ann/logs", "--column", "owner='bo'").err == ""


@pytest.mark.parametrize("command", [["load"], ["files", "add"]])
@pytest.mark.parametrize("writer", ["pyarrow", "duckdb"])
def test_hive_folders_give_their_values(tarn, command, writer):
    sites = ["a/b=c", "100% ø", "x y:z", "a+b", None]
    days = [date(2025, 1, 31), None, date(1999, 12, 31), date(2025, 1, 31), date(2025, 1, 1)]
    source = pa.table({"id": range(5), "site": sites, "day": days})
    if writer == "pyarrow":
        pq.write_to_dataset(source, tarn.cwd / "in", partition_cols=["site", "day"])
    else:
        duckdb.connect().sql(
            f"COPY source TO '{tarn.cwd}/in' (FORMAT parquet, PARTITION_BY (site, day))"
        )
    create(tarn, "id BIGINT, Site STRING, day DATE", "--partition-by", "Site,day")
    assert tarn.json(*command, "db.t", "in")["files"] == 5
    assert [(row.get("Site"), row.get("day")) for row in rows_by_id(tarn)] == [
        (site, day and day.isoformat()) for site, day in zip(sites, days, strict=True)
    ]


def test_a_loaded_rows_own_value_comes_before_its_folders(tarn):
    create(tarn, "id INT, day DATE, site STRING", "--partition-by", "day")
    for name in "ab":
        rows = [{"id": 1, "day": "2025-02-02"}, {"id": 2}]
        put(tarn, f"in/run=7/site=50%/day=2025-01-31/{name}.json", lines(rows))
    warnings = tarn("load", "db.t", "in").err
    assert warnings.count("folder 'run=' is left out") == warnings.count("own are kept") == 1
    assert rows_by_id(tarn)[1:3] == [
        {"id": 1, "day": "2025-02-02", "site": "50%"},
        {"id": 2, "day": "2025-01-31", "site": "50%"},
    ]
    put(tarn, "day=20119/a.json", '{"day": "2025-01-31"}\n{}\n')
    assert "a.json:2:1: column 'day': the value of its folder" in refusal(tarn, "day=20119")
    tarn("load", "db.t", "day=20119", "--partition", "day=2025-01-31")


def test_an_added_file_takes_only_its_partition_from_its_folders(tarn):
    create(tarn, "id BIGINT, day DATE, site STRING", "--partition-by", "day")
    put(tarn, "in/site=eu/day=2025-01-31/a.parquet", {"id": [1]})
    put(tarn, "in/day=20119/b.parquet", {"id": [2], "day": [date(2025, 1, 31)]})
    put(tarn, "in/day=2025-03-03/c.parquet", {"id": [3], "day": [date(2025, 1, 31)]})
    warnings = tarn("files", "add", "db.t", "in", "in/*/*.parquet", "--in-place").err
    assert "column 'site' is NULL" in warnings
    assert "c.parquet: column 'day' has other values" in warnings
    assert rows_by_id(tarn) == [{"id": n, "day": "2025-01-31"} for n in (1, 2, 3)]


def test_folders_and_globs_on_s3(tarn, s3_options, s3_directory):
    tarn.options = s3_options
    create(tarn, "id BIGINT, site STRING", "--partition-by", "site")
    source = put(tarn, "a.parquet", {"id": [1]})
    for name in ["site=a%2Fb/1.parquet", "site=c/x/2.parquet", "site=c/3.jsonl", "_SUCCESS"]:
        tarn("scan", source, "--output", f"{s3_directory}/{name}")
    again = s3_directory.replace("s3:", "s3a:") + "/*/*.jsonl"
    assert tarn.json("load", "db.t", s3_directory, again)["rows"] == 3
    assert tarn.json("files", "add", "db.t", f"{s3_directory}/**/*.parquet")["files"] == 2
    assert sorted(row["site"] for row in tarn.rows("db.t")) == ["a/b", "a/b", "c", "c", "c"]
    assert "no file matches" in refusal(tarn, f"{s3_directory}/*.json", code=3)


def test_the_files_of_an_s3_folder_are_fetched_together(tarn, s3_options, s3_directory):
    tarn.options = s3_options
    create(tarn, "id BIGINT, noise STRING")
    large = {"id": range(30_000), "noise": [os.urandom(100).hex() for _ in range(30_000)]}
    put(tarn, "large.parquet", large)
    for name in ["a/large.parquet", "a/large.jsonl"]:
        tarn("scan", "large.parquet", "--output", f"{s3_directory}/{name}")
    for number in range(16):
        tarn("scan", "large.parquet", "--limit", 2, "--output", f"{s3_directory}/a/{number}.jsonl")

    with SlowStore(s3_options["s3.endpoint"], delay=0.1) as store, store.recording() as traffic:
        tarn.options = s3_options | {"s3.endpoint": store.endpoint}
        tarn("load", "db.t", f"{s3_directory}/a")
    assert traffic.most_at_once >= 8, traffic
    assert len(traffic.requests) <= 36, traffic
    noise = [row["noise"] for row in tarn.rows("db.t")]
    assert noise == large["noise"][:2] * 16 + large["noise"] * 2


# ---- Formats ----


def test_zstd_of_several_frames(tarn):
    create(tarn, "id INT, noise STRING")
    text = lines({"id": n, "noise": os.urandom(40).hex()} for n in range(8000)).encode()
    frames = [pa.compress(part, "zstd", asbytes=True) for part in (text[:500_001], text[500_001:])]
    skipped = b"\x50\x2a\x4d\x18\x04\0\0\0abcd"
    whole = skipped + b"".join(frames)
    tarn("load", "db.t", "-", stdin=whole)
    assert lines(tarn.rows("db.t")).encode() == text
    assert "<stdin>: the zstd data is cut short" in refusal(tarn, "-", stdin=whole[:-1])
    assert "zstd data cannot be read" in refusal(tarn, "-", stdin=whole + b"more than that")


def test_csv_is_refused_with_a_way_through_that_works(tarn, monkeypatch):
    create(tarn, "id BIGINT, name STRING")
    put(tarn, "in.csv", 'id,name\n1,"a, b"\n')
    put(tarn, "one.CSV", "id\nx\n")
    assert "looks like CSV" in refusal(tarn, "one.CSV")
    assert "looks like CSV" in refusal(tarn, "-", "--skip-bad", "bad", stdin='"id";"name"\r\n1;a')
    assert "CSV" not in refusal(tarn, "-", stdin='Export, January\n{"id": 1}\n')

    advice = refusal(tarn, "in.csv").split("In DuckDB: ")[1]
    statement, call = advice.split(". With pyarrow: ")
    monkeypatch.chdir(tarn.cwd)
    duckdb.connect().sql(statement)
    tarn("load", "db.t", "out.parquet")
    os.remove("out.parquet")
    eval(call, {"pyarrow": pyarrow})
    tarn("load", "db.t", "out.parquet")
    assert tarn.rows("db.t") == [{"id": 1, "name": "a, b"}] * 2


def test_parquet_is_converted_exactly_and_may_span_partitions(tarn):
    create(
        tarn,
        "id INT NOT NULL, day DATE, at TIMESTAMP(3), seen TIMESTAMP_LTZ(9), t TIME(3), "
        "price DECIMAL(9, 2), v VARIANT, nothing ARRAY<VARIANT>, absent INT, "
        "r ROW<a BIGINT, docs ARRAY<VARIANT>, z INT>, m MAP<STRING, DOUBLE>",
        "--partition-by",
        "day",
    )
    moment = datetime(2025, 1, 31, 12, 0, 0, 250000)
    columns = {
        "ID": [1.0, 2.0],
        "day": ["2025-01-31", "2025-02-01"],
        "at": pa.array([moment, None], pa.timestamp("ns")),
        "seen": pa.array([moment.replace(tzinfo=UTC), None], pa.timestamp("ms", "UTC")),
        "t": [time(1, 2, 3), None],
        "price": [Decimal("1.500"), None],
        "v": ['{"a": [1, 2.50]}', "null"],
        "nothing": [None, None],
        "r": [{"docs": ["[1]", None], "a": 7}, None],
        "m": pa.array([[("k", 3)], []], pa.map_(pa.string(), pa.int8())),
    }
    assert tarn.json("load", "db.t", put(tarn, "in.parquet", columns))["files"] == 2
    assert rows_by_id(tarn) == [
        {
            "id": 1,
            "day": "2025-01-31",
            "at": "2025-01-31T12:00:00.250",
            "seen": "2025-01-31T12:00:00.250Z",
            "t": "01:02:03",
            "price": 1.5,
            "v": {"a": [1, 2.5]},
            "r": {"a": 7, "docs": [[1], None]},
            "m": {"k": 3},
        },
        {"id": 2, "day": "2025-02-01", "v": None, "m": {}},
    ]


def test_a_parquet_value_that_does_not_fit_is_named_by_file_row_and_column(tarn):
    create(
        tarn,
        "n INT, at TIMESTAMP(3), v VARIANT, s VARCHAR(2), t TIME(6), r ROW<a INT NOT NULL>, "
        "xs ARRAY<INT NOT NULL>, d DECIMAL(3, 1)",
    )
    moment = datetime(2025, 1, 31)
    for name, good, bad, cause in [
        ("n", 1, 2**31, "2147483648 does not fit INT"),
        ("at", moment, moment.replace(microsecond=1), "does not fit TIMESTAMP(3)"),
        ("v", "{}", '{"a":', "must be JSON"),
        ("s", "øø", "abc", "too long"),
        ("t", time(1), time(1, 0, 0, 1), "past the milliseconds"),
        ("r", None, {"a": None}, "field 'a': it is NOT NULL"),
        ("xs", [1], [None], "NOT NULL"),
        ("d", Decimal("1.50"), Decimal("1.25"), "1.25 does not fit"),
    ]:
        put(tarn, "in.parquet", {name: [good] * 7000 + [bad, bad]})
        message = refusal(tarn, "in.parquet", "--rows-per-file", 1000)
        assert f"in.parquet: row 7001: column '{name}': " in message
        assert cause in message


def test_parquet_columns_are_cast_or_renamed_by_expressions(tarn):
    create(tarn, "day DATE, at TIMESTAMP, v VARIANT", "--partition-by", "day")
    put(tarn, "in.parquet", {"at": [datetime(2025, 1, 31, 12, tzinfo=UTC)], "body": ["[1]"]})
    assert "in.parquet: there is no column 'body' in the table" in refusal(tarn, "in.parquet")
    flags = ["--column", "v=body", "--column", "day=at::date"]
    assert "cast it with --column" in refusal(tarn, "in.parquet", *flags)
    assert "only JSON" in refusal(tarn, "in.parquet", "--into", "v")
    tarn("load", "db.t", "in.parquet", *flags, "--column", "at=at::timestamp_ntz")
    assert tarn.rows("db.t") == [{"day": "2025-01-31", "at": "2025-01-31T12:00:00", "v": [1]}]

    whole = (tarn.cwd / "in.parquet").read_bytes()
    assert "from a pipe" in refusal(tarn, "-", stdin=whole)
    assert "cut.parquet" in refusal(tarn, put(tarn, "cut.parquet", whole[:-9]), code=1)


def test_the_variants_of_other_engines_keep_their_values(tarn):
    create(tarn, "id BIGINT, payload VARIANT", "--option", "variant.inferShreddingSchema=true")
    paths = [*sorted(DATA.glob("spark/*.parquet")), DATA / "duckdb/shredded-auto.parquet"]
    tarn("load", "db.t", *paths)
    exact = ["--variant-bytes", "--canonical"]
    assert tarn.rows("db.t", *exact) == [row for path in paths for row in tarn.rows(path, *exact)]
