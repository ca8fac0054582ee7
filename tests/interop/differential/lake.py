"""Two catalogs in a folder, open in one long-lived JVM and in this process."""

import json
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal

import tarn
from devkit.databases import Database
from devkit.java import java_argv

METASTORES = ("jdbc", "filesystem")
# The tables are tiny, so thread pools and a small heap's collections would cost more than the work.
JVM_FLAGS = ("-XX:ActiveProcessorCount=1", "-Xms512m", "-Xmx1g", "-XX:-UsePerfData")


class JavaError(Exception):
    """Its text is Java's stack trace."""


@dataclass
class Lake:
    folder: object
    process: subprocess.Popen

    def open_catalog(self, metastore):
        return tarn.Catalog(
            self.folder / f"{metastore}.db",
            self.folder / metastore,
            options={"metastore": metastore},
        )

    def ask_java(self, metastore, request):
        print(
            json.dumps(request | {"catalog": METASTORES.index(metastore)}), file=self.process.stdin
        )
        self.process.stdin.flush()
        reply = json.loads(self.process.stdout.readline(), parse_float=Decimal)
        if "error" in reply:
            raise JavaError(reply["error"])
        return reply["result"]


@contextmanager
def open_lake(folder, server=None):
    """With a server of the JDBC catalog, Java reaches that catalog through it."""
    over_jdbc = Database("sqlite", str(folder / "jdbc.db")).paimon_options(folder / "jdbc")
    catalogs = [
        server.paimon_options() if server else over_jdbc,
        {"metastore": "filesystem", "warehouse": str(folder / "filesystem")},
    ]
    arguments = [json.dumps(options | {"cache-enabled": "false"}) for options in catalogs]
    java, *argv = java_argv("DifferentialShell", *arguments)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(
        [java, f"-Djava.io.tmpdir={folder}", *JVM_FLAGS, *argv], **pipes
    ) as process:
        lake = Lake(folder, process)
        lake.ask_java("jdbc", {"table": "db.none", "operation": "drop"})  # waits for the catalogs
        yield lake
