"""Encryption, checksums, throttling, and stores that lack a part of S3."""

import base64
import hashlib
import json
import random
import signal
import time

import pytest

from devkit.aws import mock_aws, refusal
from devkit.command import Tarn

SSE = "x-amz-server-side-encryption"
CUSTOMER_KEY = base64.b64encode(bytes(range(32))).decode()


def with_table(tarn):
    tarn("db", "create", "d")
    tarn(
        "table",
        "create",
        "d.t",
        "--columns",
        "id INT, s STRING",
        "--option",
        "file.compression=none",
    )
    return tarn


@pytest.fixture
def aws(s3_options):
    with mock_aws(s3_options) as mock:
        yield mock


@pytest.fixture
def lake(tmp_path, aws, s3_directory):
    keys = aws.issue("user", temporary=False)
    options = {
        "s3.endpoint": aws.url,
        "s3.access-key": keys["AccessKeyId"],
        "s3.secret-key": keys["SecretAccessKey"],
        "s3.retry.interval": "1 ms",
        "s3.retry.throttle.interval": "0 ms",
    }
    tarn = with_table(Tarn(tmp_path, str(tmp_path / "catalog.db"), s3_directory, options))
    aws.stored.clear()
    return tarn


def load(tarn, **arguments):
    return tarn("load", "d.t", "-", stdin='{"id": 1}', **arguments)


@pytest.fixture(scope="module")
def rows_for_two_parts():
    text = base64.b64encode(random.Random(1).randbytes(7_000_000)).decode()
    return [{"id": n, "s": text[n::10]} for n in range(10)]


def as_lines(rows):
    return "\n".join(map(json.dumps, rows))


def is_commit(request):
    return request.method == "PUT" and "/snapshot/snapshot-" in request.target


def encryption_of(request):
    return {k.removeprefix(SSE): v for k, v in request.headers.items() if k.startswith(SSE)}


def test_kms_is_asked_for_where_an_object_starts_and_every_put_has_a_checksum(
    lake, aws, rows_for_two_parts
):
    lake.options |= {
        "fs.s3a.encryption.algorithm": "SSE-KMS",
        "fs.s3a.encryption.key": "alias/lake",
        "fs.s3a.encryption.context": "team = data,b=2",
    }
    lake("load", "d.t", "-", stdin=as_lines(rows_for_two_parts))
    lake("table", "drop", "d.t")
    context = base64.b64encode(b'{"team":"data","b":"2"}').decode()
    wanted = {"": "aws:kms", "-aws-kms-key-id": "alias/lake", "-context": context}
    assert sum("partNumber" in request.target for request in aws.stored) == 2
    for request in aws.stored:
        query = request.target.partition("?")[2]
        starts = (request.method, query) in [("PUT", ""), ("POST", "uploads=")]
        assert encryption_of(request) == (wanted if starts else {})
        if request.method == "PUT":
            md5 = base64.b64encode(hashlib.md5(request.body).digest()).decode()
            assert request.headers["content-md5"] == md5


@pytest.mark.parametrize(
    ("option", "algorithm"),
    [
        ("s3.server-side-encryption-algorithm=AES256", "AES256"),
        ("s3.sse.type=KMS", "aws:kms"),
        ("s3.bucket.tarn.encryption.algorithm=DSSE-KMS", "aws:kms:dsse"),
    ],
)
def test_each_spelling_of_encryption(lake, aws, option, algorithm):
    lake("-o", option, "table", "alter", "d.t", "--set", "a=b")
    (put,) = (request for request in aws.stored if request.method == "PUT")
    assert encryption_of(put) == {"": algorithm}


def test_a_customers_key_on_the_real_server(tmp_path, s3_options, s3_directory, rows_for_two_parts):
    options = s3_options | {"s3.encryption.algorithm": "SSE-C", "s3.encryption.key": CUSTOMER_KEY}
    lake = with_table(Tarn(tmp_path, str(tmp_path / "catalog.db"), s3_directory, options))
    lake("load", "d.t", "-", stdin=as_lines(rows_for_two_parts))
    assert lake.rows("d.t") == rows_for_two_parts
    for key, code, message in [
        (base64.b64encode(bytes(32)).decode(), 1, "SSE-C key"),
        ("hunter2", 2, "32 bytes in Base64"),
    ]:
        error = lake("-o", f"s3.encryption.key={key}", "scan", "d.t", code=code).err
        assert message in error and key not in error
    assert "SSE-C key" in lake("-o", "s3.encryption.algorithm=none", "scan", "d.t", code=1).err
    lake("table", "drop", "d.t")


def test_bytes_damaged_on_the_way_are_sent_again(lake, aws):
    damaged = set()

    def damage(request):
        if request.method == "PUT" and request.target not in damaged:
            damaged.add(request.target)
            request.body = request.body[:-1] + b"?"

    aws.fault = damage
    load(lake)
    assert lake.rows("d.t") == [{"id": 1}]
    assert sum(request.method == "PUT" for request in aws.stored) == 2 * len(damaged)


@pytest.mark.parametrize(
    ("answer", "options", "attempts"),
    [
        (refusal(503, "SlowDown"), {}, 21),
        ((429, b""), {"s3.retry.throttle.limit": "2", "s3.retry.limit": "0"}, 3),
        (refusal(503, "SlowDown"), {"s3.retry.limit": "1"}, 2),
        (refusal(500, "InternalError"), {}, 8),
    ],
)
def test_a_request_is_retried_as_often_as_hadoop_would(lake, aws, answer, options, attempts):
    aws.fault = lambda request: answer
    lake.options |= options
    lake("scan", "s3://tarn/a.parquet", code=5)
    assert len(aws.stored) == attempts


def test_a_signal_ends_a_long_back_off(lake, aws):
    aws.fault = lambda request: refusal(503, "SlowDown")
    lake.options["s3.retry.throttle.interval"] = "10 min"
    with lake.start("scan", "s3://tarn/a.parquet") as process:
        while not aws.stored and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) != 0
    assert len(aws.stored) == 1


def refuse_conditions(request):
    return refusal(400, "NotImplemented") if "if-none-match" in request.headers else None


def test_without_conditional_writes_commits_rest_on_the_catalogs_lock(lake, aws):
    aws.fault = refuse_conditions
    (lake.cwd / "row.json").write_text('{"id": 1}')
    for process in [lake.start("load", "d.t", "row.json") for _ in range(3)]:
        assert process.communicate()[1] == b"" and process.returncode == 0
    aws.stored.clear()
    lake.options["fs.s3a.create.conditional.enabled"] = "false"
    load(lake)
    assert not any("if-none-match" in request.headers for request in aws.stored)

    lake.options["lock.enabled"] = "false"
    for is_tried in ("false", "true"):
        lake.options["fs.s3a.create.conditional.enabled"] = is_tried
        assert "lock.enabled=true" in load(lake, code=1).err
    assert len(lake.rows("d.t")) == 4


def test_without_conditional_writes_a_retry_replaces_no_snapshot(lake, aws, s3_options):
    (lake.cwd / "rival.db").write_bytes((lake.cwd / "catalog.db").read_bytes())
    rivals = [Tarn(lake.cwd, "rival.db", lake.warehouse, s3_options)]

    def get_in_first(request):
        if rivals and is_commit(request):
            load(rivals.pop())
            return refusal(503, "SlowDown")
        return None

    aws.fault = get_in_first
    lake.options["s3.create.conditional.enabled"] = "false"
    assert "snapshot 2" in load(lake).out
    assert len(lake.rows("d.t")) == 2


@pytest.mark.parametrize(
    ("rows", "answer", "code"),
    [
        (1, refusal(500, "InternalError"), 5),
        (10, refusal(500, "InternalError"), 5),
        (10, refusal(403, "AccessDenied"), 1),
    ],
)
def test_an_output_that_fails_says_so_and_leaves_the_old_object(
    lake, aws, rows_for_two_parts, rows, answer, code
):
    """The old object has the size of the new one, so it could pass for it."""
    lake("load", "d.t", "-", stdin=as_lines(rows_for_two_parts))
    path = f"{lake.warehouse}/out.parquet"
    save = ("-o", "s3.retry.limit=1", "scan", "d.t", "--limit", rows, "--output", path)
    lake(*save)
    aws.fault = lambda request: (
        answer
        if (request.method == "PUT" and "?" not in request.target)
        or (request.method == "POST" and "uploadId=" in request.target)
        else None
    )
    lake(*save, code=code)
    assert lake.rows(path) == rows_for_two_parts[:rows]


def test_a_store_that_refuses_path_style_addresses(lake, aws):
    aws.fault = lambda request: (
        None
        if request.headers["host"].startswith("tarn.")
        else refusal(403, "SecondLevelDomainForbidden")
    )
    assert "s3.path.style.access=false" in load(lake, code=1).err
    # libcurl itself resolves every name under localhost to loopback.
    lake.options["s3.endpoint"] = aws.url.replace("127.0.0.1", "localhost")
    lake.options["s3.path.style.access"] = "false"
    load(lake, env={"no_proxy": "*"})
    assert "1" in lake("scan", "d.t", env={"no_proxy": "*"}).out
