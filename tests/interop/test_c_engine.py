"""The C example, built outside the tree with only pkg-config."""

import shutil
import subprocess

from devkit.command import clean_environment
from devkit.paths import BUILD, SOURCE


def test_it_reads_the_same_rows_from_fewer_files(tmp_path, java_lake):
    prefix = tmp_path / "usr"
    environment = clean_environment() | {
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "LD_LIBRARY_PATH": f"{prefix}/lib",
    }

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    run("make", "-s", "-C", BUILD, "install", f"prefix={prefix}")
    shutil.copy(SOURCE / "examples/engine.c", tmp_path)
    flags = run("pkg-config", f"--define-variable=prefix={prefix}", "--cflags", "--libs", "tarn")
    run("cc", "engine.c", "-pthread", *flags.split(), "-o", "engine")

    query = (java_lake.uri, java_lake.warehouse, "shop", "events", "payload.error.code = 504")
    assert run("./engine", *query) == "1 rows from 6 of 6 files\n"
    java_lake("index", "shop.events", "--deep")
    assert run("./engine", *query) == "1 rows from 1 of 6 files\n"
