"""The real tarn 0.1.0 and this one share a catalog, and each meets the other's index."""

import dataclasses
import json
import random
import subprocess
import sys

import pytest

from devkit import releases
from devkit.paths import BUILD, DATA

FILES, ROWS = 70, 20
IDS = random.Random(1).sample(range(10**12), (FILES + 3) * ROWS)


@pytest.fixture(scope="module")
def older(needs):
    """Gives 0.1.0 on the same catalog: older(tarn)."""
    if not releases.has_commit("0.1.0"):
        needs("the repository's history")
    program = releases.released_command("0.1.0")
    return lambda tarn: dataclasses.replace(tarn, program=program)


def create(tarn):
    tarn("db", "create", "db")
    tarn("table", "create", "db.t", "--columns", "n BIGINT, payload VARIANT")


def load(tarn, first, files):
    rows = range(first * ROWS, (first + files) * ROWS)
    lines = "".join(json.dumps({"n": n, "payload": {"id": IDS[n]}}) + "\n" for n in rows)
    return tarn("load", "db.t", "-", "--rows-per-file", ROWS, stdin=lines)


def assert_finds(tarn, files, *, skips, table="db.t"):
    """A row of the first file, of a middle one and of the last, by each kind of filter."""
    for n in (0, 40 * ROWS + 7, files * ROWS - 1):
        for where in (f"n = {n}", f"payload.id = {IDS[n]}", f"payload.id::bigint IN (1, {IDS[n]})"):
            assert tarn.rows(table, "--where", where, "--select", "n") == [{"n": n}]
            plan = tarn.json("plan", table, "--where", where)
            assert plan["files_total"] == files
            assert len(plan["files"]) < 6 or not skips


def test_it_plans_rightly_on_a_newer_index_and_writes_beside_it(older, tarn_everywhere, database):
    new, old = tarn_everywhere, older(tarn_everywhere)
    assert old("--version").out == "tarn 0.1.0\n"
    create(new)
    load(new, 0, FILES)
    assert_finds(old, FILES, skips=False)
    assert "newer tarn" in old("plan", "db.t", "--where", "payload.id = 1").err

    index = database.query("SELECT * FROM tarn_indexes")
    assert "newer tarn" in load(old, FILES, 1).err
    assert "newer tarn" in old("index", "db.t", "--deep", code=None).err
    assert database.query("SELECT * FROM tarn_indexes") == index
    assert_finds(old, FILES + 1, skips=False)
    assert_finds(new, FILES + 1, skips=True)
    assert new.json("index", "db.t", "--deep")["files_indexed"] == 1

    old("table", "rename", "db.t", "db.u")
    assert_finds(new, FILES + 1, skips=True, table="db.u")
    new("check")
    old("table", "drop", "db.u")
    assert not database.query("SELECT 1 FROM tarn_blooms")


def test_they_take_turns_with_one_index(older, tarn_everywhere):
    new, old = tarn_everywhere, older(tarn_everywhere)
    create(old)
    load(old, 0, FILES)
    assert_finds(new, FILES, skips=True)
    assert_finds(old, FILES, skips=True)

    assert not load(new, FILES, 1).err
    assert_finds(new, FILES + 1, skips=True)
    assert new.json("index", "db.t")["files_indexed"] == FILES
    assert_finds(new, FILES + 1, skips=True)
    new("check")

    old("index", "db.t", "--deep", "--rebuild")
    assert not load(old, FILES + 1, 1).err
    assert_finds(old, FILES + 2, skips=True)
    assert_finds(new, FILES + 2, skips=True)
    new("check")


def test_bounds_that_it_indexed_from_early_pypaimon_are_not_believed(older, copy_lake):
    new = copy_lake(DATA / "awkward")
    old = older(new)
    query = ("odd.local_time_bounds", "--where", "p = '2024-03-05 08:30:00.250'")
    old("index", query[0])
    assert old.rows(*query) == []
    assert len(new.rows(*query)) == 1
    new("index", query[0])
    assert len(new.rows(*query)) == 1


@pytest.fixture(scope="module")
def older_example(older, tmp_path_factory):
    """Runs an example of 0.1.0, compiled with that release's headers, on today's shared library."""
    source = releases.released_command("0.1.0").parent

    def run(name, *arguments):
        command = [sys.executable, source / "examples" / name]
        if name.endswith(".c"):
            command = [tmp_path_factory.mktemp("example") / "program"]
            link = [f"-L{BUILD}/.libs", f"-Wl,-rpath,{BUILD}/.libs", "-ltarn", "-pthread"]
            headers = f"-I{source}/include"
            subprocess.check_call(
                ["cc", headers, source / "examples" / name, *link, "-o", *command]
            )
        return subprocess.check_output([*command, *arguments], text=True)

    return run


def test_its_example_programs_work_with_this_library(older_example, java_lake):
    assert older_example("variant.c") == 'quantity 3\n{"day":"2025-01-01","order":42}\n'

    java_lake("index", "shop.events", "--deep")
    lake, where = (java_lake.uri, java_lake.warehouse), "payload.error.code = 504"
    assert older_example("engine.c", *lake, "shop", "events", where) == "1 rows from 1 of 6 files\n"
    query = "SELECT 'rows: ' || count(*) FROM shop.events WHERE payload.error.code = 504"
    printed = older_example("duckdb_engine.py", *lake, "shop.events", where, query)
    assert "reading 1 of 6 files" in printed and "rows: 1 " in printed

    printed = older_example("catalog.c", java_lake.cwd)
    assert printed.count("100 rows, payload: ") == 6
    assert "spark reads SELECT payload:city FROM clicks" in printed
