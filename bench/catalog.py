"""The catalog's operations, beside Java Paimon and beside bare SQL."""

import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.harness import Context, Row, Series, check_agreement, program, run_process
from devkit.command import Tarn, clean_environment
from devkit.databases import Database, fresh_database
from devkit.java import java_argv

JAVA = "Java Paimon"
SERVERS = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}
COLUMNS = 20
PROCESSES = 8
ROUNDS = 15  # a round is short, so it takes many for a steady median

SETTING = (
    "Both work in one catalog that tarn made, so SQLite is in WAL mode and syncs every commit for "
    "both. Locking is on and Java's table cache is off. Each is a warmed, running process, and "
    "they take turns."
)
READS = f"A table of {COLUMNS} columns, or a view of two columns with one dialect. {SETTING}"
WRITES = (
    "A view of two columns is created, or has one option set; a table has four columns. tarn syncs "
    "a new table's files and directories, and Java does not. A bare statement is prepared once and "
    "sent straight through SQLite or libpq. The setting is that of the reads."
)
START = (
    "A new process opens the SQLite catalog and reads one table: `tarn table show --json`, and a "
    "JVM with flags for a quick start, but no class-data archive of its own."
)
START_BARE = (
    "`tarn table show --json` beside the `sqlite3` command with one SELECT on the same file. Each "
    "is a new process, and they take turns."
)
CREATE_BARE = (
    "The bare syncs are the five without which a power cut could lose a new table: its schema "
    "file, three directories and the row. tarn also takes locks, checks the name, and syncs a "
    "marker that lets it clean up after a crash, which is two syncs more."
)
CONCURRENT = (
    f"{PROCESSES} warmed processes each alter a view of their own, with locking on. The figure is "
    "the wall time divided by the alters of all of them."
)


class Peer:
    """A running bench_catalog or CatalogBench."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdin and process.stdout
        self.pid, self.requests, self.replies = process.pid, process.stdin, process.stdout

    def send(self, work: str, name: str, count: int) -> None:
        print(work, name, count, file=self.requests, flush=True)

    def receive(self) -> tuple[float, str]:
        seconds, _, answer = self.replies.readline().rstrip("\n").partition(" ")
        if not seconds:
            raise RuntimeError("a benchmark's process has ended")
        return float(seconds), answer

    def ask(self, work: str, name: str, count: int = 1) -> tuple[float, str]:
        self.send(work, name, count)
        return self.receive()

    def peak_bytes(self) -> int | None:
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        return int(found[1]) * 1024 if found else None


@dataclass
class Lake:
    database: Database
    tarn: Tarn

    def java_options(self) -> list[str]:
        options = self.database.paimon_options(str(self.tarn.warehouse))
        options |= {"lock.enabled": "true", "cache-enabled": "false"}
        return [f"{key}={value}" for key, value in options.items()]

    @contextmanager
    def start(self, who: str) -> Iterator[Peer]:
        argv = [program("bench_catalog"), self.database.uri, str(self.tarn.warehouse)]
        if who == JAVA:
            argv = java_argv("CatalogBench", *self.java_options(), quick=False)
        with subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=clean_environment()
        ) as process:
            yield Peer(process)

    def create_view(self, name: str) -> None:
        self.tarn(
            *("view", "create", f"bench.{name}", "--columns", "id BIGINT, name STRING"),
            *("--query", "SELECT id, name FROM orders WHERE total > 100"),
            *("--dialect", "spark=SELECT `id`, `name` FROM orders WHERE total > 100"),
        )

    def check_altered(self, name: str, count: int) -> None:
        options = self.tarn.json("view", "show", f"bench.{name}")["options"]
        check_agreement(f"view {name}", options, {"number": str(count - 1)})


@contextmanager
def new_lake(context: Context, backend: str) -> Iterator[Lake]:
    with fresh_database(backend, context.directory) as database:
        warehouse = context.directory / f"warehouse-{backend}"
        tarn = Tarn(context.directory, database.uri, warehouse)
        types = itertools.cycle(["BIGINT", "STRING", "DECIMAL(18, 2)", "TIMESTAMP(6)", "VARIANT"])
        columns = ", ".join(f"column_{number} {next(types)}" for number in range(COLUMNS))
        tarn("db", "create", "bench")
        tarn("table", "create", "bench.orders", "--columns", columns)
        lake = Lake(database, tarn)
        for name in ("big_orders", "tarn_view", "java_view"):
            lake.create_view(name)
        yield lake


Turn = tuple[str, Peer, str, str]  # what the series is called, who, the work, and on which name


def take_turns(context: Context, count: int, turns: list[Turn]) -> list[Series]:
    """Seconds per operation. `{}` in a name becomes the round's number."""
    series = [Series(label, []) for label, *_ in turns]
    warm_up = context.size(5, 1)
    for number in range(warm_up + context.size(ROUNDS, 1)):
        answers = []
        for (_, peer, work, name), into in zip(turns, series, strict=True):
            seconds, answer = peer.ask(work, name.format(number), count)
            answers.append(answer)
            if number >= warm_up:
                into.values.append(seconds / count)
            into.peak_bytes = None if work.startswith("bare") else peer.peak_bytes()
        check_agreement(turns[0][2], answers[0], answers[1])
    return series


def reads(context: Context, lake: Lake, tarn: Peer, java: Peer) -> Iterator[Row]:
    server, count = SERVERS[lake.database.backend], context.size(2000, 5)
    peers = [("tarn", tarn), (JAVA, java)]
    ours, theirs = take_turns(context, count, [(*peer, "get_table", "orders") for peer in peers])
    yield Row(f"Get a table, {server}", READS, ours, theirs, times_better=3)

    lake.tarn("table", "alter", "bench.orders", "--add-column", "later INT")
    check_agreement("a table just altered", tarn.ask("get_table", "orders")[1], str(COLUMNS + 1))

    turns = [(*peer, "get_view", "big_orders") for peer in peers]
    turns.append(("a bare SELECT", tarn, "bare_select", "big_orders"))
    ours, theirs, bare = take_turns(context, count, turns)
    yield Row(f"Get a view, {server}", READS, ours, theirs, times_better=1)
    yield Row(f"Get a view, {server}", READS, ours, bare, times_at_most=1.3)


def writes(context: Context, lake: Lake, tarn: Peer, java: Peer) -> Iterator[Row]:
    server, count = SERVERS[lake.database.backend], context.size(150, 3)
    target = 3 if lake.database.backend == "sqlite" else 2
    for work, label, name, bound in [
        ("create_view", "Create a view", "view{}", 2),
        ("alter_view", "Alter a view", "view", 2.5),
    ]:
        turns = [("tarn", tarn, work, f"tarn_{name}"), (JAVA, java, work, f"java_{name}")]
        turns.append(("a bare INSERT", tarn, "bare_insert", f"bare_{work}{{}}"))
        ours, theirs, bare = take_turns(context, count, turns)
        yield Row(f"{label}, {server}", WRITES, ours, theirs, times_better=target)
        yield Row(f"{label}, {server}", WRITES, ours, bare, times_at_most=bound)
    lake.check_altered("tarn_view", count)
    lake.check_altered("java_view", count)

    turns = [("tarn", tarn, "create_table", "tarn_t{}"), (JAVA, java, "create_table", "java_t{}")]
    tarn.ask("create_table", "model")
    tarn.ask("read_schema", "model_0")
    turns.append(("the fewest syncs, bare", tarn, "bare_create", "bare_t{}"))
    turns.append(("those and a marker's, bare", tarn, "bare_marked_create", "marked_t{}"))
    ours, theirs, bare, marked = take_turns(context, context.size(50, 3), turns)
    yield Row(f"Create a table, {server}", CREATE_BARE, ours, bare, times_at_most=1.3)
    yield Row(f"Create a table, {server}", CREATE_BARE, ours, marked)
    yield Row(f"Create a table, {server}", WRITES, ours, theirs)
    made_bare, model = (
        lake.tarn.json("table", "show", f"bench.{n}_0") for n in ("bare_t0", "model")
    )
    check_agreement("a table created bare", made_bare, model)

    for kind, name in [("view", "view0_0"), ("table", "t0_0")]:
        made = [
            (
                len(lake.tarn.json(kind, "list", "bench", "--like", f"{who}%")),
                lake.tarn.json(kind, "show", f"bench.{who}_{name}") | {"timeMillis": 0},
            )
            for who in ("tarn", "java")
        ]
        check_agreement(f"the {kind}s created", *made)


def start_up_beside_sqlite(context: Context, lake: Lake) -> Row:
    query = "SELECT table_name FROM paimon_tables WHERE catalog_key = 'jdbc' AND "
    query += "database_name = 'bench' AND table_name = 'orders'"
    commands = {
        "tarn": lake.tarn.argv("table", "show", "bench.orders", "--json"),
        "sqlite3": [shutil.which("sqlite3") or "sqlite3", lake.database.uri, query],
    }
    environment = clean_environment()
    outputs = [subprocess.check_output(argv, env=environment) for argv in commands.values()]
    check_agreement("columns", len(json.loads(outputs[0])["fields"]), COLUMNS + 1)
    check_agreement("the table", b"orders\n", outputs[1])
    # Spawned directly: subprocess and GNU time would add a millisecond to both.
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    ours, theirs = (Series(name, []) for name in commands)
    for _ in range(context.size(ROUNDS, 1)):
        for series in (ours, theirs):
            argv, seconds = commands[series.name], []
            for _ in range(context.size(20, 1)):
                start = time.perf_counter()
                process = os.posix_spawn(argv[0], argv, environment, file_actions=silence)
                check_agreement("the exit status", os.waitpid(process, 0)[1], 0)
                seconds.append(time.perf_counter() - start)
            series.values.append(statistics.median(seconds))
    return Row("Start and get an answer", START_BARE, ours, theirs, times_at_most=1.5)


def start_up(context: Context, lake: Lake) -> Iterator[Row]:
    commands = [
        lake.tarn.argv("table", "show", "bench.orders", "--json"),
        java_argv("CatalogBench", *lake.java_options(), "request=get_table orders 1"),
    ]
    ours, theirs = ([run_process(c) for _ in range(context.repeats + 1)][1:] for c in commands)
    check_agreement(
        "columns", len(json.loads(ours[0].out)["fields"]), int(theirs[0].out.split()[1])
    )
    tarn, java = (
        Series(name, [run.seconds for run in runs], peak_bytes=max(run.peak_bytes for run in runs))
        for name, runs in [("tarn", ours), (JAVA, theirs)]
    )
    yield Row("Start and get an answer", START, tarn, java, times_better=50)
    memory = Series("tarn", [run.peak_bytes for run in ours], "bytes")
    limit = Series("the limit", [15 * 2**20], "bytes")
    yield Row("Memory to start and get an answer", START, memory, limit, times_at_most=1)


def concurrent_alters(context: Context, lake: Lake, who: str) -> Series:
    count = context.size(150, 3)
    names = [f"{who.split()[0].lower()}_own{n}" for n in range(context.size(PROCESSES, 2))]
    seconds = []
    with ExitStack() as stack:
        peers = [stack.enter_context(lake.start(who)) for _ in names]
        for name in names:
            lake.create_view(name)
        for _ in range(context.size(6, 1) + context.repeats):
            start = time.perf_counter()
            for peer, name in zip(peers, names, strict=True):
                peer.send("alter_view", name, count)
            for peer in peers:
                peer.receive()
            seconds.append((time.perf_counter() - start) / count / len(peers))
    for name in names:
        lake.check_altered(name, count)
    return Series(who, seconds[-context.repeats :])


def run(context: Context) -> Iterable[Row]:
    for backend in SERVERS:
        with new_lake(context, backend) as lake:
            with lake.start("tarn") as tarn, lake.start(JAVA) as java:
                yield from reads(context, lake, tarn, java)
                yield from writes(context, lake, tarn, java)
            if backend == "sqlite":
                yield start_up_beside_sqlite(context, lake)
                yield from start_up(context, lake)
            else:
                ours, theirs = (concurrent_alters(context, lake, who) for who in ("tarn", JAVA))
                work = f"{PROCESSES} processes altering views, PostgreSQL"
                yield Row(work, CONCURRENT, ours, theirs, times_better=2)
