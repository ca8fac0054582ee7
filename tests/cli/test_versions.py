"""Tags, branches, rollback, partitions, expiry and the deep check, through the command."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from devkit.command import Tarn


def load(tarn, *numbers):
    for n in numbers:
        tarn("load", "d.t", "-", stdin=json.dumps({"n": n, "p": f"p{n % 2}"}))


def create(tarn, *options):
    tarn("db", "create", "d")
    tarn("table", "create", "d.t", "--columns", "n INT, p STRING", "--partition-by", "p", *options)


def ask(tarn, *arguments):
    return json.loads(tarn("--json", *arguments).out)


def rows(tarn, *flags):
    lines = tarn("--json", "scan", "d.t", *flags).out.splitlines()
    return sorted(json.loads(line)["n"] for line in lines)


def go_through_a_life(tarn):
    create(tarn)
    load(tarn, 1, 2, 3)
    tarn("tag", "create", "d.t", "one", "--snapshot", "1", "--retain", "7d")
    tarn("tag", "create", "d.t", "one", code=4)
    tarn("branch", "create", "d.t", "a", "--tag", "one")
    tarn("branch", "rename", "d.t", "a", "b")
    assert rows(tarn, "--branch", "b") == [1]
    history = ask(tarn, "table", "history", "d.t")
    assert [(t["name"], t["snapshot"]) for t in history["tags"] + history["branches"]] == [
        ("one", 1),
        ("b", 1),
    ]
    assert ask(tarn, "table", "rollback", "d.t", "--snapshot", "2")["files_left"] == 4
    removed = ask(tarn, "expire", "d.t", "--keep", "1", "--orphans", "--older-than", "0s")
    assert removed["snapshots"] == 1
    assert rows(tarn) == [1, 2]
    tarn("branch", "forward", "d.t", "b")
    assert tarn("branch", "drop", "d.t", "b").out.startswith("d.t, branch b: removed ")
    tarn("tag", "drop", "d.t", "one")
    assert rows(tarn) == [1]
    assert ask(tarn, "branch", "list", "d.t") == ask(tarn, "tag", "list", "d.t") == []
    tarn("check", "--deep")


def test_versions_on_every_backend(tarn_everywhere):
    go_through_a_life(tarn_everywhere)


def test_versions_on_s3(tmp_path, s3_options, s3_directory):
    tarn = Tarn(tmp_path, str(tmp_path / "catalog.db"), s3_directory)
    flags = [word for pair in s3_options.items() for word in ("-o", "=".join(pair))]
    go_through_a_life(lambda *arguments, **rest: tarn(*flags, *arguments, **rest))


def test_a_time_picks_the_snapshot_for_every_read(tarn):
    create(tarn)
    load(tarn, 1, 2)
    first = ask(tarn, "table", "history", "d.t")["snapshots"][0]["time_millis"]
    then = datetime.fromtimestamp(first / 1000, UTC).isoformat()
    assert rows(tarn, "--as-of", then) == [1]
    assert ask(tarn, "plan", "d.t", "--as-of", then)["snapshot"] == 1
    assert len(ask(tarn, "files", "list", "d.t", "--as-of", then)) == 1
    partitions = ask(tarn, "partition", "list", "d.t", "--as-of", then)
    assert [(p["partition"], p["rows"]) for p in partitions] == [({"p": "p1"}, 1)]
    assert "its oldest" in tarn("scan", "d.t", "--as-of", "2001-01-01", code=3).err
    tarn("scan", "d.t", "--as-of", then, "--snapshot", "1", code=2)
    tarn("scan", "d.t", "--branch", "none", code=3)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["d.t", "--older-than", "7"], "needs a unit"),
        (["d.t", "--older-than", "soon"], "not a duration"),
        (["d.t", "--keep", "0"], "--keep"),
        (["d.t", "--all"], "name one table"),
        ([], "name one table"),
    ],
)
def test_an_unclear_expiry_is_refused(tarn, flags, message):
    assert message in tarn("expire", *flags, code=2).err


def test_an_age_keeps_young_snapshots_with_orphans_too(tarn):
    create(tarn, "--option=snapshot.num-retained.min=1", "--option=snapshot.num-retained.max=1")
    load(tarn, 1, 2)
    for flags in ([], ["--keep", "1"]):
        assert (
            ask(tarn, "expire", "d.t", "--orphans", "--older-than", "7d", *flags)["snapshots"] == 0
        )
    assert ask(tarn, "expire", "d.t", "--orphans")["snapshots"] == 1


@pytest.mark.parametrize("name", ["branch/branch-a", "tag/tag-a", "consumer/consumer-a"])
def test_a_name_with_a_slash_stops_an_expiry(tarn, name):
    create(tarn)
    load(tarn, 1)
    tarn("tag", "create", "d.t", "a")
    tarn("branch", "create", "d.t", "a", "--tag", "a")
    tarn("table", "truncate", "d.t")
    table = Path(tarn.warehouse) / "d.db" / "t"
    (table / "consumer").mkdir()
    (table / "consumer/consumer-a").write_text('{"nextSnapshot": 2}')
    moved = (table / name).rename(table / "b")
    (table / name).mkdir()
    assert ask(tarn, "expire", "d.t", "--keep", "1", "--dry-run")["snapshots"] == 1
    moved.rename(table / name / "b")
    assert "'/' in its name" in tarn("expire", "d.t", "--keep", "1", code=1).err
    tarn("branch", "drop", "d.t", "a", code=1 if name.startswith("branch") else 0)
    assert (table / name / "b").exists()
    assert rows(tarn, "--snapshot", "1") == [1]


def test_a_load_says_when_an_expiry_is_overdue(tarn):
    create(tarn, "--option=snapshot.num-retained.min=1", "--option=snapshot.num-retained.max=1")
    load(tarn, *range(11))
    assert "expire" not in tarn("load", "d.t", "-", stdin='{"n":1}').err
    assert "`tarn expire`" in tarn("load", "d.t", "-", stdin='{"n":1}').err
    assert [table["snapshots"] for table in ask(tarn, "expire", "--all")] == [12]
    assert "expire" not in tarn("load", "d.t", "-", stdin='{"n":1}').err


def test_only_a_deep_check_finds_a_damaged_page_and_it_names_the_way_out(tarn, tmp_path):
    create(tarn)
    load(tarn, 1, 2)
    (path,) = tmp_path.glob("warehouse/d.db/t/p=p0/bucket-0/*")
    data = path.read_bytes()
    path.write_bytes(data[:4] + b"\xff" * 12 + data[16:])
    tarn("check")
    report = tarn("check", "--deep", code=1).out
    assert path.name in report
    assert "`tarn table rollback`" in report
    tarn("table", "rollback", "d.t", "--snapshot", "1")
    tarn("check", "--deep")


def test_expiring_java_tables_leaves_their_newest_rows_and_nothing_missing(java_lake):
    names = [
        f"{database}.{table}"
        for database in ask(java_lake, "db", "list")
        for table in ask(java_lake, "table", "list", database)
    ]
    before = [ask(java_lake, "files", "list", name) for name in names]
    removed = ask(java_lake, "expire", "--all", "--keep", "1", "--orphans", "--older-than", "0s")
    assert sum(table["snapshots"] for table in removed) > 0
    assert sum(table["orphan_files"] for table in removed) == 0
    assert [ask(java_lake, "files", "list", name) for name in names] == before
    assert "missing" not in java_lake("check", "--deep", code=None).out


def test_a_reading_role_is_granted_only_select(tmp_path, new_database):
    tarn = Tarn(tmp_path, new_database("postgresql").uri, tmp_path / "warehouse")
    script = tarn("migrate", "sql", "--role", "reader", "--read-only").out
    grants = [line for line in script.splitlines() if line.startswith("GRANT")]
    assert any("paimon_tables" in line for line in grants)
    assert all(line.startswith(("GRANT SELECT ON", "GRANT USAGE ON")) for line in grants)
    tarn("migrate", "sql", "--read-only", code=2)


def test_a_deleted_address_is_nowhere_once_its_snapshots_have_expired(tarn, tmp_path):
    address = "zed@a.example"  # the greatest, and short enough to be a whole bound
    tarn("db", "create", "d")
    plain = ["--option=file.compression=none", "--option=manifest.compression=null"]
    tarn("table", "create", "d.t", "--columns", "n INT, mail STRING, v VARIANT", *plain)
    for mails in (["al@a.example", address], ["bo@a.example"]):
        lines = [json.dumps({"n": 1, "mail": mail, "v": {"mail": mail}}) for mail in mails]
        tarn("load", "d.t", "-", stdin="\n".join(lines))

    def places():
        files = [path for path in (tmp_path / "warehouse").rglob("*") if path.is_file()]
        found = {path.parent.name for path in files if address.encode() in path.read_bytes()}
        with closing(sqlite3.connect(tmp_path / "catalog.db")) as sql:
            sql.text_factory = bytes
            for (name,) in sql.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
                if address in repr(sql.execute(f"SELECT * FROM {name.decode()}").fetchall()):
                    found.add("index")
        return found

    assert places() == {"bucket-0", "manifest", "index"}
    tarn("delete", "d.t", "--where", f"mail = '{address}'")
    tarn("expire", "d.t", "--keep", "1")
    assert places() == set()
    assert rows(tarn) == [1, 1]


def test_an_unknown_field_of_an_index_manifest_keeps_the_orphans(java_lake):
    orphans = ("expire", "shop.profiles_dv", "--orphans", "--keep", 100)
    java_lake(*orphans, "--dry-run")
    for path in (java_lake.warehouse / "shop.db/profiles_dv/manifest").glob("index-manifest-*"):
        path.write_bytes(path.read_bytes().replace(b"_VECTORS_RANGES", b"_VECTORS_FUTURE"))
    assert "does not know" in java_lake(*orphans, code=1).err
