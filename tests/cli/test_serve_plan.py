"""The plan endpoint: filter trees, exact snapshots and schemas, and the files' names."""

import json
import shutil

import pytest

from devkit.command import Tarn
from devkit.server import serving

PLAN = "/tarn/v1/plan"
T = {"database": "shop", "table": "t"}
COLUMNS = (
    "n BIGINT, d DECIMAL(38, 2), x DOUBLE, f FLOAT, s STRING, b BYTES, day DATE, at TIME(3), "
    "i TIMESTAMP_LTZ(6), l TIMESTAMP(6), ok BOOLEAN, v VARIANT"
)


def row(k):
    return {
        "n": 2**53 + k,
        "d": f"-{10**35 + k}.50",
        "x": k + 0.1,
        "f": k + 0.1,
        "s": f"s{k}\0%",
        "b": ["AA==", "AQ==", "/w=="][k],
        "day": f"1970-01-0{k + 1}",
        "at": f"00:00:0{k}",
        "i": f"1970-01-01T00:00:0{k}.000001Z",
        "l": f"1970-01-01T00:00:0{k}.000001",
        "ok": k == 1,
        "v": {
            "a.b": k,
            "xs": [{"p": k, "q": k}],
            "day": f"202{k}-01-01",
            "mixed": [1, 1e300, "x"][k],
        }
        | ({"rare": 1} if k == 1 else {}),
    }


def load(tarn, *rows):
    tarn("load", "shop.t", "-", "--rows-per-file", 1, stdin="\n".join(map(json.dumps, rows)))


def snapshot(tarn, number):
    return json.loads((tarn.warehouse / f"shop.db/t/snapshot/snapshot-{number}").read_text())


def paths(plan):
    return [file["path"] for file in plan["files"]]


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    """A table with three files of one row each, and its server."""
    folder = tmp_path_factory.mktemp("typed")
    tarn = Tarn(folder, str(folder / "catalog.db"), folder / "warehouse")
    tarn("db", "create", "shop")
    full = ("--option", "metadata.stats-mode=full")
    tarn("table", "create", "shop.t", "--columns", COLUMNS, *full)
    for k in range(3):
        load(tarn, row(k))
    with serving(tarn) as server:
        yield tarn, server


@pytest.fixture
def small(tarn):
    tarn("db", "create", "shop")
    tarn("table", "create", "shop.t", "--columns", "a INT, b INT")
    load(tarn, {"a": 1, "b": 2})
    load(tarn, {"a": 2, "b": 1})
    with serving(tarn) as server:
        yield server


def column(name):
    return {"column": name}


def path(text):
    return {"path": [column("v"), text]}


def equal(left, right):
    return {"eq": [left, right]}


ONE = {"integer": 1}
KEY = {"key": [column("v"), "a.b"]}
ELEMENT = {"elements": path("$.xs")}
TREES = [
    (equal(column("n"), {"integer": 2**53 + 1}), [1]),
    (equal(column("d"), {"decimal": f"-00{10**35 + 2}.50"}), [2]),
    (equal(KEY, {"decimal": "1.000"}), [1]),
    (equal(column("x"), {"double": 1.1}), [1]),
    (equal(column("f"), {"float": 1.1}), [1]),
    ({"lt": [KEY, {"double": "-Infinity"}]}, []),
    ({"lt": [KEY, {"double": "NaN"}]}, [0, 1, 2]),
    (equal(column("s"), {"string_hex": b"s1\0%".hex()}), [1]),
    ({"gt": [column("s"), {"string": "s1"}]}, [1, 2]),
    (equal(column("b"), {"binary": "FF"}), [2]),
    (equal(column("day"), {"date": 2}), [2]),
    (equal(column("at"), {"time": 10**9}), [1]),
    (equal(column("i"), {"instant": [1, 1000]}), [1]),
    (equal(column("l"), {"local_timestamp": [2, 1000]}), [2]),
    (equal(column("ok"), {"boolean": True}), [1]),
    (equal(KEY, {"uuid": "00112233-4455-6677-8899-aabbccddeeff"}), []),
    (equal(KEY, {"null": None}), []),
    ({"ne": [KEY, ONE]}, [0, 2]),
    ({"lt": [KEY, ONE]}, [0]),
    ({"le": [KEY, ONE]}, [0, 1]),
    ({"gt": [KEY, ONE]}, [2]),
    ({"ge": [KEY, ONE]}, [1, 2]),
    ({"same": [path("$.rare"), ONE]}, [1]),
    ({"in": [KEY, [ONE, {"decimal": "2"}]]}, [1, 2]),
    ({"in": [KEY, []]}, []),
    ({"like": [path("$.day"), "2021%"]}, [1]),
    ({"like": [path("$.day"), "2022%", "!"]}, [2]),
    ({"not": {"is_null": path("$.rare")}}, [1]),
    (equal({"key": [{"index": [path("$.xs"), 0]}, "p"]}, ONE), [1]),
    ({"any": {"and": [equal({"key": [ELEMENT, key]}, ONE) for key in "pq"]}}, [1]),
    (equal({"cast": [KEY, "bigint"]}, ONE), [1]),
    (equal({"try_cast": [KEY, "bigint"]}, ONE), [1]),
    (equal({"any_zone": {"cast": [path("$.day"), "date"]}}, {"date": 18262}), [0]),
    (equal({"variant_kind": path("$.mixed")}, {"string": "number"}), [0, 1]),
    (equal({"variant_type": path("$.mixed")}, {"string": "double"}), [1]),
    ({"and": [equal(KEY, ONE), {"not": {"unknown": None}}]}, [1]),
    ({"or": [equal(KEY, ONE), {"unknown": None}]}, [0, 1, 2]),
    ({"or": [equal(KEY, {"integer": k}) for k in range(2, 3000)]}, [2]),
]


def test_each_operator_and_literal_keeps_the_files_that_match(typed):
    _, server = typed
    files = paths(server("POST", PLAN, T).json)
    kept = [paths(server("POST", PLAN, T | {"filter": tree}).json) for tree, _ in TREES]
    wrong = [
        (tree, [files.index(file) for file in got])
        for (tree, numbers), got in zip(TREES, kept, strict=True)
        if got != [files[number] for number in numbers]
    ]
    assert wrong == []


def test_a_malformed_request_or_tree_is_400(typed):
    _, server = typed
    deep = equal(KEY, ONE)
    for _ in range(300):
        deep = {"not": deep}
    literals = [
        *({"decimal": text} for text in ("", "-", "1.", ".5", "1e2", "1.2.3", "1" * 39, 1.5)),
        *({"integer": 1.0}, {"double": "nan"}, {"boolean": 1}, {"null": 0}, {"string": 1}),
        *({"binary": "f"}, {"binary": "zz"}, {"string_hex": "ff"}, {"uuid": "00112233"}),
        *({"date": 2**31}, {"time": -1}, {"instant": [1]}, {"instant": [1, 10**9]}, {"text": ""}),
    ]
    trees = [
        *({}, {"and": []}, {"and": [1]}, {"not": [KEY]}, {"eq": [KEY]}, KEY | ONE, deep),
        *({"column": 1}, column("nope"), {"unknown": 1}, {"any_zone": KEY}, {"in": [KEY, [KEY]]}),
        *({"index": [KEY, -1]}, {"cast": [KEY, "nope"]}, path("nope"), {"like": [KEY, "a", "é"]}),
        equal(column("n"), {"boolean": True}),
        *(equal(KEY, literal) for literal in literals),
    ]
    changes = [
        *({"table": None}, {"table": ".."}, {"snapshotId": 1}, {"snapshot": 1}, {"schemaId": -1}),
        *({"snapshot": {"id": 1}}, {"detail": "all"}, {"where": "n ="}, {"filter": "n = 1"}),
        {"where": "ok", "filter": column("ok")},
        *({"filter": tree} for tree in trees),
    ]
    codes = [(change, server("POST", PLAN, T | change, code=None).code) for change in changes]
    assert [pair for pair in codes if pair[1] != 400] == []


def test_the_answer_in_both_forms(typed):
    tarn, server = typed
    where = "v['a.b'] = 1 AND UNKNOWN()"
    stored = snapshot(tarn, 3)
    answer = server("POST", PLAN, T | {"where": where, "snapshot": stored, "schemaId": 0}).json
    file = tarn.json("files", "list", "shop.t")[1]
    name = file["path"].rpartition("/")[2]
    assert answer == {
        "location": str(tarn.warehouse / "shop.db/t"),
        "snapshot": {key: stored[key] for key in ("id", "baseManifestList", "deltaManifestList")},
        **{"schemaId": 0, "filesTotal": 3, "filesKept": 1, "warning": None, "hint": None},
        "files": [
            {key: file[key] for key in ("path", "rows", "bytes")}
            | {"name": name, "split": 0, "rawReadable": True}
        ],
    }
    for text, names in [(where, [name]), ("n > 0", None), ("v.rara = 1", [])]:
        brief = server("POST", PLAN, T | {"where": text, "detail": "names"}).json
        assert brief["fileNames"] == names and "files" not in brief
    assert "did you mean v.rare" in brief["hint"]


def test_merged_tables_are_planned_as_the_command_plans_them(java_lake):
    with serving(java_lake) as server:
        for table in ("profiles", "profiles_dv", "sales"):
            ours = server("POST", PLAN, {"database": "shop", "table": table}).json["files"]
            theirs = java_lake.json("plan", f"shop.{table}")["files"]
            assert [(f["path"], f["split"], f["rawReadable"]) for f in ours] == [
                (f["path"], f["split"], f["raw_readable"]) for f in theirs
            ]


def test_a_file_added_where_it_lies_has_the_name_in_its_manifest(tarn, small):
    outside = tarn.cwd / 'o"dd ö.data'
    shutil.copy(paths(small("POST", PLAN, T).json)[0], outside)
    tarn("files", "add", "shop.t", outside, "--in-place")
    file = small("POST", PLAN, T).json["files"][-1]
    assert file["path"].endswith(outside.name)
    assert file["name"].endswith(".parquet") and "/" not in file["name"]


def test_an_id_that_has_come_round_again_is_409(tarn, small):
    first, second = snapshot(tarn, 1), snapshot(tarn, 2)
    assert small("POST", PLAN, T | {"snapshot": first}).json["filesTotal"] == 1
    tarn("table", "rollback", "shop.t", "--snapshot", 1)
    assert (
        small("POST", PLAN, T | {"snapshot": second}, code=404).json["resourceType"] == "SNAPSHOT"
    )
    load(tarn, {"a": 3})
    small("POST", PLAN, T | {"snapshot": second}, code=409)
    tarn("table", "drop", "shop.t")
    tarn("table", "create", "shop.t", "--columns", "a INT, b INT")
    empty = small("POST", PLAN, T).json
    assert (empty["snapshot"], empty["files"]) == (None, [])
    load(tarn, {"a": 1, "b": 2})
    small("POST", PLAN, T | {"snapshot": first}, code=409)


def test_the_filter_names_the_columns_of_the_clients_schema(tarn, small):
    def plan(number, schema, code=200):
        wanted = {"where": "a = 1", "snapshot": snapshot(tarn, number), "schemaId": schema}
        return small("POST", PLAN, T | wanted, code=code).json

    files = paths(small("POST", PLAN, T).json)
    plan(2, 1, code=409)
    for rename in ("a=c", "b=a"):
        tarn("table", "alter", "shop.t", "--rename-column", rename)
    assert paths(plan(2, 0)) == files[:1]
    assert paths(plan(2, 2)) == files[1:]
    plan(2, 1, code=409)
    plan(1, 2, code=409)


def test_tags_and_branches(tarn, small):
    first, second = snapshot(tarn, 1), snapshot(tarn, 2)
    tarn("tag", "create", "shop.t", "old", "--snapshot", 1)
    tarn("branch", "create", "shop.t", "side", "--tag", "old")
    tarn("expire", "shop.t", "--keep", 1, "--older-than", "0s")
    small("POST", PLAN, T | {"snapshot": first}, code=404)
    for where in ({"tag": "old"}, {"branch": "side"}):
        assert small("POST", PLAN, T | where).json["filesTotal"] == 1
        assert small("POST", PLAN, T | where | {"snapshot": first}).json["filesTotal"] == 1
    small("POST", PLAN, T | {"tag": "old", "snapshot": second}, code=409)
    for member in ("database", "table", "tag", "branch"):
        error = small("POST", PLAN, T | {member: "nope"}, code=404).json
        assert error["resourceType"] == member.upper()
