"""Running `tarn serve`, and calling it."""

import http.client
import json
import ssl
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from devkit.command import Tarn


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("waited a minute in vain")
        time.sleep(0.05)


@dataclass
class Reply:
    code: int
    headers: http.client.HTTPMessage
    raw: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.raw)


@dataclass
class Server:
    url: str
    process: "subprocess.Popen[bytes]"
    log_file: Path
    token: str | None = None
    tls: ssl.SSLContext | None = None

    @property
    def log(self) -> str:
        return self.log_file.read_text()

    @property
    def port(self) -> int:
        return urlsplit(self.url).port or 0

    def connect(self) -> http.client.HTTPConnection:
        address = urlsplit(self.url).netloc
        if self.url.startswith("https:"):
            return http.client.HTTPSConnection(address, timeout=120, context=self.tls)
        return http.client.HTTPConnection(address, timeout=120)

    def __call__(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        code: int | None = 200,
        headers: dict[str, str] | None = None,
    ) -> Reply:
        """Send a request, and insist on the code unless that is None. Bytes go as they are."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        sent = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        with closing(self.connect()) as connection:
            connection.request(method, path, body, sent | (headers or {}))
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        if code not in (None, reply.code):
            raise AssertionError(f"{method} {path} gave {reply.code}: {reply.raw!r}")
        return reply

    def metrics(self) -> dict[str, float]:
        """Each series, by its name and labels."""
        lines = self("GET", "/metrics").raw.decode().splitlines()
        pairs = (line.split(" ") for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in pairs}

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(60)

    def paimon_options(self) -> dict[str, str]:
        """The catalog options with which Paimon's clients reach this server."""
        return {
            "metastore": "rest",
            "uri": self.url,
            "warehouse": "tarn",
            "token.provider": "bear",
            "token": self.token or "unused",
        }


@contextmanager
def serving(tarn: Tarn, *flags: object, token: str | None = None) -> Iterator[Server]:
    """Serve that catalog on a free port. At the end the server must stop cleanly."""
    listen = () if "--listen" in flags else ("--listen", "127.0.0.1:0")
    with tempfile.NamedTemporaryFile(prefix="serve-", suffix=".log") as log:
        log_file = Path(log.name)
        with tarn.start("serve", "--json", *listen, *flags, stderr=log) as process:
            try:
                line = process.stdout.readline() if process.stdout else b""
                if not line:
                    raise AssertionError(f"the server did not start:\n{log_file.read_text()}")
                yield Server(json.loads(line)["url"], process, log_file, token)
            finally:
                process.terminate()
                try:
                    process.wait(60)
                finally:
                    process.kill()
                    if process.returncode != 0:
                        print(log_file.read_text()[-8000:])
        if process.returncode != 0:
            raise AssertionError(f"the server exited {process.returncode}")
