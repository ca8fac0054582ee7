"""Scans that merge rows by key, beside Java Paimon and paimon-rust; and deletion vectors."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pypaimon_rust.datafusion import SQLContext

from bench.harness import Context, Row, Series, check_agreement, program, run_process, time_calls
from bench.scan import THREADS, Timing, add_up, take_turns, time_rust
from devkit.databases import Database
from devkit.java import build_once, java_argv
from devkit.paths import CACHE, SOURCE

USER = 42
ORDINARY = ["id", "quantity", "amount", "city"]
EVERY = [*ORDINARY, "payload"]
MEMORY_LIMIT = Series("the limit", [512 * 2**20], "bytes")


@dataclass
class Lake:
    """A catalog with the one table `bench.t`."""

    folder: Path

    @property
    def uri(self) -> str:
        return str(self.folder / "catalog.db")

    @property
    def warehouse(self) -> str:
        return str(self.folder / "warehouse")

    @property
    def java_options(self) -> list[str]:
        options = Database("sqlite", self.uri).paimon_options(self.warehouse)
        return [f"{key}={value}" for key, value in options.items()]


def written_lake(context: Context, kind: str, rows: int) -> Lake:
    """Java takes minutes to write the large tables, so they are kept in the cache."""
    digest = hashlib.sha256((SOURCE / "bench/java/MergeData.java").read_bytes()).hexdigest()[:16]
    lake = Lake(CACHE / "bench" / f"merge-{kind}-{rows}-{digest}")
    lake.folder.mkdir(parents=True, exist_ok=True)
    java, *rest = java_argv("MergeData", kind, rows, *lake.java_options, quick=context.tiny)
    build_once(lake.folder, [java, "-Xmx4g", *rest])
    return lake


def time_process(name: str, command: list[Any]) -> Timing:
    done = run_process(command)
    runs = [line.split() for line in done.out.splitlines()]
    series = Series(name, [float(seconds) for seconds, _, _ in runs], peak_bytes=done.peak_bytes)
    return series, (int(runs[0][1]), int(runs[0][2]))


def time_tarn(
    lake: Lake, columns: list[str], where: str, repeats: int, snapshot: int = 0
) -> Timing:
    query = [lake.uri, lake.warehouse, "bench", "t", ",".join(columns), where]
    return time_process("tarn", [program("bench_scan"), *query, THREADS, repeats, snapshot])


def time_java(
    context: Context, lake: Lake, columns: list[str], user: object, repeats: int
) -> Timing:
    arguments = (len(columns), user, THREADS, repeats, *lake.java_options)
    return time_process("Java Paimon", java_argv("MergeBench", *arguments, quick=context.tiny))


def time_rust_filter(lake: Lake, repeats: int) -> Timing:
    engine = SQLContext()
    engine.register_catalog("paimon", {"warehouse": lake.warehouse}, "bench")
    sql = f"SELECT * FROM t WHERE variant_get(payload, '$.user', 'bigint') = {USER}"
    answers = []
    series = time_calls(
        "paimon-rust", lambda: answers.append(add_up(engine.sql(sql), "id")), repeats
    )
    return series, answers[0]


def beside_peers(work: str, method: str, timings: list[Timing], target: float) -> Iterator[Row]:
    (ours, answer), *peers = timings
    for peer, peer_answer in peers:
        check_agreement(f"{work}, beside {peer.name}", answer, peer_answer)
        yield Row(work, method, ours, peer, times_better=target)


def memory(rows: int, series: Series) -> Row:
    peak = Series("tarn", [series.peak_bytes or 0], "bytes")
    method = (
        "The peak resident memory of that scan, and of one with ten times the rows in each run."
    )
    return Row(f"Memory to merge {rows:,} rows", method, peak, MEMORY_LIMIT, times_at_most=1)


def merges(context: Context, rows: int) -> Iterator[Row]:
    lake = written_lake(context, "keyed", rows)
    repeats, peer_repeats = 2 * context.repeats, context.size(3, 1)

    def scans(columns: list[str]) -> list[Timing]:
        return [
            time_tarn(lake, columns, "", repeats),
            time_java(context, lake, columns, "", peer_repeats),
            time_rust(lake.warehouse, "bench.t", columns, peer_repeats),
        ]

    whole, *peers = scans(EVERY)
    method = (
        "Java wrote a `deduplicate` table of two buckets in five commits, each of a random half of "
        f"the keys, which leaves {whole[1][0]:,} rows. It has a BIGINT key, an INT, a DOUBLE, a "
        "string and a Variant with three shredded paths. Each reader plans it and reads every "
        f"column on {THREADS} threads, in a warmed process; the peers have a thread for each split."
    )
    yield from beside_peers(f"Merge {rows:,} rows in 5 runs", method, [whole, *peers], 2)

    method = "The same, without the Variant."
    yield from beside_peers(f"Merge {rows:,} rows, ordinary columns", method, scans(ORDINARY), 2)

    few = time_tarn(lake, EVERY, f"payload.user = {USER}", repeats)
    peers = [
        time_java(context, lake, EVERY, USER, peer_repeats),
        time_rust_filter(lake, peer_repeats),
    ]
    method = (
        f"Every column of the {few[1][0]} rows of that table that have `payload.user = {USER}`. "
        "The values are scattered and the table has no index. Java calls `variantGet` on each "
        "row, and paimon-rust runs SQL with `variant_get`."
    )
    yield from beside_peers(f"Filter a path in {rows:,} rows in 5 runs", method, [few, *peers], 10)

    yield memory(rows, whole[0])
    yield memory(10 * rows, time_tarn(written_lake(context, "keyed", 10 * rows), EVERY, "", 1)[0])


def vectors(context: Context, rows: int) -> Row:
    lake = written_lake(context, "vectors", rows)
    (before, _), (after, answer) = take_turns(
        context,
        lambda: time_tarn(lake, EVERY, "", 2, snapshot=1),
        lambda: time_tarn(lake, EVERY, "", 2),
    )
    before.name = "tarn, none deleted"
    check_agreement(
        "the rows that vectors leave", answer, time_java(context, lake, EVERY, "", 1)[1]
    )
    method = (
        "Every column of an append table with the same columns, before and after Java deleted a "
        "random 1% of its rows by deletion vectors."
    )
    return Row(f"Scan {rows:,} rows, 1% deleted", method, after, before, times_at_most=1.15)


def run(context: Context) -> Iterator[Row]:
    rows = context.size(5_000_000, 2_000)
    yield from merges(context, rows)
    yield vectors(context, rows)
