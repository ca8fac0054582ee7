"""Other versions of Paimon. Each needs a Spark of its own."""

import pytest
from events import USER, create_events

from devkit.databases import Database
from devkit.spark import QUICK, library_jar, running_spark

COUNT_TASKS = f"""
query = spark.sql("SELECT id FROM lake.db.versioned WHERE {USER} = 120")
result = query._jdf.queryExecution().toRdd().getNumPartitions()"""


@pytest.fixture(scope="module")
def plan_twice(lake, server, tmp_path_factory):
    """Gives the number of files that Paimon would read each time, and the warnings."""
    create_events(lake, "db.versioned")
    settings = QUICK | {
        "spark.paimon.source.split.target-size": "1b",  # a task for each file
        "spark.tarn.uri": server.url,
        "spark.tarn.token": server.token,
        "spark.tarn.timeout": "120s",
    }

    def run(first_on_class_path):
        folder = tmp_path_factory.mktemp("spark")
        with running_spark(folder, settings, [first_on_class_path]) as spark:
            spark.add_catalog("lake", Database("sqlite", lake.uri).paimon_options(lake.warehouse))
            files = [spark.python(COUNT_TASKS) for _ in range(2)]
            return files, [line for line in spark.new_log_lines() if line.startswith("WARN")]

    return run


def test_the_core_of_paimon_2_0_plans_only_the_files_that_tarn_keeps(plan_twice):
    """Maven Central has no connector 2.0 for Spark 4.0. That of 2.1 can plan on the older core."""
    assert plan_twice(library_jar("paimon-bundle", "2.0.0")) == ([1, 1], [])


def test_an_unknown_version_gets_one_warning_and_reads_every_file(plan_twice, tmp_path):
    properties = tmp_path / "META-INF/maven/org.apache.paimon/paimon-core/pom.properties"
    properties.parent.mkdir(parents=True)
    properties.write_text("version=2.10.0\n")
    files, [warning] = plan_twice(tmp_path)
    assert files == [4, 4] and "the jar is for Paimon 2.0 and 2.1, not 2.10.0" in warning
