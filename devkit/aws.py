"""A stand-in for AWS on loopback: STS, a container's agent, instance metadata, and S3's front door.

It checks each signature against the credentials that it has issued, and passes S3's requests on to
the test server under that server's own keys.
"""

import hashlib
import hmac
import http.client
import json
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

Reply = tuple[int, bytes]

ROLES = "/latest/meta-data/iam/security-credentials/"
SECRET = "hunter2"  # in every secret key and token, so that tests can look for it in messages
SIGNATURE = re.compile(r"AWS4-HMAC-SHA256 Credential=(.*?)/(.*), SignedHeaders=(.*), Signature=")


def refusal(status: int, code: str) -> Reply:
    return status, f"<Error><Code>{code}</Code><Message>{SECRET}</Message></Error>".encode()


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]  # with names in lower case
    body: bytes
    key: str | None = None  # the access key that signed it
    scope: str = ""

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode()))

    def authorization(self, key: str, secret: str, scope: str, names: list[str]) -> str:
        url = urlsplit(self.target)
        names = sorted(names)
        canonical = [
            *(self.method, url.path, "&".join(sorted(url.query.split("&")))),
            *(f"{name}:{self.headers[name]}" for name in names),
            *("", ";".join(names)),
            self.headers.get("x-amz-content-sha256") or hashlib.sha256(self.body).hexdigest(),
        ]
        digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
        signature = f"AWS4{secret}".encode()
        text = f"AWS4-HMAC-SHA256\n{self.headers['x-amz-date']}\n{scope}\n{digest}"
        for step in [*scope.split("/"), text]:
            signature = hmac.digest(signature, step.encode(), "sha256")
        return (
            f"AWS4-HMAC-SHA256 Credential={key}/{scope}, SignedHeaders={';'.join(names)}, "
            f"Signature={signature.hex()}"
        )


@dataclass
class Aws:
    store: dict[str, str]  # the options of the real S3 server
    url: str = ""
    lifetime: float = 3600  # of the credentials that it issues, in seconds
    fault: Callable[[Request], Reply | None] = lambda request: None  # may also edit the request
    issued: dict[str, dict[str, object]] = field(default_factory=dict)
    asked: list[Request] = field(default_factory=list)  # for credentials
    stored: list[Request] = field(default_factory=list)  # of S3

    def issue(self, source: str, temporary: bool = True) -> dict[str, object]:
        """New credentials, whose access key says where they came from."""
        key = f"{source}-{len(self.issued)}"
        self.issued[key] = {"AccessKeyId": key, "SecretAccessKey": f"{SECRET}/{key}+"}
        if temporary:
            ends = datetime.fromtimestamp(time.time() + self.lifetime, UTC)
            self.issued[key] |= {"Token": f"{SECRET}={key}" * 40, "Expiration": ends.isoformat()}
        return self.issued[key]

    @property
    def keys_used(self) -> set[str | None]:
        return {request.key for request in self.stored}

    def check(self, request: Request) -> Reply | None:
        given = request.headers.get("authorization", "")
        if not (parts := SIGNATURE.match(given)):
            return refusal(403, "AccessDenied")
        request.key, request.scope = parts[1], parts[2]
        if not (known := self.issued.get(parts[1])):
            return refusal(403, "InvalidAccessKeyId")
        names = [*{*parts[3].split(";"), "host", *(n for n in request.headers if "x-amz-" in n)}]
        if given != request.authorization(parts[1], str(known["SecretAccessKey"]), parts[2], names):
            return refusal(403, "SignatureDoesNotMatch")
        if request.headers.get("x-amz-security-token") != known.get("Token"):
            return refusal(400, "InvalidToken")
        ends = known.get("Expiration")
        if ends and datetime.fromisoformat(str(ends)) < datetime.now(UTC):
            return refusal(400, "ExpiredToken")
        return None

    def sts(self, request: Request) -> Reply:
        is_web = request.form["Action"] == "AssumeRoleWithWebIdentity"
        if not is_web and (refused := self.check(request)):
            return refused
        made = self.issue(request.form["RoleArn"].rpartition("/")[2])
        names = {"Token": "SessionToken"}
        parts = [f"<{names.get(k, k)}>{v}</{names.get(k, k)}>" for k, v in made.items()]
        return 200, f"<Result><Credentials>{''.join(parts)}</Credentials></Result>".encode()

    def credentials(self, request: Request) -> Reply:
        if request.target == "/sts":
            return self.sts(request)
        if request.target == "/container":
            return 200, json.dumps(self.issue("container")).encode()
        if (request.method, request.target) == ("PUT", "/latest/api/token"):
            has_ttl = "x-aws-ec2-metadata-token-ttl-seconds" in request.headers
            return (200, SECRET.encode()) if has_ttl else (400, b"")
        if request.headers.get("x-aws-ec2-metadata-token") != SECRET:
            return 401, b""
        if request.target == ROLES:
            return 200, b"machine\n"
        assert request.target == f"{ROLES}machine"
        return 200, json.dumps(self.issue("instance") | {"Code": "Success"}).encode()

    def pass_on(self, request: Request) -> tuple[int, bytes, list[tuple[str, str]]]:
        url = urlsplit(request.target)
        host = urlsplit(self.store["s3.endpoint"]).netloc
        bucket = "/tarn" if request.headers["host"].startswith("tarn.") else ""
        dropped = ("authorization", "expect", "proxy-", "x-amz-security", "x-amz-server-side")
        headers = {k: v for k, v in request.headers.items() if not k.startswith(dropped)}
        target = bucket + url.path + (f"?{url.query}" if url.query else "")
        ours = Request(request.method, target, headers | {"host": host}, request.body)
        keys = self.store["s3.access-key"], self.store["s3.secret-key"]
        scope = f"{headers['x-amz-date'][:8]}/us-east-1/s3/aws4_request"
        names = ["host", *(name for name in headers if name.startswith("x-amz-"))]
        ours.headers["authorization"] = ours.authorization(*keys, scope, names)
        connection = http.client.HTTPConnection(host)
        try:
            connection.request(ours.method, target, ours.body, ours.headers)
            reply = connection.getresponse()
            return reply.status, reply.read(), reply.getheaders()
        finally:
            connection.close()

    def answer(self, request: Request) -> tuple[int, bytes, list[tuple[str, str]]]:
        if request.target.startswith(("/sts", "/container", "/latest/")):
            self.asked.append(request)
            return *(self.fault(request) or self.credentials(request)), []
        self.stored.append(request)
        refused = self.check(request) or self.fault(request)
        return (*refused, []) if refused else self.pass_on(request)


@contextmanager
def mock_aws(store: dict[str, str]) -> Iterator[Aws]:
    aws = Aws(store)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def respond(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            given = {name.lower(): value for name, value in self.headers.items()}
            status, answer, headers = aws.answer(Request(self.command, self.path, given, body))
            self.send_response_only(status)
            for name, value in headers:
                if name.lower() not in ("content-length", "transfer-encoding"):
                    self.send_header(name, value)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        do_GET = do_PUT = do_POST = do_DELETE = respond

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        aws.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield aws
        finally:
            server.shutdown()
