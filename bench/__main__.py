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

SUITES = (
    "catalog",
    "plan",
    "scan",
    "merge",
    "extension",
    "spark",
    "variant",
    "load",
    "compact",
    "store",
    "copy",
    "growth",
    "capacity",
    "serve",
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


def write_page(results: dict[str, list[Row]]) -> None:
    """Replace what lies between the page's two markers."""
    start, end = "<!-- measured -->", "<!-- end of measured -->"
    rows = [row for name in SUITES for row in results[name]]
    body = [f"Measured on {hardware()}.", "![Speed beside the peers](benchmarks.svg)"]
    body += [report.table(rows), "## Methods", report.methods(rows)]
    before, _, rest = PAGE.read_text().partition(start)
    PAGE.write_text("\n\n".join([before + start, *body, end + rest.partition(end)[2]]))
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
        write_page({name: pickle.loads(path.read_bytes()) for name, path in kept.items()})


main()
