"""The migrate command."""

import json
import resource
import signal
import subprocess
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from devkit.databases import Database


def run_script(database, script):
    """Through the database's own client, as an owner would."""
    parts = urlsplit(database.uri)
    if database.backend == "sqlite":
        client = ["sqlite3", "-bail", database.uri]
    elif database.backend == "postgresql":
        client = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", database.uri]
    else:
        client = ["mariadb", "--no-defaults", f"-h{parts.hostname}", f"-P{parts.port}"]
        client += [f"-u{parts.username}", f"-p{parts.password}", parts.path[1:]]
    subprocess.run(client, input=script.encode(), stdout=subprocess.DEVNULL, check=True)


def states(tarn):
    return {migration["state"] for migration in tarn.json("migrate", "status")}


def test_the_script_does_what_up_would(tarn_everywhere, database):
    tarn = tarn_everywhere
    script = tarn("migrate", "sql").out
    assert tarn.json("migrate", "sql") == {"sql": script}
    assert states(tarn) == {"pending"}
    run_script(database, script)
    run_script(database, script)
    assert states(tarn) == {"applied"}
    assert tarn.json("migrate", "up") == []
    assert tarn("migrate", "sql").out == "-- No migration is pending.\n"


@pytest.mark.parametrize("backend", ["postgresql", "mysql"])
def test_after_the_script_a_role_without_create_can_do_everything(java_lake, new_database, backend):
    database = new_database(backend)
    parts = urlsplit(database.uri)
    role = parts.path[1:]
    login = parts._replace(netloc=f"{role}:secret@{parts.hostname}:{parts.port}").geturl()
    if backend == "postgresql":
        database.query(f"CREATE USER {role} PASSWORD 'secret'")
        database.query("REVOKE ALL ON SCHEMA public FROM PUBLIC")
    else:
        database.query(f"CREATE USER {role} IDENTIFIED BY 'secret'")
    owner = replace(java_lake, uri=database.uri)
    user = replace(java_lake, uri=login, options={"lock.enabled": "true"})
    try:
        run_script(database, owner("migrate", "sql", "--role", role).out)
        java_lake("migrate", "copy", "--to-uri", login)
        user("db", "create", "mine")
        user("table", "create", "mine.t", "--columns", "v VARIANT", "--option", "k=v")
        user("view", "create", "mine.v", "--columns", "a INT", "--query", "SELECT 1")
        user("index", "shop.events", "--deep")
        user("db", "drop", "mine", "--cascade")
        assert user.json("migrate", "up") == []

        database.query("DROP TABLE paimon_views")
        assert "tarn migrate sql" in user("migrate", "up", code=1).err
    finally:
        if backend == "postgresql":
            database.query(f"DROP OWNED BY {role}")
        database.query(f"DROP USER {role}")


def test_runners_take_turns(tarn_everywhere):
    runners = [tarn_everywhere.start("migrate", "up", "--json") for _ in range(4)]
    applied = [json.loads(runner.communicate()[0]) for runner in runners]
    assert sorted(map(bool, applied)) == [False, False, False, True]


def test_the_java_catalog_and_its_index_go_round_every_backend(java_lake, new_database):
    java_lake("index", "shop.events", "--deep")
    plan = ("plan", "shop.events", "--where", "payload.user.id = 4100")
    dump, files = java_lake("migrate", "export").raw, java_lake.json(*plan)["files"]
    assert len(files) < 6

    source = java_lake
    for backend in ("postgresql", "mysql", "sqlite"):
        target = replace(java_lake, uri=new_database(backend).uri)
        report = source.json("migrate", "copy", "--to-uri", target.uri)
        assert [report[key] for key in ("databases", "tables", "views", "indexes")] == [2, 5, 2, 1]
        assert target("migrate", "export").raw == dump
        assert target.json(*plan)["files"] == files
        source = target


def test_copy_flags(java_lake, tmp_path):
    source = Database("sqlite", java_lake.uri)
    before = (java_lake.cwd / "catalog.db").read_bytes()
    target = replace(java_lake, uri=str(tmp_path / "new/copy.db"), options={"catalog-key": "k"})
    copy = ("migrate", "copy", "--to-uri", target.uri, "--to-catalog-key", "k")
    some = ("--include", "shop.s*", "--include", "reports", "--exclude", "*.bare")

    assert java_lake(*copy, "--dry-run").out.startswith("Would copy 2 databases, 5 tables, 2 views")
    assert not (tmp_path / "new").exists()
    assert java_lake(*copy, *some).out == "Copied 2 databases, 1 table, 1 view and 0 indexes.\n"
    assert target.json("table", "list", "shop") == ["sales"]
    assert (java_lake.cwd / "catalog.db").read_bytes() == before

    source.query("UPDATE paimon_views SET view_schema = view_schema || ' '")
    assert "view shop.sales_view is different" in java_lake(*copy, code=4).err
    assert java_lake.json(*copy, "--on-conflict", "skip")["skipped"] == 1
    assert java_lake.json(*copy, "--on-conflict", "replace")["replaced"] == 1
    assert "fail, skip or replace" in java_lake(*copy, "--on-conflict", "merge", code=2).err
    assert "--to-uri" in java_lake("migrate", "copy", code=2).err
    replace(java_lake, uri="typo.db")(*copy, code=3)


def test_the_target_gets_its_own_login_and_never_the_sources(java_lake, new_database):
    parts = urlsplit(new_database("postgresql").uri)
    uri = f"postgresql://{parts.username}@{parts.hostname}:{parts.port}{parts.path}"
    copy = ("migrate", "copy", "--to-uri", uri)
    java_lake(*copy, "-o", f"jdbc.password={parts.password}", code=1)
    java_lake(*copy, "--to-option", f"jdbc.password={parts.password}")


def test_a_dump_survives_an_editor(java_lake, tarn):
    java_lake("db", "create", "é😀")
    dump = java_lake("migrate", "export").out
    lines = [json.dumps(json.loads(line), sort_keys=True) for line in dump.splitlines()]
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be"):
        (tarn.cwd / "dump").write_bytes("\r\n\r\n".join(lines).encode(encoding))
        report = tarn.json("migrate", "import", "dump")
        assert report["identical"] == (0 if encoding == "utf-8" else len(lines) - 2)
    (tarn.cwd / "dump").write_bytes("\r".join(lines).encode())
    assert tarn.json("migrate", "import", "dump")["identical"] == len(lines) - 2
    assert tarn("migrate", "export").out == dump


def test_a_bad_dump_imports_nothing(java_lake, tarn):
    dump = java_lake("migrate", "export").out
    damaged = dump.replace("data-team", "data-tean")
    assert "line 4 of the dump" in tarn("migrate", "import", "-", stdin=damaged, code=2).err
    assert "missing.jsonl" in tarn("migrate", "import", "missing.jsonl", code=3).err
    tarn("migrate", "import", "-", "--dry-run", stdin=dump)
    assert not (tarn.cwd / "catalog.db").exists()
    tarn("migrate", "import", "-", "--include", "reports", stdin=dump)
    assert tarn.json("db", "list") == ["reports"]


def dump_of_views(views, text):
    line = {"type": "view", "database": "d", "schema": text}
    lines = [line | {"name": f"v{number}"} for number in range(views)]
    lines = [{"format": "tarn-catalog", "version": 1}, *lines, {"type": "end", "objects": views}]
    return "\n".join(map(json.dumps, lines)).encode()


# SQLite writes before the commit only when its cache of 16 MiB is full.
@pytest.mark.parametrize("views", [1, 40], ids=["at the commit", "before it"])
def test_an_import_that_runs_out_of_space_leaves_nothing(tarn, views):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    tarn("migrate", "up")
    process = tarn.start("migrate", "import", "-", stdin=subprocess.PIPE, preexec_fn=limit_files)
    assert b"disk" in process.communicate(dump_of_views(views, "x" * 500_000))[1]
    assert process.returncode == 1
    assert tarn.json("db", "list") == []
    tarn("migrate", "import", "-", stdin=dump_of_views(1, "x" * 500_000))


def test_text_that_postgresqls_encoding_lacks_is_found_by_a_dry_run(tarn, new_database):
    server = new_database("postgresql")
    name = f"{urlsplit(server.uri).path[1:]}_latin"
    server.query(f"CREATE DATABASE {name} ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    try:
        tarn = replace(tarn, uri=urlsplit(server.uri)._replace(path=f"/{name}").geturl())
        polish = dump_of_views(1, "ł")
        refusal = tarn("migrate", "import", "-", "--dry-run", stdin=polish, code=2).err
        assert "view d.v0 does not fit" in refusal
        tarn("migrate", "import", "-", stdin=dump_of_views(1, "é" * 500))
        assert "é" * 500 in tarn("migrate", "export").out
    finally:
        server.query(f"DROP DATABASE {name} WITH (FORCE)")


def test_a_doubled_backtick_in_a_pattern_stands_for_one(tarn):
    for name in ("`a``b`", "ab"):
        tarn("db", "create", name)
    dump = tarn("migrate", "export", "--exclude", "`a``b`").out
    assert '"database":"ab"' in dump
    assert '"database":"a`b"' not in dump
