"""Runs the suites, prints their rows, and after a full run writes docs/benchmarks.md."""

import argparse
import importlib
import os
import pickle
import platform
import re
import tempfile
from pathlib import Path

from bench import report
from bench.harness import Context, Row
from devkit.paths import CACHE, SOURCE

# Each suite, and the heading of its section.
SUITES = {
    "catalog": "Catalog operations",
    "plan": "Planning",
    "scan": "Scanning",
    "merge": "Tables with a primary key",
    "extension": "DuckDB",
    "spark": "Spark",
    "serve": "The server",
    "store": "Object stores",
    "variant": "JSON to Variant",
    "load": "Loading",
    "compact": "Compaction",
    "copy": "Copying a catalog",
    "growth": "Ten times the size",
    "capacity": "Cost per table and per file",
}
# The rows that lead the page and the README: how the work's name starts, and the peer's.
HEADLINES = (
    ("A selective path query in DuckDB", "DuckDB"),
    ("A point query in Spark", ""),
    ("Plan 10,000 files, selective path filter, PostgreSQL", "Java"),
    ("Get a table, PostgreSQL", "Java"),
    ("Start and get an answer", "Java"),
    ("A whole unshredded Variant column to Arrow, nested", "paimon-rust"),
    ("Merge 5,000,000 rows in 5 runs", "paimon-rust"),
    ("Scan 200 small files on S3", "paimon-rust"),
    ("JSON to Variant, nested", "Java"),
    ("Create a table, SQLite", "Java"),
)
PAGE = SOURCE / "docs/benchmarks.md"


def hardware() -> str:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    name = cpu[1] if cpu else platform.machine()
    return f"{os.cpu_count()} cores ({name}), {memory:.0f} GiB of memory, {platform.system()}"


def run_suite(name: str, tiny: bool) -> list[Row]:
    with tempfile.TemporaryDirectory(prefix=f"tarn-bench-{name}-") as directory:
        rows = list(importlib.import_module(f"bench.{name}").run(Context(Path(directory), tiny)))
    print(f"\n{name}\n{report.table(rows)}", flush=True)
    return rows


def replace_between_markers(page: Path, marker: str, paragraphs: list[str]) -> None:
    start, end = f"<!-- {marker} -->", f"<!-- end of {marker} -->"
    before, rest = page.read_text().split(start)
    page.write_text("\n\n".join([before + start, *paragraphs, end + rest.split(end)[1]]))


def write_pages(results: dict[str, list[Row]]) -> None:
    rows = [row for name in SUITES for row in results[name]]
    headlines = [
        next(row for row in rows if row.work.startswith(work) and row.peer.name.startswith(peer))
        for work, peer in HEADLINES
    ]
    for page in (PAGE, SOURCE / "README.md"):
        replace_between_markers(page, "headlines", [report.summary(headlines)])

    body = [f"Measured on {hardware()}.", "![Speed beside the peers](benchmarks.svg)"]
    for name, heading in SUITES.items():
        body += [f"### {heading}", report.table(results[name]), report.methods(results[name])]
    replace_between_markers(PAGE, "measured", body)
    PAGE.with_suffix(".svg").write_text(report.chart(rows))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--tiny", action="store_true", help="only check that they work and agree")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")

    # Each suite's newest rows are kept, so that one suite can be measured again on its own.
    kept = {name: CACHE / "bench" / f"{name}.pickle" for name in SUITES}
    for name in arguments.suites or SUITES:
        rows = run_suite(name, arguments.tiny)
        if not arguments.tiny:
            kept[name].parent.mkdir(parents=True, exist_ok=True)
            kept[name].write_bytes(pickle.dumps(rows))
    if not arguments.tiny and PAGE.exists() and all(path.exists() for path in kept.values()):
        write_pages({name: pickle.loads(path.read_bytes()) for name, path in kept.items()})


main()
