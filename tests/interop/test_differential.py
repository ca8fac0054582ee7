"""Random histories, in which tarn must give Java's rows: see the package `differential`."""

import os
import re
import tempfile
from pathlib import Path

import pytest

from devkit.command import Tarn
from devkit.server import serving
from differential.history import Tally
from differential.lake import open_lake
from differential.run import run_history
from differential.tables import KINDS

HISTORIES = int(os.environ.get("TARN_TEST_HISTORIES", "80"))
FIRST_SEED = int(os.environ.get("TARN_TEST_SEED", "0"))
ENOUGH_FOR_SHARES = 80


@pytest.fixture
def folder():
    """In memory where there is such a folder, since tarn syncs every file that it writes."""
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=memory) as name:
        yield Path(name)


@pytest.fixture
def lake(folder):
    with open_lake(folder) as opened:
        yield opened


@pytest.mark.filterwarnings("ignore::tarn.TarnWarning")
def test_tarn_and_java_agree_on_random_histories(lake, report_counts):
    tally = Tally()
    for seed in range(FIRST_SEED, FIRST_SEED + HISTORIES):
        run_history(lake, seed, tally)
    report_counts(str(tally))

    if HISTORIES >= ENOUGH_FOR_SHARES:
        assert tally["histories"]["compared in full"] >= 0.75 * HISTORIES
        assert tally["histories that Java ended"].total() <= 0.1 * HISTORIES
        assert tally["commits of tarn's that Java read"].total() >= 0.2 * HISTORIES
        assert tally["scans compared"].keys() == KINDS.keys()
        answers = tally["scans, by their answer"]
        assert answers["some rows"] > answers["no row"]
        skips = tally["plans that skipped files, by the index's state"]
        assert min(skips["fresh"], skips["stale"], skips["absent"]) > 0


@pytest.mark.filterwarnings("ignore::tarn.TarnWarning")
def test_they_agree_when_java_works_through_the_server(folder, report_counts):
    count, tally = max(HISTORIES // 4, 1), Tally()
    command = Tarn(folder, str(folder / "jdbc.db"), folder / "jdbc")
    with serving(command) as server, open_lake(folder, server) as lake:
        for seed in range(FIRST_SEED, FIRST_SEED + count):
            run_history(lake, seed, tally)
        refused = [line for line in server.log.splitlines() if re.search("/commit [^2]", line)]
    report_counts(str(tally))

    assert refused == []
    if HISTORIES >= ENOUGH_FOR_SHARES:
        assert tally["histories"]["compared in full"] >= 0.6 * count
