"""`tarn load` and `tarn files add`."""

import gzip
import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pyarrow
import pyarrow.parquet
import pytest

from devkit.paths import DATA, SOURCE

ROWS = [
    {"id": 1, "payload": {"city": "Tromsø", "n": [1, 2]}},
    {"id": 2, "payload": None},
    {"id": 3},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.fixture
def events(tarn):
    tarn("db", "create", "shop")
    tarn("table", "create", "shop.events", "--columns", "id BIGINT, payload VARIANT")
    return tarn


def files_of(tarn):
    return sorted(path for path in tarn.warehouse.rglob("*") if path.is_file())


def test_files_pipes_and_standard_input_make_one_snapshot(events):
    (events.cwd / "a.gz").write_bytes(gzip.compress(LINES.encode()))
    (events.cwd / "b.json").write_text(json.dumps(ROWS, indent=2), "utf-16", newline="\r\n")
    out = events("load", "shop.events", "a.gz", "b.json", "-", "--json", stdin=LINES).out
    result = json.loads(out)
    assert result.pop("bytes") == events.json("files", "list", "shop.events")[0]["bytes"]
    assert result == {"snapshot": 1, "rows": 9, "files": 1, "bad_records": 0}

    flags = ["--into", "payload", "--rows-per-file", 1, "--option", "file.compression=snappy"]
    out = events("load", "shop.events", "/dev/stdin", *flags, stdin="1\n[2]\n").out
    assert out.startswith("Loaded 2 rows in 2 files")
    assert events.rows("shop.events") == [*ROWS * 3, {"payload": 1}, {"payload": [2]}]
    assert "no rows" in events("load", "shop.events", "-").out


def test_an_error_commits_nothing_and_leaves_no_files(events):
    (events.cwd / "good.jsonl").write_text(LINES)
    (events.cwd / "bad.jsonl").write_text(LINES + '{"id": "\\u001b[2J"}\n')
    before = files_of(events)
    for arguments, code, message in [
        (["good.jsonl", "bad.jsonl", "--rows-per-file", 1], 2, "bad.jsonl:4:8: column 'id'"),
        (["good.jsonl", "missing.jsonl"], 3, "missing.jsonl"),
        (["*.json"], 3, "no file matches *.json"),
        (["good.jsonl", "--into", "paylod"], 2, "did you mean 'payload'"),
        (["good.jsonl", "--date-order", "ymd"], 2, "dmy or mdy"),
        (["good.jsonl", "--skip-bad", "./good.jsonl"], 2, "would overwrite"),
        (["bad.jsonl", "--skip-bad", "/dev/full"], 1, "No space left"),
    ]:
        result = events("load", "shop.events", *arguments, code=code)
        assert message in result.err
        assert "\x1b" not in result.err
        assert files_of(events) == before
    assert (events.cwd / "good.jsonl").read_text() == LINES


def test_skip_bad_sets_lines_aside_byte_for_byte(events):
    bad = b'{"id": 4, "payload": \n{"id": "\xff"}\n{"other": 1}\n'
    result = events("load", "shop.events", "-", "--skip-bad", "bad", stdin=bad + LINES.encode())
    assert (events.cwd / "bad").read_bytes() == bad
    assert "<stdin>:3:2: " in result.err
    assert "set 3 bad records aside in bad" in result.err
    assert events.rows("shop.events") == ROWS


def test_skip_bad_keeps_what_its_file_held(events):
    """As in `--skip-bad *.jsonl`, where the first input is taken for the flag's value."""
    for name in ("a.jsonl", "b.jsonl"):
        (events.cwd / name).write_text(LINES)
    assert "a.jsonl~" in events("load", "shop.events", "--skip-bad", "a.jsonl", "b.jsonl").err
    assert (events.cwd / "a.jsonl").read_text() == ""
    assert (events.cwd / "a.jsonl~").read_text() == LINES
    result = events("load", "shop.events", "a.jsonl~", "--skip-bad", "a.jsonl")
    assert result.err == ""
    assert events.rows("shop.events") == ROWS * 2


def test_an_option_that_a_load_cannot_set_is_named(events):
    flags = ["--option", "file.compresion=gzip", "--option", "fields.id.stats-mode=none"]
    (warning,) = events("load", "shop.events", "-", *flags, stdin=LINES).err.splitlines()
    assert "'file.compresion' is ignored" in warning


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_load_leaves_nothing(events, number):
    before = files_of(events)
    flags = ["--rows-per-file", 100, "--threads", 1]
    with events.start("load", "shop.events", "-", *flags, stdin=subprocess.PIPE) as process:
        process.stdin.write((json.dumps({"payload": "x" * 2000}) + "\n").encode() * 400)
        process.stdin.flush()
        while files_of(events) == before and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(number)
        process.stdin.close()  # as when Ctrl-C also ends the program that feeds the pipe
        assert process.wait() in (-number, 128 + number)
    assert files_of(events) == before


def test_eight_processes_append_with_locking_off_and_lose_nothing(tarn_everywhere):
    tarn = tarn_everywhere
    tarn.options["lock.enabled"] = "false"
    tarn("db", "create", "shop")
    tarn("table", "create", "shop.t", "--columns", "id INT", "--option", "commit.max-retries=0")

    def append(number):
        return tarn("load", "shop.t", "-", stdin=json.dumps({"id": number})).err

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(append, range(24))) == {""}
    assert sorted(row["id"] for row in tarn.rows("shop.t")) == list(range(24))


def test_what_scan_prints_loads_back_the_same(java_lake):
    printed = java_lake("scan", "shop.all_types", "--json").out
    expected = SOURCE / "tests/data/paimon-java/expected/shop.all_types.jsonl"
    java_lake("load", "shop.all_types", "-", stdin=printed)
    java_lake("load", "shop.all_types", expected)
    assert java_lake("scan", "shop.all_types", "--json").out == printed * 3
    assert "primary key" in java_lake("load", "shop.profiles", "-", code=1).err


def exact_rows(text):
    rows = [json.loads(line, parse_float=Decimal) for line in text.split("\n") if line]
    return sorted(rows, key=lambda row: json.dumps(row, sort_keys=True, default=float))


def test_files_of_other_engines_are_added(events):
    paths = sorted(DATA.glob("spark/*.parquet"))
    assert events.json("files", "add", "shop.events", *paths)["files"] == len(paths)
    expected = exact_rows("".join(path.with_suffix(".jsonl").read_text() for path in paths))
    got = exact_rows(events("scan", "shop.events", "--json").out)
    assert sorted(got, key=lambda row: row["id"]) == sorted(expected, key=lambda row: row["id"])

    shredded = DATA / "duckdb/shredded-auto.parquet"
    relative = os.path.relpath(shredded, events.cwd)
    result = events("files", "add", "shop.events", relative, "--in-place")
    assert "Java Paimon will not be able to read" in result.err
    assert os.path.samefile(events.json("files", "list", "shop.events")[-1]["path"], shredded)
    assert "already" in events("files", "add", "shop.events", shredded, "--in-place", code=4).err


def test_storage_that_java_lacks_is_named(tarn):
    tarn("db", "create", "db")
    tarn("table", "create", "db.t", "--columns", "n BIGINT, x FLOAT")
    reals = {"x": pyarrow.array([0.5], pyarrow.float32())}
    for columns, options, cause in [
        ({"n": pyarrow.array([1], pyarrow.uint32())}, {}, "unsigned"),
        ({"x": pyarrow.nulls(1, pyarrow.float16())}, {}, "16-bit"),
        (reals, {"compression": "brotli"}, "Brotli"),
        (reals, {"use_dictionary": False, "use_byte_stream_split": True}, "BYTE_STREAM_SPLIT"),
    ]:
        pyarrow.parquet.write_table(pyarrow.table(columns), tarn.cwd / "f.parquet", **options)
        assert cause in tarn("files", "add", "db.t", "f.parquet").err
