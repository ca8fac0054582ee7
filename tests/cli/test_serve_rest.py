"""Paimon's REST protocol, request by request. Paimon's own suite runs in tests/interop."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from urllib.parse import quote, quote_plus, urlencode

import pytest

from devkit.command import Tarn
from devkit.server import serving

ROOT = "/v1/tarn"
SHOP = f"{ROOT}/databases/shop"
T = f"{SHOP}/tables/t"
FIELDS = [{"id": 0, "name": "id", "type": "INT"}, {"id": 1, "name": "day", "type": "STRING"}]


def named(name, database="shop"):
    return {"database": database, "object": name}


def create(server, name, code=200, database="shop", **schema):
    body = {"identifier": named(name, database), "schema": {"fields": FIELDS} | schema}
    return server("POST", f"{ROOT}/databases/{quote_plus(database)}/tables", body, code=code)


def alter(server, *changes, table=T, code=200):
    return server("POST", table, {"changes": changes}, code=code)


def set_option(key, value):
    return {"action": "setOption", "key": key, "value": value}


def pages(server, path, key, **query):
    """Every page of a listing."""
    found = []
    while True:
        page = server("GET", f"{path}?{urlencode(query)}").json
        found.append(page[key])
        if page["nextPageToken"] is None:
            return found
        query["pageToken"] = page["nextPageToken"]


def missing(reply):
    return reply.json["resourceType"], reply.json["resourceName"]


def load(tarn, *ids, day="a"):
    tarn(
        "load", "shop.t", "-", stdin="".join(json.dumps({"id": i, "day": day}) + "\n" for i in ids)
    )


def ids(tarn, *flags):
    return sorted(row["id"] for row in tarn.rows("shop.t", *flags))


def prepare(tarn, *new_ids):
    """A snapshot whose files and manifests are written, but which is not published."""
    load(tarn, *new_ids)
    folder = tarn.warehouse / "shop.db/t/snapshot"
    path = folder / f"snapshot-{(folder / 'LATEST').read_text()}"
    snapshot = json.loads(path.read_text())
    path.unlink()
    return snapshot


def commit(server, snapshot, table=T, code=200, **more):
    return server("POST", f"{table}/commit", {"snapshot": snapshot} | more, code=code).json


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def server(tarn):
    """With the empty table shop.t."""
    with serving(tarn) as running:
        running("POST", f"{ROOT}/databases", {"name": "shop"})
        create(running, "t")
        yield running


# ---- The catalog and its databases ----


def test_a_catalog_that_does_not_exist_opens_empty_however_the_warehouse_is_encoded(tarn):
    with serving(tarn) as server:
        for warehouse in ("s3://a b/c", quote("s3://a b/c", safe="")):
            config = server("GET", f"/v1/config?warehouse={quote(warehouse, safe='')}").json
            assert config == {"defaults": {"prefix": "tarn"}, "overrides": {}}
        assert pages(server, f"{ROOT}/databases", "databases") == [[]]
        assert pages(server, f"{ROOT}/tables", "tables") == [[]]
        server("GET", SHOP, code=404)
        assert missing(server("GET", T, code=404)) == ("TABLE", "t")
    assert not list(tarn.cwd.iterdir())


def test_a_database_keeps_its_properties(server, tarn):
    server("POST", f"{ROOT}/databases", {"name": "a b+é", "options": {"k": "1", "owner": "me"}})
    path = f"{ROOT}/databases/{quote_plus('a b+é')}"
    changed = server("POST", path, {"removals": ["k", "none"], "updates": {"j": "2"}}).json
    assert changed == {"removed": ["k"], "updated": ["j"], "missing": ["none"]}
    got = server("GET", path).json
    location = f"{tarn.warehouse}/a b+é.db"
    assert got["options"] == {"j": "2", "owner": "me", "location": location}
    assert (got["location"], got["owner"]) == (location, "me")
    server("POST", f"{ROOT}/databases", {"name": "shop"}, code=409)


def test_dropping_a_database_leaves_its_tables_to_be_registered_again(server, tarn):
    load(tarn, 1)
    before = server("GET", T).json
    server("DELETE", SHOP)
    register = {"identifier": named("t"), "path": f"file://{before['path']}"}
    assert missing(server("POST", f"{SHOP}/register", register, code=404))[0] == "DATABASE"
    server("POST", f"{ROOT}/databases", {"name": "shop"})
    # 409 would pass for success under IF NOT EXISTS.
    assert "files already exist" in create(server, "t", code=400).json["message"]
    server("POST", f"{SHOP}/register", register | {"identifier": named("u")}, code=400)
    nothing = {"identifier": named("u"), "path": f"{tarn.warehouse}/shop.db/u"}
    server("POST", f"{SHOP}/register", nothing, code=400)
    server("POST", f"{SHOP}/register", register)
    server("POST", f"{SHOP}/register", register, code=409)
    assert (server("GET", T).json, ids(tarn)) == (before, [1])


# ---- Tables ----


def test_listings_page_across_databases_and_filter_by_pattern_and_type(server):
    server("POST", f"{ROOT}/databases", {"name": "shop.x"})
    create(server, "a_b", database="shop.x")
    for name in ("a%", "a_b", "axb"):
        create(server, name)
    create(server, "b", options={"type": "materialized-table"})
    create(server, "o", fields=[], options={"type": "object-table"})

    def listed(**query):
        return pages(server, f"{SHOP}/tables", "tables", **query)

    assert listed(maxResults=3) == [["a%", "a_b", "axb"], ["b", "o", "t"], []]
    assert listed(tableNamePattern="a_%") == [["a_b"]]
    assert listed(tableNamePattern="a\\%") == [["a%"]]
    assert listed(tableType="object-table", maxResults=1) == [["o"], []]
    assert listed(tableType="table", maxResults=2) == [["a%", "a_b"], ["axb", "t"], []]
    (details,) = pages(server, f"{SHOP}/table-details", "tableDetails", tableNamePattern="t")
    assert details == [server("GET", T).json]
    everywhere = pages(server, f"{ROOT}/tables", "tables", maxResults=2, tableNamePattern="a%")
    assert everywhere == [[named("a%"), named("a_b")], [named("axb"), named("a_b", "shop.x")], []]
    assert pages(server, f"{ROOT}/tables", "tables", databaseNamePattern="shop.%") == [
        [named("a_b", "shop.x")]
    ]
    for query in ("tableNamePattern=%25a", "maxResults=-1", "maxResults=x"):
        server("GET", f"{SHOP}/tables?{query}", code=400)


def test_an_id_lasts_as_long_as_its_table(server, tarn):
    first = server("GET", T).json
    alter(server, set_option("k", "v"))
    server("POST", f"{T}/replace", {"schema": {"fields": FIELDS[:1]}})
    server("POST", f"{ROOT}/tables/rename", {"source": named("t"), "destination": named("u")})
    create(server, "t")
    found = server("GET", f"{ROOT}/tables/id/{first['id']}").json
    assert (found["name"], found["schemaId"], found["createdAt"]) == ("u", 2, first["createdAt"])
    seen = {first["id"]}
    for _ in range(5):
        seen.add(server("GET", T).json["id"])
        server("DELETE", T)
        create(server, "t")
    assert len(seen) == 6
    server("GET", f"{ROOT}/tables/id/0", code=404)

    shutil.copytree(tarn.warehouse / "shop.db/u", tarn.warehouse / "shop.db/copy")
    tarn("repair")
    assert "same id" in server("GET", f"{ROOT}/tables/id/{first['id']}", code=409).json["message"]


def test_tables_that_are_made_at_once_have_different_ids(server):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: create(server, f"t{number}"), range(24)))
    (details,) = pages(server, f"{SHOP}/table-details", "tableDetails")
    assert len({table["id"] for table in details}) == 25


def test_an_old_schema_is_served_with_the_defaults_of_its_day(server, tarn):
    path = tarn.warehouse / "shop.db/t/schema/schema-0"
    stored = json.loads(path.read_text()) | {"options": {"path": "/elsewhere"}}
    for version, options in [
        (1, {"bucket": "1", "file.format": "orc"}),
        (2, {"bucket": "-1", "file.format": "orc"}),
        (3, {}),
    ]:
        path.write_text(json.dumps(stored | {"version": version}))
        table = server("GET", T).json
        assert (table["schema"]["options"], table["path"]) == (options, str(path.parents[1]))


def test_a_damaged_table_is_not_reported_missing_and_can_be_dropped(server, tarn):
    (tarn.warehouse / "shop.db/t/schema/schema-0").write_text("{")
    server("GET", T, code=500)
    server("DELETE", T)
    server("DELETE", T, code=404)


def test_errors_name_the_resource_that_the_client_looks_for(server):
    elsewhere = f"{ROOT}/databases/none/tables/t"
    assert missing(alter(server, table=elsewhere, code=404)) == ("TABLE", "t")
    assert missing(alter(server, table=f"{T}$branch_b", code=404)) == ("TABLE", "t$branch_b")
    drop = {"action": "dropColumn", "fieldNames": ["no"]}
    assert missing(alter(server, drop, code=404)) == ("COLUMN", "no")
    add = {"action": "addColumn", "fieldNames": ["id"], "dataType": "INT"}
    assert missing(alter(server, add, code=409)) == ("COLUMN", "id")
    assert missing(server("GET", f"{T}/snapshot", code=404))[0] == "SNAPSHOT"
    assert missing(server("GET", f"{T}/schemas/7", code=404)) == ("SCHEMA", "7")
    rename = {"source": named("t"), "destination": named("t", "none")}
    server("POST", f"{ROOT}/tables/rename", rename, code=400)
    create(server, "u", code=400, primaryKeys=["no"])
    create(server, "u", code=400, fields=[FIELDS[0], FIELDS[0] | {"id": 1}])
    alter(server, {"action": "novel"}, code=501)


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        (set_option("changelog-producer", "input"), 400, "Can not set changelog-producer"),
        ({"fieldNames": ["day"], "newDataType": "INT"}, 400, "partition column: [day]"),
        ({"fieldNames": ["id"], "newDataType": "BYTES ARRAY"}, 500, "id[INT] cannot be converted"),
    ],
)
def test_some_refusals_are_in_paimons_words(server, change, code, words):
    create(server, "u", partitionKeys=["day"])
    change = {"action": "updateColumnType"} | change
    assert words in alter(server, change, table=f"{SHOP}/tables/u", code=code).json["message"]


def test_refusals_about_keys_and_the_last_column_are_in_paimons_words(server):
    create(server, "u", fields=FIELDS[:1], primaryKeys=["id"])
    create(server, "v", fields=FIELDS[:1])
    for table, action, words in [
        ("u", "updateColumnNullability", "Cannot change nullability of primary key"),
        ("v", "dropColumn", "Cannot drop all fields in table"),
    ]:
        change = {"action": action, "fieldNames": ["id"], "newNullability": True}
        reply = alter(server, change, table=f"{SHOP}/tables/{table}", code=400)
        assert words in reply.json["message"]


def test_a_message_that_java_takes_for_a_format_has_no_percent_sign(server):
    wide = "\N{FULLWIDTH PERCENT SIGN}"
    assert f"é{wide}d{wide}" in alter(server, {"action": "é%d%"}, code=501).json["message"]
    assert f"5{wide}" in alter(server, set_option("bucket", "5%"), code=400).json["message"]
    assert "a%" in server("GET", f"{SHOP}/tables/a%25", code=404).json["message"]


def test_an_object_table_is_served_with_its_own_folder(server, tarn):
    def place(name, path):
        options = ("--option", "type=object-table", "--option", f"path={path}")
        tarn("table", "create", f"shop.{name}", *options)
        table = server("GET", f"{SHOP}/tables/{name}").json
        return table["path"], table["isExternal"]

    assert place("pictures", tarn.cwd / "pictures") == (f"{tarn.cwd}/pictures", True)
    # As Java leaves it after a rename.
    assert place("new", f"{tarn.warehouse}/shop.db/old") == (f"{tarn.warehouse}/shop.db/new", False)


def test_a_column_is_named_by_steps_whatever_they_hold(server):
    inner = {"type": "ROW", "fields": [{"id": 0, "name": "x", "type": "INT"}]}
    row = {"type": "ROW", "fields": [{"id": 0, "name": "b`.c", "type": inner}]}
    alter(
        server,
        {"action": "addColumn", "fieldNames": ["a.b"], "dataType": row, "move": {"type": "FIRST"}},
        {"action": "renameColumn", "fieldNames": ["a.b", "b`.c", "x"], "newName": "y"},
    )
    first = server("GET", T).json["schema"]["fields"][0]
    (outer,) = first["type"]["fields"]
    assert (first["name"], outer["name"]) == ("a.b", "b`.c")
    assert [field["name"] for field in outer["type"]["fields"]] == ["y"]


def test_schemas_are_listed_and_roll_back_only_while_nothing_needs_them(server, tarn):
    alter(server, set_option("k", "1"))
    load(tarn, 1)
    alter(server, {"action": "addColumn", "fieldNames": ["x"], "dataType": "INT"})
    listed = pages(server, f"{T}/schemas", "schemas", maxResults=2)
    assert [[schema["id"] for schema in page] for page in listed] == [[2, 1], [0]]
    assert server("GET", f"{T}/schemas/LATEST").json["schema"] == tarn.json(
        "table", "show", "shop.t"
    )
    assert server("GET", f"{T}/schemas/EARLIEST").json["schema"] == listed[1][0]
    refused = server("POST", f"{T}/rollback-schema", {"schemaId": 0}, code=409)
    assert "schema 1 is still referenced" in refused.json["message"]
    server("POST", f"{T}/rollback-schema", {"schemaId": 3}, code=400)
    assert server("GET", T).json["schemaId"] == 2
    server("POST", f"{T}/rollback-schema", {"schemaId": 1})
    assert (server("GET", T).json["schema"]["fields"], ids(tarn)) == (FIELDS, [1])


# ---- Commits ----


def test_a_commit_that_is_sent_again_makes_one_snapshot(server, tarn):
    load(tarn, 1)
    base = server("GET", f"{T}/snapshot").json["snapshot"]["snapshot"]
    ours, rival = prepare(tarn, 2) | {"novel": [1]}, prepare(tarn, 3)
    request = {"tableId": server("GET", T).json["id"], "baseSnapshotUuid": base["uuid"]}
    assert commit(server, ours, baseSnapshotUuid="another") == {"success": False}
    assert commit(server, ours | {"id": 3}) == {"success": False}
    assert commit(server, ours, **request) == {"success": True}
    assert commit(server, rival, **request) == {"success": False}
    assert commit(server, ours, **request) == {"success": True}
    assert (ids(tarn), server("GET", f"{T}/snapshots/2").json["snapshot"]) == ([1, 2], ours)
    load(tarn, 4)
    assert commit(server, ours, **request) == {"success": True}
    assert ids(tarn) == [1, 2, 4]

    # Told that it had lost, a client would delete manifests that snapshot 3 needs.
    (tarn.warehouse / "shop.db/t/snapshot/snapshot-2").unlink()
    commit(server, ours, code=500, **request)


def test_one_of_many_commits_on_a_base_wins_on_every_backend(tarn_everywhere):
    tarn = tarn_everywhere
    with serving(tarn) as server:
        server("POST", f"{ROOT}/databases", {"name": "shop"})
        create(server, "t")
        rivals = [prepare(tarn, number) for number in range(3)]
        with ThreadPoolExecutor(6) as pool:
            won = list(pool.map(lambda snapshot: commit(server, snapshot)["success"], rivals * 2))
    assert won[:3] == won[3:]
    assert ids(tarn) == [number for number in range(3) if won[number]] != []


def test_a_commit_brings_an_index_up_to_date(server, tarn):
    load(tarn, 1)
    snapshot = prepare(tarn, 2)
    tarn("index", "shop.t")
    commit(server, snapshot)
    status = tarn.json("index", "shop.t", "--status")
    assert status["indexed_snapshot"] == 2, status


def test_a_commit_that_would_harm_the_table_is_refused(server, tarn):
    load(tarn, 1)
    old_id = server("GET", T).json["id"]
    snapshot = prepare(tarn, 2)
    before = files(tarn.warehouse)
    names = ["baseManifestList", "deltaManifestList", "changelogManifestList", "indexManifest"]
    faults = [{key: name} for key in names for name in ("absent", "../schema/schema-0", "..")]
    faults += [{"statistics": "../../x"}, {"schemaId": 1}, {"id": 0}, {"commitKind": None}]
    faults += [{"deltaManifestListSize": 1}, {"baseManifestListSize": 1}]
    for fault in faults:
        commit(server, snapshot | fault, code=400)
    assert commit(server, snapshot, code=404, tableId="0" * 16)["resourceType"] == "TABLE"
    assert files(tarn.warehouse) == before

    server("POST", f"{T}/replace", {"schema": {"fields": FIELDS[:1]}})
    assert "replaced" in commit(server, snapshot | {"id": 3, "schemaId": 1}, code=400)["message"]
    server("DELETE", T)
    create(server, "t")
    commit(server, snapshot | {"id": 1}, code=404, tableId=old_id)


def test_a_commit_whose_manifest_is_missing_is_refused(server, tarn):
    snapshot = prepare(tarn, 1)
    (manifest,) = (tarn.warehouse / "shop.db/t/manifest").glob("manifest-[!l]*")
    manifest.unlink()
    assert manifest.name in commit(server, snapshot, code=400)["message"]
    assert ids(tarn) == []


@pytest.mark.parametrize("merge_at", ["2", "30"])
def test_a_commit_on_a_rolled_back_base_loses_even_without_a_uuid(server, tarn, merge_at):
    alter(server, set_option("manifest.merge-min-count", merge_at))
    load(tarn, 1)
    load(tarn, 2)
    stale = prepare(tarn, 3)
    server("POST", f"{T}/rollback", {"instant": {"type": "snapshot", "snapshotId": 1}})
    load(tarn, 4)
    assert commit(server, stale) == {"success": False}
    assert commit(server, prepare(tarn, 5)) == {"success": True}
    tarn("delete", "shop.t", "--where", "id = 1")
    assert commit(server, prepare(tarn, 6)) == {"success": True}
    assert ids(tarn) == [4, 5, 6]


def test_bodies_that_wait_have_a_limit_on_their_parsed_size_together(tarn):
    tarn.options |= {"lock.enabled": "true", "lock-check-max-sleep": "50ms"}
    with serving(tarn) as server, closing(sqlite3.connect(tarn.uri, timeout=60)) as sql:
        server("POST", f"{ROOT}/databases", {"name": "shop"})
        create(server, "t")
        body = json.dumps({"snapshot": prepare(tarn, 1)}).encode().ljust(2 << 20)
        with sql:
            sql.execute(
                "INSERT INTO paimon_distributed_locks (lock_id, expire_time_seconds)"
                " VALUES ('jdbc.shop.t', 60)"
            )
        with ThreadPoolExecutor(9) as pool:
            sent = [pool.submit(server, "POST", f"{T}/commit", body, code=None) for _ in range(9)]
            first = next(as_completed(sent)).result()
            with sql:
                sql.execute("DELETE FROM paimon_distributed_locks")
        assert b"no room" in first.raw
        assert sorted(reply.result().code for reply in sent) == [200] * 8 + [503]
        server("POST", f"{T}/commit", body)


def test_a_table_on_s3_takes_commits_tags_and_a_drop(tmp_path, s3_options, s3_directory):
    tarn = Tarn(tmp_path, str(tmp_path / "catalog.db"), s3_directory, s3_options)
    with serving(tarn) as server:
        server("POST", f"{ROOT}/databases", {"name": "shop"})
        create(server, "t")
        table = server("GET", T).json
        assert table["path"] == f"{s3_directory}/shop.db/t"
        # A branch shares the table's manifests, so a snapshot of the table can be posted to it.
        server("POST", f"{T}/branches", {"branch": "b"})
        branch, snapshots = f"{T}%24branch_b", []
        for number in (1, 2):
            load(tarn, number)
            snapshots.append(server("GET", f"{T}/snapshot").json["snapshot"]["snapshot"])
        for index, succeeds in [(1, False), (0, True), (1, True), (0, True)]:
            assert commit(server, snapshots[index], branch, tableId=table["id"]) == {
                "success": succeeds
            }
        server("POST", f"{T}/tags", {"tagName": "one", "snapshotId": 1})
        server("POST", f"{T}/rollback", {"instant": {"type": "tag", "tagName": "one"}})
        assert (ids(tarn), ids(tarn, "--branch", "b")) == ([1], [1, 2])
        assert server("GET", f"{T}/schemas/0").json["schema"]["fields"] == FIELDS
        server("DELETE", T)
        create(server, "t")
        commit(server, snapshots[0], code=404, tableId=table["id"])
        server("DELETE", T)


def test_a_branch_takes_commits_and_alters_of_its_own(server, tarn):
    load(tarn, 1)
    server("POST", f"{T}/tags", {"tagName": "start"})
    server("POST", f"{T}/branches", {"branch": "b", "fromTag": "start"})
    branch, snapshot = f"{T}%24branch_b", prepare(tarn, 2)
    table_id = server("GET", T).json["id"]
    for _ in range(2):
        assert commit(server, snapshot, branch, tableId=table_id) == {"success": True}
    alter(server, set_option("k", "v"), table=branch)
    got = server("GET", branch).json
    assert (got["name"], got["id"], got["schema"]["options"]) == (
        "t$branch_b",
        table_id,
        {"k": "v"},
    )
    assert server("GET", T).json["schemaId"] == 0
    assert (ids(tarn), ids(tarn, "--branch", "b")) == ([1], [1, 2])

    server("POST", f"{branch}/replace", {"schema": {"fields": FIELDS}}, code=400)
    server("DELETE", branch, code=400)
    server("POST", f"{T}/branches/b/rename", {"toBranch": "c"})
    commit(server, snapshot, branch, code=404)
    assert server("GET", f"{T}/branches").json == {"branches": ["c"]}
    server("POST", f"{T}/branches/c/forward", {})
    server("DELETE", f"{T}/branches/c")
    assert (ids(tarn), server("GET", T).json["schemaId"]) == ([1, 2], 1)


@pytest.mark.parametrize(("table", "lock"), [("t", "t"), ("t$branch_b", "t"), ("t$branch_b",) * 2])
def test_a_commit_waits_for_the_lock_that_java_takes(tarn, table, lock):
    tarn.options |= {"lock.enabled": "true", "lock-acquire-timeout": "50ms"}
    with serving(tarn) as server, closing(sqlite3.connect(tarn.uri, isolation_level=None)) as sql:
        server("POST", f"{ROOT}/databases", {"name": "shop"})
        create(server, "t")
        server("POST", f"{T}/branches", {"branch": "b"})
        snapshot = prepare(tarn, 1)
        sql.execute(
            "INSERT INTO paimon_distributed_locks (lock_id, expire_time_seconds) VALUES (?, 480)",
            [f"jdbc.shop.{lock}"],
        )
        commit(server, snapshot, f"{SHOP}/tables/{table}", code=503)
        sql.execute("DELETE FROM paimon_distributed_locks")
        assert commit(server, snapshot, f"{SHOP}/tables/{table}") == {"success": True}


def test_no_request_names_a_path_outside_its_table(server, tarn):
    load(tarn, 1)
    create(server, "other")
    before = files(tarn.warehouse)
    away = "x/../../../other/schema/schema-0"
    for key, value in [
        ("path", str(tarn.warehouse / "shop.db/other")),
        ("data-file.external-paths", f"file://{tarn.cwd}"),
        ("global-index.external-path", f"file://{tarn.cwd}"),
        ("data-file.path-directory", "../other"),
        ("data-file.path-directory", str(tarn.cwd)),
        ("data-file.prefix", "../../other/"),
        ("changelog-file.format", away),
        ("file.format.per.level", f"0:{away}"),
        ("metadata.iceberg.hadoop-conf-dir", str(tarn.cwd)),
        ("scan.version", away),
        ("scan.fallback-branch", away),
    ]:
        create(server, "u", code=400, options={key: value})
        create(server, "u", code=400, options={key: value, "type": "object-table"})
        alter(server, set_option(key, value), code=400)
        schema = {"fields": FIELDS, "options": {key: value}}
        server("POST", f"{T}/replace", {"schema": schema}, code=400)
    for path, body in [
        (f"{ROOT}/databases", {"name": "../x"}),
        (f"{SHOP}/tables", {"identifier": named("../x"), "schema": {"fields": FIELDS}}),
        (f"{SHOP}/register", {"identifier": named(".."), "path": f"{tarn.warehouse}/shop.db/.."}),
        (f"{ROOT}/tables/rename", {"source": named("t"), "destination": named("../x")}),
        (f"{T}/tags", {"tagName": away}),
        (f"{T}/branches", {"branch": away}),
        (f"{T}/branches", {"branch": "b", "fromTag": away}),
        (f"{T}/rollback", {"instant": {"type": "tag", "tagName": away}}),
        (f"{T}/consumers/reset", {"consumerId": away}),
        (f"{T}/consumers/reset", {"consumerId": away, "nextSnapshotId": 1}),
        (f"{T}/branches/{quote_plus(away)}/forward", {}),
    ]:
        server("POST", path, body, code=400)
    for path in (f"{T}/tags/", f"{T}/branches/", f"{SHOP}/tables/", f"{ROOT}/databases/"):
        server("DELETE", path + quote_plus(away), code=400)
    for path in (f"{T}/tags/", f"{T}/snapshots/", f"{T}/schemas/"):
        server("GET", path + quote_plus(away), code=400)
    for path in (f"{SHOP}/tables/", f"{T}$branch_"):
        server("GET", path + quote_plus(away), code=404)
    assert files(tarn.warehouse) == before

    # A client sends back the options that it read, with the path that it added.
    table = server("GET", T).json
    table["schema"]["options"] = {"path": table["path"], "data-file.path-directory": "data"}
    server("POST", f"{T}/replace", {"schema": table["schema"]})
    assert server("GET", T).json["schema"]["options"] == {"data-file.path-directory": "data"}


# ---- Versions, partitions and views ----


def test_snapshots_tags_and_consumers_are_listed_in_pages(server, tarn):
    for number in range(3):
        load(tarn, number)
        server("POST", f"{T}/tags", {"tagName": f"v_{number}", "timeRetained": "1 d"})
        server("POST", f"{T}/consumers/reset", {"consumerId": f"c{number}", "nextSnapshotId": 1})
    server("POST", f"{T}/tags", {"tagName": "vx", "snapshotId": 1})
    server("POST", f"{T}/consumers/reset", {"consumerId": "c1"})
    listed = pages(server, f"{T}/snapshots", "snapshots", maxResults=2)
    assert [[snapshot["id"] for snapshot in page] for page in listed] == [[3, 2], [1]]
    for version in ("EARLIEST", "1", "vx", "v_0"):
        assert server("GET", f"{T}/snapshots/{version}").json["snapshot"] == listed[1][0]
    tags = pages(server, f"{T}/tags", "tags", maxResults=2, tagNamePrefix="v_")
    assert tags == [["v_0", "v_1"], ["v_2"]]
    assert server("GET", f"{T}/tags/v_0").json["tagTimeRetained"] == "PT24H"
    assert pages(server, f"{T}/consumers", "consumers", maxResults=1) == [
        [{"consumerId": "c0", "nextSnapshot": 1}],
        [{"consumerId": "c2", "nextSnapshot": 1}],
        [],
    ]

    def roll_back(snapshot, code, **more):
        body = {"instant": {"type": "snapshot", "snapshotId": snapshot}} | more
        return server("POST", f"{T}/rollback", body, code=code)

    assert missing(roll_back(9, 404)) == ("SNAPSHOT", "9")
    assert roll_back(1, 409, fromSnapshot=2).json["message"] == "Latest snapshot 3 is not 2"
    roll_back(2, 200, fromSnapshot=3)
    assert server("GET", f"{T}/snapshot").json["snapshot"]["recordCount"] == len(ids(tarn)) == 2


def test_partitions_are_those_that_have_files(server, tarn):
    server("DELETE", T)
    create(server, "t", partitionKeys=["day"])
    for day in ("a", "a/b", "b_", "bc"):
        load(tarn, 1, 2, day=day)

    def days(**query):
        listed = pages(server, f"{T}/partitions", "partitions", **query)
        return [[partition["spec"]["day"] for partition in page] for page in listed]

    assert days(maxResults=3) == [["bc", "b_", "a/b"], ["a"]]
    assert days(partitionNamePattern="day=a") == [["a"]]
    assert days(partitionNamePattern="day=a/%") == [["a/b"]]
    assert days(partitionNamePattern="day=b_%") == [["b_"]]
    specs = [{"day": "a/b"}, {"day": "none"}, {"day": "a", "id": "1"}, {}]
    (found,) = server("POST", f"{T}/partitions/list-by-names", {"specs": specs}).json["partitions"]
    assert (found["spec"], found["recordCount"], found["fileCount"]) == (specs[0], 2, 1)
    created = server("POST", f"{T}/partitions", {"partitionSpecs": specs}).json
    assert created == {"created": [], "existed": specs[:1]}
    server("POST", f"{T}/partitions/drop", {"partitionSpecs": specs}, code=501)
    assert len(ids(tarn)) == 8


def test_a_view_is_the_one_that_the_command_sees(server, tarn):
    schema = {"fields": FIELDS, "query": "Q", "dialects": {}, "comment": None, "options": {}}
    server("POST", f"{SHOP}/views", {"identifier": named("t"), "schema": schema}, code=409)
    server("POST", f"{SHOP}/views", {"identifier": named("v"), "schema": schema})
    dialect = {"action": "addDialect", "dialect": "spark", "query": "S"}
    alter(server, dialect, table=f"{SHOP}/views/v")
    again = alter(server, set_option("k", "v"), dialect, table=f"{SHOP}/views/v", code=409)
    assert missing(again) == ("DIALECT", "spark")
    server("POST", f"{ROOT}/views/rename", {"source": named("v"), "destination": named("w")})
    assert server("GET", f"{SHOP}/views/w").json["schema"] == schema | {"dialects": {"spark": "S"}}
    assert tarn("view", "show", "shop.w", "--dialect", "spark").out == "S\n"
    assert missing(server("GET", f"{SHOP}/tables/w", code=404))[0] == "TABLE"
    server("DELETE", f"{SHOP}/views/t", code=404)
    server("DELETE", f"{SHOP}/views/w")


def test_what_the_catalog_lacks_answers_as_clients_expect(server):
    assert pages(server, f"{SHOP}/functions", "functions") == [[]]
    assert missing(server("GET", f"{SHOP}/functions/f", code=404)) == ("FUNCTION", "f")
    server("POST", f"{SHOP}/functions", {"name": "f"}, code=501)
    assert server("POST", f"{T}/auth", {"select": ["id"]}).json == {}
    for path in (f"{T}/token", f"{ROOT}/permissions"):
        server("GET", path, code=501)


def mutations(value):
    """The value with each of its parts in turn left out, or of another type."""
    yield from (None, 1.5, [None])
    if isinstance(value, dict):
        for key, member in value.items():
            yield {other: kept for other, kept in value.items() if other != key}
            yield from (value | {key: mutated} for mutated in mutations(member))
    elif isinstance(value, list):
        yield from ([mutated] for mutated in mutations(value[0]))


def test_a_member_of_the_wrong_type_is_never_a_failure_of_the_server(server, tarn):
    load(tarn, 1)
    schema = {"fields": FIELDS[:1], "primaryKeys": ["no"], "options": {"k": "v"}, "comment": "c"}
    move = {"type": "AFTER", "fieldName": "id", "referenceFieldName": "no"}
    for path, body in [
        (SHOP, {"removals": ["k"], "updates": {"k": "v"}}),
        (f"{SHOP}/tables", {"identifier": named("t"), "schema": schema}),
        (f"{SHOP}/views", {"identifier": named("t"), "schema": schema | {"query": "Q"}}),
        (f"{SHOP}/register", {"identifier": named("t"), "path": "p"}),
        (T, {"changes": [{"action": "addColumn", "fieldNames": ["id"], "dataType": "INT"}]}),
        (T, {"changes": [{"action": "updateColumnPosition", "move": move}]}),
        (f"{T}/commit", {"tableId": None, "baseSnapshotUuid": "u", "snapshot": {"id": 1}}),
        (f"{T}/rollback", {"instant": {"type": "snapshot", "snapshotId": 9}, "fromSnapshot": 9}),
        (f"{T}/tags", {"tagName": "v", "snapshotId": 1, "timeRetained": "1s"}),
        (f"{T}/partitions/list-by-names", {"specs": [{"day": "a"}]}),
        (f"{T}/partitions/list-by-filter", {"maxResults": 1, "pageToken": "p"}),
    ]:
        for mutated in mutations(body):
            reply = server("POST", path, json.dumps(mutated).encode(), code=None)
            assert reply.code in (200, 400, 404, 409), (path, mutated, reply.raw)
    assert ids(tarn) == [1]
