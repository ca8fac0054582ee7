"""One Spark and one server for all the tests: a session takes far longer to start than to use."""

import pytest

from devkit.command import Tarn
from devkit.databases import Database
from devkit.server import serving
from devkit.spark import QUICK, running_spark

TOKEN = "a-token-for-these-tests"


@pytest.fixture(scope="session")
def lake(tmp_path_factory):
    """The command, on the catalog that Spark calls `lake` by JDBC and `rest` by REST."""
    folder = tmp_path_factory.mktemp("lake")
    tarn = Tarn(folder, str(folder / "catalog.db"), folder / "warehouse")
    tarn("db", "create", "db")
    return tarn


@pytest.fixture(scope="session")
def server(lake):
    tokens = lake.cwd / "tokens"
    tokens.write_text(f"{TOKEN} write\n")
    tokens.chmod(0o600)
    with serving(lake, "--tokens", tokens, token=TOKEN) as running:
        yield running


@pytest.fixture(scope="session")
def spark(lake, server, tmp_path_factory):
    """A driver, and two executors that are processes of their own."""
    settings = QUICK | {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.tarn.uri": server.url,
        "spark.tarn.token": TOKEN,
        "spark.tarn.timeout": "120s",
    }
    with running_spark(tmp_path_factory.mktemp("spark"), settings) as session:
        options = Database("sqlite", lake.uri).paimon_options(lake.warehouse)
        session.add_catalog("lake", options | {"cache-enabled": "false"})
        session.add_catalog("rest", server.paimon_options())
        yield session
