"""`tarn serve` as a server: addresses, tokens, TLS, limits, signals, the log and the indexer."""

import json
import re
import select
import signal
import socket
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from devkit.command import Tarn
from devkit.server import serving, wait_until

PLAN = "/tarn/v1/plan"
EVENTS = {"database": "shop", "table": "events"}
ONE_FILE = EVENTS | {"where": "payload.user.id = 2100"}
READER, WRITER = "reader-5f1c9e", "writer-b07a33"


@pytest.fixture
def tokens(tmp_path):
    path = tmp_path / "tokens"
    path.write_text(f"\ufeff# for the tests\r\n{READER} read\r\n\n  {WRITER}\twrite")
    return path


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=60)


def read_to_end(connection):
    with connection.makefile("rb") as stream:
        return stream.read()


def plan_head(*headers):
    return "\r\n".join([f"POST {PLAN} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


# ---- Starting ----


def test_it_says_where_it_listens_and_creates_nothing(tarn):
    with tarn.start("serve", "--listen", "localhost:0") as process:
        line = process.stdout.readline().decode()
        process.send_signal(signal.SIGINT)
    assert re.fullmatch(r"Listening on http://127\.0\.0\.1:[1-9]\d*\n", line)
    assert process.returncode == 0
    with serving(tarn, "--index") as server:
        assert server("GET", "/healthz").json == {"status": "ok"}
        assert server("HEAD", "/healthz").raw == b""
    assert list(tarn.cwd.iterdir()) == []


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--listen", "0.0.0.0:0"], "needs --tokens"),
        (["--listen", "[::]:0"], "needs --tokens"),
        (["--listen", "8181"], "is not HOST:PORT"),
        (["--listen", "127.0.0.1:65536"], "is not HOST:PORT"),
        (["--listen", "::1:0"], "is not HOST:PORT"),
        (["--tls-cert", "cert.pem"], "go together"),
        (["--tls-cert", "cert.pem", "--tls-key", "key.pem"], "cannot open cert.pem"),
        (["--tokens", "missing"], "cannot open the tokens file"),
        (["--interval", "5"], "needs --index"),
    ],
)
def test_bad_flags_are_refused(tarn, flags, message):
    assert message in tarn("serve", *flags, code=2).err


def test_it_needs_a_warehouse_and_a_free_port(tarn):
    assert "needs a warehouse" in replace(tarn, warehouse=None)("serve", code=2).err
    with serving(tarn) as server:
        assert "in use" in tarn("serve", "--listen", f"127.0.0.1:{server.port}", code=1).err


# ---- Tokens ----


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hunter2\n", "line 1: expected"),
        ("a read\nwrite hunter2\n", "line 2: expected"),
        ("hunter2 read\nhunter2 write\n", "line 2: this token is on an earlier line"),
        ("hunter2é read\n", "printable ASCII"),
        ("hunter2" * 100 + " read\n", "at most 512"),
        ("h\0u\0 read\n", "NUL"),
        ("# nobody\n", "has no token"),
    ],
)
def test_a_faulty_tokens_file_is_refused_and_not_quoted(tarn, tokens, text, message):
    tokens.write_text(text)
    error = tarn("serve", "--tokens", tokens, code=2).err
    assert message in error and "hunter2" not in error


def test_only_a_whole_token_is_let_in_and_none_is_logged(java_lake, tokens):
    with serving(java_lake, "--tokens", tokens) as server:
        server("GET", "/healthz")
        for path in ("/metrics", "/v1/config", "/nowhere", "/%zz", f"/metrics?token={READER}"):
            assert server("GET", path, code=401).headers["WWW-Authenticate"] == "Bearer"
        wrong = ["", READER, f"Basic {READER}", "Bearer ", f"Bearer {READER} x", "Bearer #"]
        wrong += [f"Bearer {t}" for t in (READER[:-1], READER + "x", READER.upper(), "x" * 600)]
        for header in wrong:
            server("POST", PLAN, EVENTS, headers={"Authorization": header}, code=401)
        # The refusal arrives although the body is far larger than a socket's buffers.
        server("POST", PLAN, b" " * (8 << 20), code=401)
        for header in (f"Bearer {READER}", f"bearer  {WRITER}"):
            server("POST", PLAN, EVENTS, headers={"Authorization": header, "Host": "lake"})
        metrics = replace(server, token=READER)("GET", "/metrics").raw.decode()
        server.stop()
        assert READER[:-1] not in server.log + metrics and WRITER not in server.log + metrics


def test_sighup_reloads_the_tokens_unless_the_file_is_faulty(tarn, tokens):
    def reload(text, logged):
        tokens.write_text(text)
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: logged in server.log)
        return [
            replace(server, token=token)("GET", "/metrics", code=None).code
            for token in (READER, "fresh")
        ]

    with serving(tarn, "--tokens", tokens) as server:
        assert reload("fresh\n", "kept the old tokens") == [200, 401]
        assert reload("fresh read\n", "tokens: 1 in all") == [401, 200]
        assert reload("", "tokens: 0 in all") == [401, 401]
        assert "fresh" not in server.log


def test_without_tokens_a_web_page_is_refused(java_lake):
    with serving(java_lake) as server:
        for headers in (
            {"Origin": "null"},
            {"Host": "shop.example"},
            {"Host": "127.0.0.1.example"},
        ):
            server("POST", PLAN, EVENTS, headers=headers, code=403)
        for host in ("localhost", "LOCALHOST:80", "127.0.0.2:8181", "[::1]:8181"):
            server("POST", PLAN, EVENTS, headers={"Host": host})


def test_tls(java_lake, tmp_path):
    def make_certificate(name):
        files = tmp_path / f"{name}.pem", tmp_path / f"{name}.key"
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=t"
        more = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", files[0], "-keyout", files[1]]
        subprocess.run([*command.split(), *more], check=True, capture_output=True)
        return files

    (certificate, key), (_, other_key) = make_certificate("ours"), make_certificate("other")
    with serving(java_lake, "--tls-cert", certificate, "--tls-key", key) as server:
        assert server.url.startswith("https://")
        with pytest.raises(ConnectionError):
            replace(server, url=server.url.replace("https", "http"))("GET", "/healthz")
        server.tls = ssl.create_default_context(cafile=certificate)
        assert server("POST", PLAN, EVENTS).json["filesTotal"] == 6
    flags = ("--listen", "127.0.0.1:0", "--tls-cert", certificate, "--tls-key", other_key)
    assert "belong together" in java_lake("serve", *flags, code=2).err


# ---- Requests ----


def test_malformed_requests_get_the_protocols_error(java_lake):
    deep, wide = b'{"a":' + b"[" * 100_000, b'{"a":[' + b"{}," * 1_000_000 + b"{}]}"
    bodies = [b"", b"{", b"[]", b"{} x", b'{"a":1,"a":2}', b'{"a":"\\u0000"}', b'{"\xff":1}', deep]
    with serving(java_lake) as server:
        for body in [*bodies, b'{"a":9223372036854775808}']:
            error = server("POST", PLAN, body, code=400).json
            assert error["code"] == 400 and "JSON" in error["message"]
        assert "128 MiB" in server("POST", PLAN, wide, code=400).json["message"]
        many = "&".join(f"p{number}=1" for number in range(65))
        for path in ("/%", "/%0", "/%00", "/healthz?a=%g0", "/a" * 17, f"/healthz?{many}"):
            server("GET", path, code=400)
        for path, code in [("/", 404), ("/healthz/", 404), ("/tarn%2Fv1/plan", 404), (PLAN, 405)]:
            server("GET", path, code=code)
        server("GET", "/v1/no/such/operation", code=501)
        server("GET", "//health%7A?&=&a")
        error = server("POST", PLAN, EVENTS | {"table": "nö"}, code=404).json
        assert (error["resourceType"], error["resourceName"]) == ("TABLE", "nö")


def test_a_tables_columns_are_sent_as_they_are_stored(tarn):
    awkward = '\\"fields": [}] é \\'
    columns = f"fields ROW<fields INT COMMENT '{awkward}'>, `]` INT"
    tarn("db", "create", "schema")
    tarn("table", "create", "schema.fields", "--columns", columns, "--comment", awkward)
    file = tarn.warehouse / "schema.db/fields/schema/schema-0"
    stored = json.loads(file.read_text())
    reordered = json.dumps({"later": {"fields": [1]}, "also": "fields"} | stored)
    with serving(tarn) as server:
        for text in (file.read_text(), reordered, reordered.replace("fields", "\\u0066ields")):
            file.write_text(text)
            schema = server("GET", "/v1/tarn/databases/schema/tables/fields").json["schema"]
            assert (schema["fields"], schema["comment"]) == (stored["fields"], awkward)


def test_bodies_and_headers_have_limits(java_lake):
    limit = 16 << 20
    with serving(java_lake) as server:
        server("POST", PLAN, json.dumps(EVENTS).encode().ljust(limit))
        with connect(server) as connection:
            connection.sendall(plan_head(f"Content-Length: {limit + 1}", "Expect: 100-continue"))
            assert read_to_end(connection).startswith(b"HTTP/1.1 413")
        with closing(server.connect()) as connection:
            connection.request("POST", PLAN, iter([b" " * limit, json.dumps(EVENTS).encode()]))
            assert connection.getresponse().status == 413
        server("GET", "/healthz", headers={"X-Long": "x" * 8000})
        with connect(server) as connection, suppress(ConnectionError):
            connection.sendall(plan_head("X-Long: " + "x" * 40_000))
            assert connection.recv(12) in (b"HTTP/1.1 431", b"")
        wait_until(lambda: server.metrics()["tarn_requests_in_flight"] == 1)


def test_the_log_has_one_escaped_line_for_each_request(java_lake):
    with serving(java_lake) as server:
        size = len(server("POST", PLAN, EVENTS).raw)
        wait_until(lambda: server.log)
        with connect(server) as connection:
            connection.sendall(b"GET /\x1b[2J\xc3\xb6\\%0A?secret HTTP/1.0\r\n\r\n")
            read_to_end(connection)
        wait_until(lambda: server.log.count("\n") == 2)
        first, second = server.log.splitlines()
    start = r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z 127\.0\.0\.1:\d+"
    assert re.fullmatch(rf"{start} POST {PLAN} 200 {size} [\d.]+ms", first)
    assert r" GET /\x1b[2J\xc3\xb6\x5c%0A 404 " in second and "secret" not in second


def test_metrics_count_concurrent_requests_and_skipped_files(java_lake):
    def plan_often(_):
        with closing(server.connect()) as connection:
            for _ in range(5):
                connection.request("POST", PLAN, json.dumps(ONE_FILE))
                assert json.load(connection.getresponse())["filesKept"] == 1

    java_lake("index", "shop.events", "--deep")
    with serving(java_lake) as server:
        with ThreadPoolExecutor(20) as pool:
            list(pool.map(plan_often, range(20)))
        server("GET", "/nowhere", code=404)
        wait_until(lambda: server.metrics()["tarn_requests_in_flight"] == 1)
        metrics = server.metrics()
    assert metrics['tarn_requests_total{route="plan",code="200"}'] == 100
    assert metrics['tarn_requests_total{route="none",code="404"}'] == 1
    assert metrics["tarn_plan_files_kept_total"] == 100
    assert metrics["tarn_plan_files_skipped_total"] == 500
    buckets = [count for name, count in metrics.items() if '_bucket{route="plan"' in name]
    assert buckets == sorted(buckets) and buckets[-2:] == [100, 100]
    assert metrics['tarn_request_duration_seconds_sum{route="plan"}'] > 0


def test_sigterm_finishes_a_request_and_takes_no_new_connection(java_lake):
    body = json.dumps(EVENTS).encode()
    with serving(java_lake) as server, connect(server) as busy, connect(server) as idle:
        busy.sendall(plan_head(f"Content-Length: {len(body)}") + body[:5])
        wait_until(lambda: server.metrics()["tarn_requests_in_flight"] == 2)
        server.process.terminate()
        wait_until(lambda: "stopping" in server.log)
        with pytest.raises(ConnectionRefusedError):
            connect(server)
        busy.sendall(body[5:])
        head, _, answer = read_to_end(busy).partition(b"\r\n\r\n")
        assert b"Connection: close" in head and json.loads(answer)["filesTotal"] == 6
        assert read_to_end(idle) == b""
        server.process.wait(60)


def test_a_second_sigterm_ends_a_wait_for_a_lock(new_database, tmp_path):
    database = new_database("postgresql")
    tarn = Tarn(tmp_path, database.uri, tmp_path / "warehouse")
    tarn("db", "create", "shop")
    tarn("table", "create", "shop.events", "--columns", "id INT")
    waiting = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'paimon_tables'::regclass"
    with (
        serving(tarn) as server,
        closing(database.connect()) as holder,
        ThreadPoolExecutor() as pool,
    ):
        holder.cursor().execute("BEGIN; LOCK TABLE paimon_tables")
        drop = pool.submit(server, "DELETE", "/v1/tarn/databases/shop/tables/events", code=503)
        wait_until(lambda: database.query(waiting))
        server.process.terminate()
        wait_until(lambda: "stopping" in server.log)
        server.stop()
        drop.result()
    assert tarn.json("table", "list", "shop") == ["events"]


# ---- A database that is down ----


@contextmanager
def relay(port, uri):
    """While it lasts, a local port leads to the database. Its end breaks every connection."""
    target = urlsplit(uri)
    peers = {}
    is_over = threading.Event()

    def pump():
        while not is_over.is_set():
            for ready in select.select([listener, *peers], [], [], 0.02)[0]:
                if ready is listener:
                    near = listener.accept()[0]
                    far = socket.create_connection((target.hostname, target.port))
                    peers.update({near: far, far: near})
                elif data := ready.recv(1 << 16):
                    peers[ready].sendall(data)
                else:
                    peers.pop(ready).shutdown(socket.SHUT_WR)

    with socket.create_server(("127.0.0.1", port)) as listener:
        thread = threading.Thread(target=pump)
        thread.start()
        try:
            yield
        finally:
            is_over.set()
            thread.join()
            for connection in peers:
                connection.close()


@pytest.mark.parametrize("backend", ["postgresql", "mysql"])
def test_a_database_that_is_down_is_503_until_it_is_back(new_database, tmp_path, backend):
    uri = new_database(backend).uri
    tarn = Tarn(tmp_path, uri, tmp_path / "warehouse")
    tarn("db", "create", "shop")
    tarn("table", "create", "shop.events", "--columns", "id INT")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    relayed = replace(tarn, uri=uri.replace(f":{urlsplit(uri).port}/", f":{port}/"))
    with serving(relayed, "--index") as server:
        for _ in range(2):
            error = server("POST", PLAN, EVENTS, code=503).raw.decode()
            server("GET", "/healthz", code=503)
            with relay(port, uri):
                server("POST", PLAN, EVENTS)
                server("GET", "/healthz")
        assert urlsplit(uri).password not in error + server.log


# ---- The indexer ----


def is_deep(tarn, table):
    status = tarn.json("index", table, "--status")
    return status["files_deep"] == status["files_total"] and not status["snapshots_behind"]


def test_polling_indexes_every_table_and_other_writers_commits(java_lake):
    with serving(java_lake, "--index", "--interval", 1) as server:
        wait_until(lambda: server("POST", PLAN, ONE_FILE).json["filesKept"] == 1)
        file = java_lake.json("files", "list", "shop.events")[0]["path"]
        java_lake("files", "add", "shop.events", file)
        wait_until(lambda: is_deep(java_lake, "shop.events"))
        wait_until(lambda: server.metrics()["tarn_index_tables_behind"] == 0)
        metrics = server.metrics()
        assert metrics["tarn_index_lag_seconds"] == metrics["tarn_index_failures_total"] == 0
        assert metrics["tarn_index_files_total"] >= 7
        assert "warning" not in server.log


def test_a_file_that_cannot_be_read_shows_as_lag_until_it_can(java_lake):
    file = next(java_lake.warehouse.glob("shop.db/events/**/*.parquet"))
    away = file.rename(java_lake.cwd / "away")
    with serving(java_lake, "--index", "--interval", 1) as server:
        wait_until(lambda: "cannot index shop.events" in server.log)
        wait_until(lambda: server.metrics()["tarn_index_tables_behind"] == 1)
        time.sleep(0.1)
        assert server.metrics()["tarn_index_lag_seconds"] >= 0.1
        away.rename(file)
        wait_until(lambda: server.metrics()["tarn_index_tables_behind"] == 0)
        assert is_deep(java_lake, "shop.events")


def test_a_filesystem_catalog_is_indexed_and_planned(java_lake):
    lake = Tarn(java_lake.cwd, "index.db", java_lake.warehouse, {"metastore": "filesystem"})
    with serving(lake, "--index") as server:
        server("GET", "/healthz")
        wait_until(lambda: server("POST", PLAN, ONE_FILE).json["filesKept"] == 1)
