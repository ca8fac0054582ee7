"""A proxy on loopback that makes an S3 server as slow as a distant one, and records its traffic."""

import asyncio
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit


@dataclass
class Request:
    method: str
    target: str
    start: float
    end: float = float("inf")
    status: int = 0
    fetched: range = range(0)  # the bytes of an object that the reply held


@dataclass
class Traffic:
    requests: list[Request] = field(default_factory=list)

    @property
    def chain(self) -> int:
        """The longest run of requests in which each starts after the one before it has ended.

        A client that is busy between two requests seems to wait, so a short delay overstates it.
        """
        length, free_at = 0, 0.0
        for request in sorted(self.requests, key=lambda each: each.end):
            if request.start >= free_at:
                length, free_at = length + 1, request.end
        return length

    @property
    def most_at_once(self) -> int:
        starts = (request.start for request in self.requests)
        return max((sum(r.start <= at < r.end for r in self.requests) for at in starts), default=0)

    def bytes_fetched(self, suffix: str = ".parquet") -> int:
        return sum(len(each.fetched) for each in self.requests if each.target.endswith(suffix))

    def bytes_fetched_twice(self, suffix: str = ".parquet") -> int:
        reached: dict[str, int] = defaultdict(int)
        total = 0
        for request in sorted(self.requests, key=lambda each: each.fetched.start):
            if request.target.endswith(suffix):
                part, end = request.fetched, reached[request.target]
                total += len(range(part.start, min(part.stop, end)))
                reached[request.target] = max(end, part.stop)
        return total

    def __str__(self) -> str:
        return "\n".join(
            f"{(each.start - self.requests[0].start) * 1000:6.0f} ms {each.status} {each.method} "
            f"{unquote(each.target)} {each.fetched or ''}"
            for each in self.requests
        )


def _header(head: bytes, name: bytes) -> bytes:
    found = re.search(rb"\r\n%s: *([^\r]*)" % name, head, re.IGNORECASE)
    return found[1] if found else b""


async def _read_body(stream: asyncio.StreamReader, head: bytes) -> bytes:
    if _header(head, b"transfer-encoding").lower() != b"chunked":
        return await stream.readexactly(int(_header(head, b"content-length") or 0))
    chunks = []
    while True:
        line = await stream.readuntil(b"\r\n")
        size = int(line, 16)
        chunks += [line, await stream.readexactly(size + 2)]
        if size == 0:
            return b"".join(chunks)


class SlowStore:
    """Use it in a `with`, and give clients `endpoint`. Each reply waits for `delay` seconds."""

    def __init__(self, upstream: str, delay: float = 0.0) -> None:
        self.delay = delay
        self.endpoint = ""
        self._upstream = urlsplit(upstream)
        self._traffic = Traffic()
        self._is_listening = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()))

    def __enter__(self) -> "SlowStore":
        self._thread.start()
        if not self._is_listening.wait(60):
            raise TimeoutError("the proxy did not start")
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._must_stop.set)
        self._thread.join()

    @contextmanager
    def recording(self) -> Iterator[Traffic]:
        """The requests that start inside the `with`."""
        self._traffic = Traffic()
        try:
            yield self._traffic
        finally:
            self._traffic = Traffic()

    async def _serve(self) -> None:
        self._loop, self._must_stop = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._relay, "127.0.0.1", 0, backlog=1024)
        self.endpoint = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        self._is_listening.set()
        await self._must_stop.wait()
        server.close()

    async def _relay(self, client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        store, to_store = await asyncio.open_connection(
            self._upstream.hostname, self._upstream.port, limit=2**22
        )
        with suppress(asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError):
            while True:
                head = await client.readuntil(b"\r\n\r\n")
                method, target, _ = head.decode().split(" ", 2)
                request = Request(method, target, time.monotonic())
                self._traffic.requests.append(request)
                if _header(head, b"expect"):
                    to_client.write(b"HTTP/1.1 100 Continue\r\n\r\n")
                to_store.write(head + await _read_body(client, head))
                to_client.write(await self._take_reply(store, request))
                await to_client.drain()
        to_store.close()
        to_client.close()

    async def _take_reply(self, store: asyncio.StreamReader, request: Request) -> bytes:
        while request.status < 200:
            head = await store.readuntil(b"\r\n\r\n")
            request.status = int(head.split()[1])
        body = b"" if request.method == "HEAD" else await _read_body(store, head)
        if request.method == "GET" and request.status < 300:
            first = re.match(rb"bytes (\d+)", _header(head, b"content-range"))
            start = int(first[1]) if first else 0
            request.fetched = range(start, start + len(body))
        await asyncio.sleep(self.delay)
        request.end = time.monotonic()
        return head + body
