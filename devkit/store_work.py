"""Everyday commands on an object store, and the most requests that each may make."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass

from devkit.command import Tarn
from devkit.slow_store import SlowStore, Traffic

FILES = 200
TABLES = 50
PATHS = 100
COLUMNS = "id BIGINT, payload VARIANT"


@dataclass
class Work:
    name: str
    command: str
    most_requests: int
    longest_chain: int
    traffic: Traffic
    out: str


def events(count: int) -> str:
    rows = ({"id": n, "payload": {"user": n % 97, "city": f"city {n % 13}"}} for n in range(count))
    return "\n".join(map(json.dumps, rows))


def wide_events(count: int) -> str:
    """Random numbers, which do not compress."""
    bits = random.Random(0).getrandbits
    payload = ",".join(f'"p{path}":%d' for path in range(PATHS))
    return "\n".join(
        f'{{"id":{n},"payload":{{{payload % tuple(bits(60) for _ in range(PATHS))}}}}}'
        for n in range(count)
    )


@dataclass
class Workload:
    """`direct` is an empty catalog. Tables are set up through it, and measured through `store`."""

    direct: Tarn
    store: SlowStore

    def __post_init__(self) -> None:
        self.direct("db", "create", "shop")

    def measure(self, name: str, command: str, limits: tuple[int, int], stdin: str = "") -> Work:
        endpoint = f"s3.endpoint={self.store.endpoint}"
        with self.store.recording() as traffic:
            out = self.direct("-o", endpoint, *command.split(), stdin=stdin).out
        return Work(name, command, *limits, traffic, out)

    def small_files(self) -> Iterator[Work]:
        """The life of a table of many files."""
        self.direct("table", "create", "shop.t", "--columns", COLUMNS)
        load = "load shop.t - --rows-per-file 10"
        yield self.measure(f"Load {FILES} files", load, (230, 40), events(10 * FILES))
        yield self.measure("Plan", "plan shop.t --where payload.user=5", (8, 4))
        yield self.measure(f"Scan {FILES} files", "scan shop.t --json", (215, 25))
        yield self.measure(f"Index {FILES} files", "index shop.t --deep --rebuild", (215, 25))
        yield self.measure("Load one row", "load shop.t -", (20, 10), events(1))
        yield self.measure("Check", "check", (30, 20))
        yield self.measure("Drop the table", "table drop shop.t", (40, 25))

    def wide_file(self, rows: int) -> Work:
        shredding = ", ".join(f"payload.p{path} BIGINT" for path in range(PATHS))
        self.direct("table", "create", "shop.wide", "--columns", COLUMNS, "--shred", shredding)
        self.direct("load", "shop.wide", "-", stdin=wide_events(rows))
        command = "scan shop.wide --json --threads 2"
        return self.measure(f"Scan a file of {PATHS} shredded paths", command, (40, 20))

    def idle_tables(self, count: int = TABLES) -> Work:
        for number in range(count):
            self.direct("table", "create", f"shop.t{number}", "--columns", COLUMNS)
            self.direct("load", f"shop.t{number}", "-", stdin=events(1))
        name = f"Index {count} tables that have not changed"
        return self.measure(name, "index --all --json", (2 * count + 10, 10))
