"""Libraries that are loaded on first use."""

import re
import subprocess

import pytest

LOADED_ON_USE = (
    "libpq",
    "libmariadb",
    "libcurl",
    "libmd",
    "libmicrohttpd",
    "libsnappy",
    "libbrotli",
)


def test_work_on_sqlite_loads_none_of_them(tarn):
    tarn("db", "create", "d")
    tarn("table", "create", "d.t", "--columns", "id INT")
    loaded = tarn("load", "d.t", "-", stdin='{"id": 1}', env={"LD_DEBUG": "files"}).err
    names = re.findall(r"file=(\S+)", loaded)
    assert "libsqlite3.so.0" in names
    assert [name for name in names if name.startswith(LOADED_ON_USE)] == []


@pytest.mark.parametrize(
    ("library", "package", "command"),
    [
        ("libpq.so.5", "libpq5", "--uri postgresql://127.0.0.1:1/lake db list"),
        ("libmariadb.so.3", "libmariadb3", "--uri mysql://127.0.0.1:1/lake db list"),
        (
            "libcurl.so.4",
            "libcurl4",
            "-o s3.endpoint=http://127.0.0.1:1 -o s3.anonymous=true scan s3://bucket/a.parquet",
        ),
        ("libsnappy.so.1", "libsnappy1v5", "load d.t -"),
    ],
)
def test_one_that_is_missing_or_too_old_names_its_package(tarn, library, package, command):
    if "load" in command:
        tarn("db", "create", "d")
        tarn("table", "create", "d.t", "--columns", "id INT", "--option", "file.compression=snappy")
    env = {"LD_LIBRARY_PATH": str(tarn.cwd)}
    (tarn.cwd / library).touch()  # the loader finds this first, and gives up
    error = tarn(*command.split(), stdin='{"id": 1}', env=env, code=1).err
    assert f"needs {library}: install the package {package}" in error
    subprocess.run(["cc", "-shared", "-xc", "/dev/null", "-o", tarn.cwd / library], check=True)
    error = tarn(*command.split(), stdin='{"id": 1}', env=env, code=1).err
    assert f"upgrade the package {package}" in error and "undefined symbol" in error
