"""The server under load, beside the same calls made in process."""

import itertools
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bench.harness import Context, Row, Series, check_agreement, program, run_process
from bench.plan import COLUMNS, FEW_FILES, SYNTHETIC, Lake
from devkit.command import Tarn
from devkit.databases import fresh_database
from devkit.server import Server, serving

CONNECTIONS = 64
POOL_SIZE = 16  # the server's default
TOKEN = "0123456789abcdef" * 4

SETTING = (
    "The load generator, the server and PostgreSQL share the machine. The server checks a token "
    "and logs each request to a file. In process, a thread for each connection makes the library "
    f"calls that the server makes. Both have {POOL_SIZE} connections to PostgreSQL, and they take "
    "turns. The figure is the wall time divided by the calls."
)
GET = f"A table of 20 columns, through Paimon's REST protocol. {SETTING}"
PLAN = f"A range of a clustered path, which keeps three files. {SYNTHETIC} {SETTING}"
MEMORY = (
    "The server's peak resident memory over the gets and plans above, and then more gets. It is "
    "compared with a limit, and with its peak after the first gets and plans."
)


@dataclass
class Load:
    tarn: Tarn
    server: Server
    requests: int = 0

    def _run(self, *arguments: object) -> tuple[float, str]:
        seconds, _, answer = run_process([program("bench_serve"), *arguments]).out.partition("\n")
        return float(seconds), answer

    def in_process(self, width: int, count: int, where: str | None) -> tuple[float, list[str]]:
        catalog = (self.tarn.uri, self.tarn.warehouse, POOL_SIZE)
        work = ("t", where) if where else ("orders",)
        seconds, answer = self._run("library", width, count, *catalog, *work)
        return seconds / count, answer.splitlines()

    def over_http(self, width: int, count: int, where: str | None) -> tuple[float, list[str]]:
        body = json.dumps({"database": "bench", "table": "t", "where": where}) if where else ""
        start = "POST /tarn/v1/plan" if where else "GET /v1/tarn/databases/bench/tables/orders"
        request = (
            f"{start} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}"
        )
        seconds, text = self._run("http", width, count, self.server.port, request)
        self.requests += count
        answer = json.loads(text)
        return seconds / count, [f["path"] for f in answer["files"]] if where else [answer["id"]]

    def compare(self, rounds: int, width: int, count: int, where: str | None) -> list[Series]:
        served, direct = Series("tarn serve", []), Series("in process", [])
        for _ in range(rounds):
            ours, theirs = self.over_http(width, count, where), self.in_process(width, count, where)
            check_agreement("the server's answer", ours[1], theirs[1])
            served.values.append(ours[0])
            direct.values.append(theirs[0])
        return [served, direct]

    def peak_memory(self, name: str) -> Series:
        status = Path(f"/proc/{self.server.process.pid}/status").read_text()
        return Series(name, [int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024], "bytes")


def _measure(context: Context, load: Load, files: int) -> Iterable[Row]:
    gets, plans, total = context.size((20_000, 3_000, 1_000_000), (100, 100, 1_000))
    load.over_http(CONNECTIONS, plans, FEW_FILES)
    load.over_http(CONNECTIONS, gets, None)
    early = load.peak_memory(f"after {load.requests:,} requests")

    where = f"{CONNECTIONS} connections, PostgreSQL"
    served, direct = load.compare(context.repeats, CONNECTIONS, gets, None)
    yield Row(f"Serve a table, {where}", GET, served, direct, times_at_most=2)
    work = f"Serve a selective plan of {files:,} files"
    served, direct = load.compare(context.repeats, CONNECTIONS, plans, FEW_FILES)
    yield Row(f"{work}, {where}", PLAN, served, direct, times_at_most=2)
    served, direct = load.compare(context.repeats, 1, plans // 4, FEW_FILES)
    yield Row(f"{work}, one connection, PostgreSQL", PLAN, served, direct, times_at_most=2)

    load.over_http(CONNECTIONS, total - load.requests, None)
    late, work = load.peak_memory("tarn serve"), f"The server's memory over {total:,} requests"
    yield Row(work, MEMORY, late, Series("the limit", [100 << 20], "bytes"), times_at_most=1)
    yield Row(work, MEMORY, late, early, times_at_most=1.1)


def run(context: Context) -> Iterable[Row]:
    with fresh_database("postgresql", context.directory) as database:
        tarn = Tarn(context.directory, database.uri, context.directory / "warehouse")
        types = itertools.cycle(["BIGINT", "STRING", "DECIMAL(18, 2)", "TIMESTAMP(6)", "VARIANT"])
        columns = ", ".join(f"column_{number} {next(types)}" for number in range(20))
        no_blooms = ("--option", "tarn.index.bloom-budget=0")
        tarn("db", "create", "bench")
        tarn("table", "create", "bench.orders", "--columns", columns)
        tarn("table", "create", "bench.t", "--columns", COLUMNS, *no_blooms)
        lake = Lake(database, tarn)
        lake.grow_to(*context.size((100_000, 100), (200, 2)))
        tokens = context.directory / "tokens"
        tokens.write_text(f"{TOKEN} read\n")
        with serving(tarn, "--tokens", tokens) as server:
            yield from _measure(context, Load(tarn, server), lake.files)
