import socket

from devkit.java import QUICK_START
from devkit.manual import check_page
from devkit.paths import BUILD, SOURCE
from devkit.spark import JAR, connector_jar, spark_environment, spark_home


def test_the_page_takes_a_user_to_a_skipped_file(tmp_path, monkeypatch):
    """The downloads come from the cache, and the server takes a free port."""
    for jar in (JAR, connector_jar()):
        (tmp_path / jar.name).symlink_to(jar)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    page = tmp_path / "spark.md"
    page.write_text((SOURCE / "docs/spark.md").read_text().replace(":8181", f":{port}"))
    options = [*QUICK_START, "-Dspark.ui.enabled=false", "-Dspark.tarn.timeout=120s"]
    for name, value in (spark_environment() | {"SPARK_SUBMIT_OPTS": " ".join(options)}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", str(spark_home() / "bin"), prepend=":")
    check_page(page, tmp_path, BUILD)
