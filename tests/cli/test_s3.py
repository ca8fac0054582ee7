"""A warehouse on a real S3 server, reached directly or through a proxy that misbehaves."""

import http.client
import json
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, urlsplit

import pytest

from devkit.command import Tarn

EVENTS = "\n".join(json.dumps({"id": n, "payload": {"n": n}}) for n in range(30))


@pytest.fixture
def lake(tmp_path, s3_options, s3_directory):
    tarn = Tarn(tmp_path, str(tmp_path / "catalog.db"), s3_directory, s3_options)
    tarn("db", "create", "shop")
    tarn("table", "create", "shop.t", "--columns", "id BIGINT, payload VARIANT")
    return tarn


class Relay(BaseHTTPRequestHandler):
    """Passes requests on, but for those to which the server's `fault` gives a fate."""

    protocol_version = "HTTP/1.1"

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.last_headers = self.headers
        fate = self.server.fault(self.command, self.path)
        if isinstance(fate, tuple):
            status, headers, answer = fate[0], [], fate[1]
        else:
            upstream = http.client.HTTPConnection(self.server.upstream)
            upstream.request(self.command, self.path, body, dict(self.headers))
            reply = upstream.getresponse()
            status, headers, answer = reply.status, reply.getheaders(), reply.read()
            upstream.close()
        if fate == "lose the reply":
            self.close_connection = True
            return
        self.send_response_only(status)
        for name, value in headers:
            if name.lower() not in ("content-length", "transfer-encoding"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    do_GET = do_PUT = do_POST = do_DELETE = relay


@pytest.fixture
def proxy(lake):
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        server.upstream = urlsplit(lake.options["s3.endpoint"]).netloc
        server.fault = lambda method, path: None
        lake.options["s3.endpoint"] = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_table_from_create_to_drop(lake):
    lake("load", "shop.t", "-", "--rows-per-file", "10", stdin=EVENTS)
    lake("table", "alter", "shop.t", "--add-column", "extra INT")
    lake("index", "shop.t", "--deep", "--rebuild")
    assert len(lake.json("plan", "shop.t", "--where", "payload.n = 17")["files"]) == 1
    assert "--copy" in lake("table", "rename", "shop.t", "shop.u", code=1).err
    lake("table", "rename", "shop.t", "shop.u", "--copy")
    assert lake.rows("shop.u", "--where", "payload.n = 17") == [{"id": 17, "payload": {"n": 17}}]
    path = lake.json("files", "list", "shop.u")[0]["path"]
    assert len(lake.rows(path.replace("s3://", "s3a://"))) == 10
    lake("check")
    lake("table", "drop", "shop.u")
    lake("scan", path, code=3)
    assert "it is a bucket" in lake("scan", "s3://tarn/", code=2).err
    lake("check")


def test_writers_race_without_losing_a_commit(lake):
    (lake.cwd / "events.jsonl").write_text(EVENTS)
    for process in [lake.start("load", "shop.t", "events.jsonl") for _ in range(4)]:
        assert process.communicate()[1] == b"" and process.returncode == 0
    assert len(lake.rows("shop.t")) == 120


def upload(folder, lake):
    endpoint, access, secret = lake.options.values()
    root = lake.warehouse.replace("s3:/", endpoint)
    command = ["curl", "-qfsS", "--aws-sigv4", "aws:amz:us-east-1:s3", "-u", f"{access}:{secret}"]
    command += ["--globoff", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--fail-early"]
    command += ["--noproxy", "*"]
    for path in filter(Path.is_file, folder.rglob("*")):
        command += ["-T", path, f"{root}/{quote(str(path.relative_to(folder)))}"]
    subprocess.run(command, check=True)


def test_javas_tables_plan_scan_and_change_as_they_do_on_a_disk(
    java_lake, s3_options, s3_directory
):
    shutil.copyfile(java_lake.uri, java_lake.cwd / "s3.db")
    lake = Tarn(java_lake.cwd, "s3.db", s3_directory, s3_options)
    upload(java_lake.warehouse, lake)
    for command in [
        "plan shop.events --where payload.error.code=504",
        "index --all --deep",
        "plan shop.events --where payload.error.code=504",
        "plan shop.events --tag first-four",
        "plan shop.profiles_dv",
        "scan shop.events --snapshot 2 --where payload.user.id<50",
        "table alter shop.sales --set a=b",
        "table rename shop.sales shop.moved --copy",
        "scan shop.moved",
        "check",
    ]:
        on_disk = java_lake(*command.split(), "--json").out
        on_s3 = lake(*command.split(), "--json").out
        assert on_s3 == on_disk.replace(str(java_lake.warehouse), s3_directory), command


def test_a_commit_that_loses_to_a_writer_without_locks_is_made_again(lake, proxy, s3_options):
    shutil.copyfile(lake.uri, lake.cwd / "rival.db")  # the same table, under other locks
    rivals = [Tarn(lake.cwd, "rival.db", lake.warehouse, dict(s3_options))]
    rivals[0].options["s3.endpoint"] = f"http://{proxy.upstream}"

    def get_in_first(method, path):
        if rivals and method == "PUT" and "/snapshot-" in path:
            rivals.pop()("load", "shop.t", "-", stdin='{"id": -1}')

    proxy.fault = get_in_first
    assert "snapshot 2" in lake("load", "shop.t", "-", stdin=EVENTS).out
    assert [row["id"] for row in lake.rows("shop.t")] == list(range(-1, 30))


def test_a_listing_goes_on_after_an_empty_page(lake, proxy):
    def page(content):
        return 200, f"<ListBucketResult>{content}</ListBucketResult>".encode()

    key = f"{urlsplit(lake.warehouse).path[1:]}/shop.db/t/schema/schema-0"
    empty = page(
        "<IsTruncated>true</IsTruncated><NextContinuationToken>+/=</NextContinuationToken>"
    )
    last = page(f"<Contents><Key>{key}</Key></Contents>")
    pages = {"delimiter=%2F": empty, "continuation-token=%2B%2F%3D": last}
    proxy.fault = lambda method, path: pages.get(urlsplit(path).query.split("&")[0])
    assert lake.json("table", "show", "shop.t")["id"] == 0
    pages["continuation-token=%2B%2F%3D"] = empty
    assert "repeats a page" in lake("table", "show", "shop.t", code=1).err


def answer_the_search_for_the_newest(lake, keys, ending=""):
    """A fault that gives these keys as the listing of the table's schemas and snapshots."""
    root = f"{urlsplit(lake.warehouse).path[1:]}/shop.db/t/"
    entries = "".join(f"<Contents><Key>{root}{key}</Key></Contents>" for key in keys)
    page = 200, f"<ListBucketResult>{entries}{ending}</ListBucketResult>".encode()
    return lambda method, path: page if path.endswith("%2Ft%2Fs") else None


@pytest.mark.parametrize("listed", [0, 1, 2])
def test_a_commit_follows_a_snapshot_that_the_listing_does_not_show_yet(lake, proxy, listed):
    for _ in range(3):
        lake("load", "shop.t", "-", stdin=EVENTS)
    keys = ["schema/schema-0", *(f"snapshot/snapshot-{n + 1}" for n in range(listed))]
    lag, published = answer_the_search_for_the_newest(lake, keys), []

    def watch(method, path):
        if method == "PUT" and "/snapshot-" in path:
            published.append(path.rpartition("/")[2])
        return lag(method, path)

    proxy.fault = watch
    lake("load", "shop.t", "-", stdin=EVENTS)
    assert published == ["snapshot-4"]
    proxy.fault = lambda method, path: None
    assert len(lake.rows("shop.t")) == 120


@pytest.mark.parametrize("change", ["replace the table", "replace the snapshot"])
def test_a_commit_notices_another_snapshot_under_the_same_name(lake, proxy, change):
    for _ in range(2):
        lake("load", "shop.t", "-", stdin='{"id": 1}')
    direct = lake.options | {"s3.endpoint": f"http://{proxy.upstream}"}
    rival, turn = Tarn(lake.cwd, lake.uri, lake.warehouse, direct), threading.Lock()

    def get_in_first(method, path):
        if method == "PUT" and path.endswith(".parquet") and turn.acquire(blocking=False):
            if change == "replace the table":
                rival("table", "drop", "shop.t")
                rival("table", "create", "shop.t", "--columns", "payload VARIANT, id BIGINT")
                rival("load", "shop.t", "-", stdin='{"id": 1}')
            else:
                rival("table", "rollback", "shop.t", "--snapshot", 1)
            rival("load", "shop.t", "-", stdin='{"id": 2}')

    proxy.fault = get_in_first
    with lake.start("load", "shop.t", "-", stdin=subprocess.PIPE) as load:
        message = load.communicate(b'{"id": 3}')[1]
    assert (b"has been replaced" in message) == (change == "replace the table"), message
    expected = [1, 2] if change == "replace the table" else [1, 2, 3]
    assert sorted(row["id"] for row in lake.rows("shop.t")) == expected, message


def test_a_first_page_without_snapshots_is_not_an_empty_table(lake, proxy):
    lake("load", "shop.t", "-", stdin=EVENTS)
    more = "<IsTruncated>true</IsTruncated><NextContinuationToken>2</NextContinuationToken>"
    proxy.fault = answer_the_search_for_the_newest(lake, ["schema/schema-0", "state=1/a"], more)
    assert len(lake.rows("shop.t")) == 30


def test_a_tables_folders_are_neither_an_output_nor_an_input(lake):
    lake("load", "shop.t", "-", stdin=EVENTS)
    path = lake.json("files", "list", "shop.t")[0]["path"]
    for output in [path, path.replace("s3:", "s3a:")]:
        assert "folder of the table" in lake("scan", "shop.t", "--output", output, code=2).err
    assert "a Paimon table" in lake("load", "shop.t", path.rpartition("/")[0], code=1).err
    assert len(lake.rows("shop.t")) == 30


def test_every_request_is_throttled_once(lake, proxy):
    seen = set()

    def throttle(*request):
        is_new = request not in seen
        seen.add(request)
        return (503, b"<Error><Code>SlowDown</Code></Error>") if is_new else None

    proxy.fault = throttle
    lake("load", "shop.t", "-", stdin=EVENTS)
    assert len(lake.rows("shop.t")) == 30


def test_a_commit_whose_reply_is_lost_counts_once(lake, proxy):
    fates = ["lose the reply"]
    proxy.fault = lambda method, path: (
        fates.pop() if fates and method == "PUT" and "/snapshot-" in path else None
    )
    lake("load", "shop.t", "-", stdin=EVENTS)
    assert not fates
    assert lake.json("plan", "shop.t")["snapshot"] == 1
    assert len(lake.rows("shop.t")) == 30


def test_a_commit_in_doubt_keeps_its_files(lake, proxy):
    sent = []

    def go_dark(method, path):
        if method == "PUT" and "/snapshot-" in path:
            sent.append(path)
        return "lose the reply" if sent else None

    proxy.fault = go_dark
    lake("-o", "s3.retry.limit=0", "load", "shop.t", "-", stdin=EVENTS, code=1)
    proxy.fault = lambda method, path: None
    assert len(lake.rows("shop.t")) == 30


@pytest.mark.parametrize(("status", "code"), [(503, b"SlowDown"), (403, b"AccessDenied")])
def test_a_commit_that_is_refused_after_a_lost_reply_counts(lake, proxy, status, code):
    """libcurl sends again by itself, so the refusal is the only answer that tarn sees."""
    fates, refusal = ["lose the reply"], (status, b"<Error><Code>%s</Code></Error>" % code)

    def refuse(method, path):
        if method == "PUT" and "/snapshot-" in path:
            return fates.pop() if fates else refusal
        return None

    proxy.fault = refuse
    lake("-o", "s3.retry.limit=0", "load", "shop.t", "-", stdin=EVENTS, code=None)
    assert len(lake.rows("shop.t")) == 30


DENIED = (403, b"<Error><Code>AccessDenied</Code></Error>")


@pytest.mark.parametrize("name", ["-1.parquet", "/manifest-list-"])
def test_one_refused_upload_among_many_commits_nothing(lake, proxy, name):
    sent, refused = [], []

    def refuse(method, path):
        if method == "PUT" and name in path:
            refused.append(path)
            return DENIED
        if method == "PUT":
            sent.append(path)
        return None

    proxy.fault = refuse
    error = lake("load", "shop.t", "-", "--rows-per-file", "10", stdin=EVENTS, code=1).err
    assert refused and name in error
    assert not any("/snapshot/" in path for path in sent)
    assert lake.rows("shop.t") == []
    for path in sent:
        lake("scan", f"s3:/{path}", code=3)


def test_a_file_of_many_parts_arrives_whole_or_not_at_all(lake, proxy):
    lake("table", "create", "shop.big", "--columns", "text STRING")
    texts = [str(n) * (1 << 20) for n in range(40)]
    rows = "\n".join(json.dumps({"text": text}) for text in texts)
    lake("table", "alter", "shop.big", "--set", "file.compression=none")
    requests = []
    proxy.fault = lambda *request: (
        requests.append(request) or (DENIED if "partNumber=2&" in request[1] else None)
    )
    lake("load", "shop.big", "-", stdin=rows, code=1)
    assert [method for method, path in requests if "uploadId=" in path][-1] == "DELETE"
    proxy.fault = lambda method, path: None
    lake("load", "shop.big", "-", stdin=rows)
    assert [row["text"] for row in lake.rows("shop.big")] == texts


@pytest.mark.parametrize(
    "answer",
    [
        (501, b"<Error><Code>NotImplemented</Code></Error>"),
        (200, b"<DeleteResult><Error><Key>k</Key></Error></DeleteResult>"),
        (200, b"<DeleteResult><Deleted>"),
    ],
)
def test_a_batch_that_is_not_deleted_goes_one_by_one(lake, proxy, answer):
    lake("load", "shop.t", "-", "--rows-per-file", "10", stdin=EVENTS)
    paths = [file["path"] for file in lake.json("files", "list", "shop.t")]
    proxy.fault = lambda method, path: answer if "?delete" in path else None
    assert lake("table", "drop", "shop.t").err == ""
    for path in paths:
        lake("scan", path, code=3)


def test_a_drop_deletes_odd_keys_and_none_of_a_neighbour(lake):
    for name in ("a<&'b", "a<&'b2"):
        lake("table", "create", f"shop.`{name}`", "--columns", "p STRING", "--partition-by", "p")
        lake("load", f"shop.`{name}`", "-", stdin='{"p": "x <y>& é+"}\n{"p": " "}')
    paths = [file["path"] for file in lake.json("files", "list", "shop.`a<&'b`")]
    lake("table", "drop", "shop.`a<&'b`")
    for path in paths:
        lake("scan", path, code=3)
    assert len(lake.rows("shop.`a<&'b2`")) == 2
    lake("check")


def test_check_finds_a_file_that_the_listing_shows_short(lake, tmp_path):
    lake("load", "shop.t", "-", "--rows-per-file", "10", stdin=EVENTS)
    path = lake.json("files", "list", "shop.t")[1]["path"]
    short = tmp_path / "short" / path.removeprefix(f"{lake.warehouse}/")
    short.parent.mkdir(parents=True)
    short.write_text("cut")
    upload(tmp_path / "short", lake)
    assert f"{path} has 3 bytes" in lake("check", code=1).out


def test_a_proxys_404_is_not_an_empty_table(lake, proxy):
    lake("load", "shop.t", "-", stdin=EVENTS)
    proxy.fault = lambda method, path: (404, b"<html>") if "snapshot" in path else None
    assert "HTTP 404" in lake("plan", "shop.t", code=1).err


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("s3.secret-key=hunter2", "secret key does not match"),
        ("s3.access-key=hunter2", "access key is unknown"),
        ("s3.secret-key=", "lack the secret key"),
        ("s3.anonymous=true", "do not allow"),
    ],
)
def test_wrong_credentials_say_so(lake, option, message):
    error = lake("-o", option, "table", "show", "shop.t", code=1).err
    assert message in error
    assert "hunter2" not in error and lake.options["s3.secret-key"] not in error


@pytest.mark.parametrize(
    ("status", "error", "message"),
    [
        (400, "AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region>", "region=eu-west-1"),
        (403, "InvalidObjectState</Code>", "archived"),
    ],
)
def test_a_refusal_names_its_cure(lake, proxy, status, error, message):
    proxy.fault = lambda method, path: (status, f"<Error><Code>{error}</Error>".encode())
    assert message in lake("table", "show", "shop.t", code=1).err


def test_hadoops_options_for_tls_and_encryption_are_not_ignored(lake):
    lake.options["s3.endpoint"] = lake.options["s3.endpoint"].removeprefix("http://")
    assert "http://" in lake("-o", "s3.retry.limit=0", "scan", "shop.t", code=5).err
    lake.options |= {"s3.connection.ssl.enabled": "false", "s3.encryption.algorithm": "SSE-X"}
    assert "knows only" in lake("load", "shop.t", "-", stdin=EVENTS, code=1).err
    assert lake.rows("shop.t") == []


@pytest.mark.parametrize(
    "prefix",
    ["fs.s3.", "hadoop.fs.s3a.", "fs.s3a.bucket.tarn.", "spark.hadoop.fs.s3a.bucket.tarn."],
)
def test_every_spelling_of_an_option_counts(lake, proxy, prefix):
    direct = f"http://{proxy.upstream}"
    endpoint, access, secret = lake.options.values()
    proxy.fault = lambda method, path: (403, b"")
    names = (
        ("accessKeyId", "accessKeySecret") if prefix == "fs.s3." else ("access.key", "secret.key")
    )
    lake.options = {
        prefix + "endpoint": direct,
        prefix + names[0]: access,
        prefix + names[1]: secret,
    }
    if "bucket" in prefix:
        lake.options = {
            "s3.endpoint": endpoint,
            "s3.bucket.tarn2.endpoint": endpoint,
        } | lake.options
    # Were the endpoint passed over, the requests would go to the proxy and be refused.
    place = {"AWS_ENDPOINT_URL": endpoint}
    assert lake("load", "shop.t", "-", stdin=EVENTS, env=place).err == ""
    for name, value, command in [
        ("server-side-encryption-algorithm", "SSE-X", ("load", "shop.t", "-")),
        ("acl.default", "BucketOwnerFullControl", ("load", "shop.t", "-")),
        ("encryption.algorithm", "CSE-KMS", ("scan", "shop.t")),
        ("aws.credentials.provider", "com.example.VaultProvider", ("scan", "shop.t")),
    ]:
        option = ("-o", f"{prefix}{name}={value}")
        assert prefix + name in lake(*option, *command, stdin=EVENTS, env=place, code=1).err


def test_hadoops_proxy_gets_the_requests(lake, proxy):
    seen = []
    proxy.fault = lambda method, path: seen.append(path) or (403, b"")
    lake.options["s3.endpoint"] = f"http://{proxy.upstream}"
    lake.options |= {"fs.s3a.proxy.host": "127.0.0.1", "fs.s3a.proxy.port": proxy.server_port}
    lake("table", "show", "shop.t", code=1, env={"no_proxy": "", "NO_PROXY": ""})
    assert seen[0].startswith(f"http://{proxy.upstream}/tarn/")


@pytest.mark.parametrize("place", ["tarn/a//b", "tarn/a/../b", "tarn/.", "me:hunter2@tarn/a", ""])
def test_a_warehouse_that_cannot_work_is_refused_at_once(lake, place):
    assert "hunter2" not in lake("--warehouse", f"s3://{place}", "db", "create", "x", code=2).err
    assert lake.json("db", "list") == ["shop"]


def test_a_missing_bucket_says_so(lake):
    error = lake("--warehouse", "s3://no-such-bucket/w", "table", "show", "shop.t", code=1).err
    assert "bucket does not exist" in error and "no-such-bucket" in error


@pytest.mark.parametrize(
    ("listens", "message"), [(False, "is unreachable"), (True, "did not answer")]
)
def test_a_dead_endpoint_is_exit_5(lake, listens, message):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listens:
            dead.listen()
        lake.options["s3.endpoint"] = f"http://127.0.0.1:{dead.getsockname()[1]}"
        lake.options |= {"s3.connection.timeout": "1 s", "s3.retry.limit": "1"}
        assert message in lake("table", "show", "shop.t", code=5).err


def test_credentials_from_variables_and_the_shared_file(lake):
    endpoint, access, secret = lake.options.values()
    lake.options = {}
    show = ("table", "show", "shop.t")
    place = {"AWS_ENDPOINT_URL": endpoint}
    assert "no S3 credentials" in lake(*show, env=place, code=1).err
    lake(*show, env=place | {"AWS_ACCESS_KEY_ID": access, "AWS_SECRET_ACCESS_KEY": secret})

    profiles = "[default]\naws_access_key_id=x\naws_secret_access_key=y\n# note\n[ lake ]\n"
    profiles += f"AWS_ACCESS_KEY_ID = {access}\naws_secret_access_key = {secret} \n"
    (lake.cwd / "credentials").write_text(profiles, encoding="utf-8-sig", newline="\r\n")
    place["AWS_SHARED_CREDENTIALS_FILE"] = "credentials"
    assert "access key is unknown" in lake(*show, env=place, code=1).err
    lake(*show, env=place | {"AWS_PROFILE": "lake"})
    assert "AWS_PROFILE 'pond'" in lake(*show, env=place | {"AWS_PROFILE": "pond"}, code=1).err


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8", "\r"), ("utf-16", "\r\n")]
)
def test_long_lines_of_the_shared_file_are_read_whole(lake, proxy, encoding, newline):
    profile, token = "p" * 60, "a/b+c;=" * 400
    text = f"[{profile}]\n  aws_access_key_id = right\n\taws_secret_access_key=s\nstray\n"
    text += f"aws_session_token = {token} \n# {token}\n[{profile}2]\naws_access_key_id = wrong"
    (lake.cwd / "credentials").write_text(text, encoding=encoding, newline=newline)
    lake.options = {"s3.endpoint": lake.options["s3.endpoint"]}
    proxy.fault = lambda method, path: (403, b"")
    files = {"AWS_SHARED_CREDENTIALS_FILE": "credentials", "AWS_PROFILE": profile}
    lake("table", "show", "shop.t", env=files, code=1)
    assert proxy.last_headers["x-amz-security-token"] == token
    assert "Credential=right/" in proxy.last_headers["Authorization"]
