"""Runs a Spark of its own, with Paimon's connector and tarn's jar."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from devkit.command import clean_environment
from devkit.java import NEWEST_PAIMON, QUICK_START, build_once, libraries
from devkit.paths import BUILD, CACHE, SOURCE

# Paimon publishes its connector for Spark 4.0, which is older than the tests' own pyspark.
CONNECTOR = "paimon-spark-4.0_2.13"
CONNECTOR_SPARK = "4.0.5"
JAR = BUILD / "tarn-spark.jar"

LOOPBACK = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "127.0.0.1"}
QUIET = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}

# For tests, which run many small queries. Benchmarks leave Spark as it comes.
QUICK = {
    "spark.driver.extraJavaOptions": " ".join(QUICK_START),
    "spark.executor.extraJavaOptions": " ".join(QUICK_START),
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.adaptive.enabled": "false",
    "spark.locality.wait": "0",
    "spark.task.maxFailures": "1",
}

_EXTENSIONS = (
    "org.apache.paimon.spark.extensions.PaimonSparkSessionExtensions,tarn.spark.TarnExtensions"
)

# Errors reach the caller anyway, so the log has only what tarn's jar says.
_LOGGING = """
rootLogger.level = off
rootLogger.appenderRef.file.ref = file
appender.file.type = File
appender.file.name = file
appender.file.fileName = {}
appender.file.layout.type = PatternLayout
appender.file.layout.pattern = %p %m%n
logger.tarn.name = tarn
logger.tarn.level = info
"""


class SparkError(Exception):
    pass


def spark_home() -> Path:
    packages = CACHE / f"pyspark-{CONNECTOR_SPARK}"
    pip = [sys.executable, "-m", "pip", "install", "-t", str(packages)]
    build_once(packages, [*pip, f"pyspark=={CONNECTOR_SPARK}"])
    return packages / "pyspark"


def spark_environment() -> dict[str, str]:
    return LOOPBACK | {
        "PYTHONPATH": str(spark_home().parent),
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_HOME": str(spark_home()),
        "SPARK_SCALA_VERSION": "2.13",
    }


def connector_jar() -> Path:
    folder = CACHE / "java" / f"spark-connector-{NEWEST_PAIMON}"
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"
    artifact = f"-Dartifact=org.apache.paimon:{CONNECTOR}:{NEWEST_PAIMON}"
    build_once(folder, ["mvn", "-q", "-B", goal, artifact, f"-DoutputDirectory={folder}"])
    return folder / f"{CONNECTOR}-{NEWEST_PAIMON}.jar"


def library_jar(name: str, paimon: str = NEWEST_PAIMON) -> Path:
    """One of the jars that the Java programs use, such as `sqlite-jdbc`."""
    return next(Path(libraries(paimon)).parent.glob(f"{name}-*.jar"))


class Spark:
    """One session. A failed statement raises SparkError."""

    def __init__(self, requests: IO[str], answers: IO[str], log: IO[str], output: Path) -> None:
        self._requests, self._answers, self._log, self._output = requests, answers, log, output
        self.seconds = 0.0  # what the last request took, inside the application

    def _call(self, *request: object) -> Any:
        print(json.dumps(request), file=self._requests, flush=True)
        line = self._answers.readline()
        if not line:
            raise RuntimeError(f"Spark has stopped:\n{self._output.read_text()[-6000:]}")
        answer = json.loads(line)
        self.seconds = answer["seconds"]
        if "error" in answer:
            raise SparkError(answer["error"])
        return answer["result"]

    def sql(self, text: str) -> Any:
        """The statement's rows, as lists."""
        return self._call("sql", text)

    def python(self, code: str) -> Any:
        """Run code that has `spark`, and return what it leaves in `result`."""
        return self._call("python", code)

    def start(self, text: str) -> None:
        """Run a statement on another thread, after those that were started before it."""
        self._call("start", text)

    def wait(self) -> None:
        self._call("wait")

    def set(self, settings: Mapping[str, str | None]) -> None:
        self._call("set", settings)

    @contextmanager
    def setting(self, settings: Mapping[str, str | None]) -> Iterator[None]:
        earlier = self._call("set", settings)
        try:
            yield
        finally:
            self.set(earlier)

    def add_catalog(self, name: str, options: dict[str, str]) -> None:
        """`options` are those of a Paimon catalog."""
        prefix = f"spark.sql.catalog.{name}"
        self.set({prefix: "org.apache.paimon.spark.SparkCatalog"})
        self.set({f"{prefix}.{key}": value for key, value in options.items()})

    def new_log_lines(self) -> list[str]:
        """What tarn's jar has logged since the last call, each after INFO or WARN."""
        return self._log.read().splitlines()


@contextmanager
def running_spark(
    folder: Path, settings: dict[str, str], first_on_class_path: Sequence[Path] = ()
) -> Iterator[Spark]:
    """Only the driver has tarn's jar. It does nothing until `spark.tarn.uri` is set."""
    log, output, configuration = folder / "tarn.log", folder / "spark.out", folder / "conf"
    configuration.mkdir()
    (configuration / "log4j2.properties").write_text(_LOGGING.format(log))
    log.touch()
    jars = [*first_on_class_path, connector_jar(), *map(library_jar, ("postgresql", "sqlite-jdbc"))]
    defaults = QUIET | {
        "spark.master": "local[1]",
        "spark.driver.extraClassPath": os.pathsep.join(map(str, [*jars, JAR])),
        "spark.executor.extraClassPath": os.pathsep.join(map(str, jars)),
        "spark.sql.extensions": _EXTENSIONS,
        "spark.local.dir": str(folder),
    }
    reading, writing = os.pipe()
    # With -P, the modules beside the program do not hide Python's own.
    program = [sys.executable, "-P", str(SOURCE / "devkit/spark_driver.py")]
    with (
        open(reading) as answers,
        log.open() as log_lines,
        output.open("w") as printed,
        subprocess.Popen(
            [*program, json.dumps(defaults | settings), str(writing)],
            env=clean_environment() | spark_environment() | {"SPARK_CONF_DIR": str(configuration)},
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=printed,
            stderr=printed,
            pass_fds=[writing],
            text=True,
        ) as process,
    ):
        os.close(writing)
        assert process.stdin
        yield Spark(process.stdin, answers, log_lines, output)
