"""Tables whose options, or whose writers, put things where tarn would not by itself."""

import json
import shutil
from pathlib import Path

import pytest

from devkit.paths import DATA


@pytest.fixture
def odd(copy_lake):
    return copy_lake(DATA / "awkward")


def create(tarn, columns, *options, partition_by=None):
    """Makes db.t, and returns its directory."""
    tarn("db", "create", "db")
    keys = ["--partition-by", partition_by] if partition_by else []
    tarn(
        "table", "create", "db.t", "--columns", columns, *keys, *(f"--option={o}" for o in options)
    )
    return Path(tarn.warehouse) / "db.db/t"


def load(tarn, *rows, table="db.t", code=0):
    return tarn("load", table, "-", stdin="\n".join(map(json.dumps, rows)), code=code)


def problems(tarn, table):
    return json.loads(tarn("check", table, "--json", code=1).out)["problems"]


def assert_advises_no_loss(problem):
    for word in ("damaged", "missing", "restore", "roll"):
        assert word not in problem["kind"] + problem["message"] + problem["remedy"]


def test_manifests_in_another_format_are_unsupported_and_not_damaged(odd):
    for command in (["scan"], ["plan"], ["files", "list"], ["index"]):
        assert "manifest.format=orc" in odd(*command, "odd.orc_manifests", code=1).err
    assert "manifest.format=orc" in odd("index", "--all", code=1).err
    [problem] = problems(odd, "odd.orc_manifests")
    assert problem["kind"] == "unreadable"
    assert "could not look" in problem["message"] and "manifest.format" in problem["message"]
    assert_advises_no_loss(problem)


@pytest.mark.parametrize(
    "option", ["manifest.format=orc", "metadata.iceberg.storage=table-location"]
)
def test_a_load_that_would_leave_other_readers_behind_writes_nothing(tarn, option):
    table = create(tarn, "id INT", option)
    assert option in load(tarn, {"id": 1}, code=1).err
    assert [path.name for path in table.iterdir()] == ["schema"]
    tarn("check")


def test_a_stored_option_that_selects_other_rows_stops_reads_until_it_is_unset(tarn):
    create(tarn, "id INT", "scan.tag-name=old")
    load(tarn, {"id": 1})
    for command in ("plan", "scan"):
        assert "scan.tag-name=old" in tarn(command, "db.t", code=1).err
    tarn("check")
    tarn("table", "alter", "db.t", "--unset", "scan.tag-name")
    assert tarn.rows("db.t") == [{"id": 1}]


def test_a_map_in_shared_columns_is_refused_by_name_and_the_other_columns_are_read(odd):
    assert "map.storage-layout" in odd("scan", "odd.shared_map", code=1).err
    assert odd.rows("odd.shared_map", "--select", "id") == [{"id": 1}]
    assert "map.storage-layout" in load(odd, {"id": 2}, table="odd.shared_map", code=1).err


@pytest.mark.parametrize("spelling", ["{}/far//away/", "file:{}/far/away", "../../../far/./away"])
def test_a_data_directory_may_lie_outside_the_table(tarn, tmp_path, spelling):
    option = f"data-file.path-directory={spelling.format(tmp_path)}"
    create(tarn, "id INT, p INT, v VARIANT", option, partition_by="p")
    load(tarn, {"id": 1, "p": 2, "v": 3})
    [file] = (tmp_path / "far/away/p=2/bucket-0").iterdir()
    assert [listed["path"] for listed in tarn.json("files", "list", "db.t")] == [str(file)]
    tarn("index", "db.t", "--rebuild", "--deep")
    assert tarn.rows("db.t", "--where", "v = 3") == [{"id": 1, "p": 2, "v": 3}]
    tarn("check")
    assert str(tmp_path / "far/away") in tarn("table", "drop", "db.t").err
    assert file.exists()


@pytest.mark.parametrize(
    ("table", "folder"),
    [("odd.date_folders", "p=2024-03-05"), ("odd.double_partition", "d=1.9999999999999998E23")],
)
def test_files_in_the_folders_of_other_writers_are_found(odd, table, folder):
    assert len(odd.rows(table)) == 1
    assert f"/{folder}/" in odd.json("plan", table)["files"][0]["path"]
    [problem] = problems(odd, table)
    assert folder in problem["message"]
    assert_advises_no_loss(problem)


@pytest.mark.parametrize(
    ("kind", "value", "folder"),
    [
        ("DATE", "2024-03-05", "p=2024-03-05"),
        ("TIME(3)", "08:30:00.250", "p=08:30:00.250000"),
        ("TIMESTAMP(3)", "2024-03-05T08:30:00", "p=2024-03-05 08:30:00"),
        ("TIMESTAMP_LTZ(3)", "2024-03-05T08:30:00Z", "p=2024-03-05 03%3A30%3A00.000"),
        ("BOOLEAN", True, "p=True"),
        ("DOUBLE", 0.00001, "p=1e-05"),
        ("DECIMAL(9, 8)", 0, "p=0E-8"),
        ("STRING", "a:b/c", "p=a:b/c"),
        ("INT", None, "p=None"),
    ],
)
def test_one_partition_may_have_two_folders(tarn, kind, value, folder):
    table = create(tarn, f"id INT, q INT, p {kind}, r INT, v VARIANT", partition_by="q,p,r")
    load(tarn, {"id": 1, "q": 1, "p": value, "r": 2, "v": 1})
    [own] = (table / "q=1").iterdir()
    (table / "q=1" / folder).parent.mkdir(exist_ok=True)
    shutil.move(own, table / "q=1" / folder)
    load(tarn, {"id": 2, "q": 1, "p": value, "r": 2, "v": 2})
    tarn("index", "db.t", "--rebuild", "--deep")
    assert sorted(row["id"] for row in tarn.rows("db.t")) == [1, 2]

    next((table / "q=1" / folder).rglob("*.parquet")).unlink()
    assert [problem["kind"] for problem in problems(tarn, "db.t")] == ["missing-data-file"]


@pytest.mark.parametrize("moved", [None, "p=19787", "p=19787/s=a%3Ab"])
def test_every_file_is_found_among_many_in_folders_of_two_spellings(tarn, moved):
    table = create(tarn, "id INT, p DATE, s STRING", partition_by="p,s")
    places = [{"p": f"2024-03-{day:02}", "s": s} for day in range(1, 8) for s in ("x", "a:b")]
    for turn in range(3):
        lines = "".join(json.dumps({"id": turn, **place}) + "\n" for place in places)
        tarn("load", "db.t", "-", stdin=lines)
        if moved and turn == 0:
            other = moved.replace("%3A", ":") if "/" in moved else "p=2024-03-05"
            shutil.move(table / moved, table / other)
    files = tarn.json("plan", "db.t")["files"]
    assert sorted(file["path"] for file in files) == sorted(map(str, table.rglob("*.parquet")))
    assert len(files) == 3 * len(places)


@pytest.mark.parametrize(
    ("kind", "value"),
    [("TIMESTAMP_LTZ", "2024-03-05T08:30:00Z"), ("DOUBLE", 2e23), ("FLOAT", 2.0**30)],
)
def test_a_write_whose_folder_depends_on_the_jvm_is_refused(tarn, kind, value):
    create(tarn, f"id INT, p {kind}", "partition.legacy-name=false", partition_by="p")
    assert "partition column 'p'" in load(tarn, {"id": 1, "p": value}, code=1).err
    assert tarn.rows("db.t") == []
