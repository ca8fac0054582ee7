"""The wheel, in a root that has Python, DuckDB and none of tarn's libraries."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import abi3info

from devkit.paths import BUILD, SOURCE

PYTHON = Path(sys.executable).resolve()

# What every system with Python has, and DuckDB needs too.
SYSTEM_LIBRARIES = ("c", "m", "dl", "pthread", "rt", "resolv", "z", "stdc++", "gcc_s")

PROGRAM = """
import subprocess, sys, tarn, tarn.duckdb

with tarn.Catalog(*sys.argv[1:]) as catalog:
    catalog.create_database("shop")
    catalog.create_table("shop.events", "payload VARIANT", options={"file.compression": "snappy"})
rows = "".join(f'{{"id": {n}}}\\n' for n in range(100)).encode()
command = [sys.executable, "/site/bin/tarn", "--uri", sys.argv[1], "--warehouse", sys.argv[2]]
subprocess.run([*command, "load", "shop.events", "-", "--into", "payload"], input=rows, check=True)
connection = tarn.duckdb.connect(*sys.argv[1:])
print(connection.sql("SELECT count(*) FROM lake.shop.events WHERE payload.id < 42").fetchall())
"""


def output_of(*command, **arguments):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_into(root, path):
    target = root / Path(path).relative_to("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, target)


def make_root(root):
    library = Path(sysconfig.get_path("stdlib"))
    unwanted = shutil.ignore_patterns("site-packages", "test", "idlelib", "config-*", "*.opt-?.pyc")
    shutil.copytree(library, root / library.relative_to("/"), ignore=unwanted)
    copy_into(root, PYTHON)
    needed = output_of("ldd", PYTHON, *library.glob("lib-dynload/_ctypes.*"))
    for path in re.findall(r"(/\S+) \(0x", needed):
        copy_into(root, path)
    system = Path(re.search(r"(/\S+)/libc\.so", needed)[1])
    for name in SYSTEM_LIBRARIES:
        copy_into(root, next(system.glob(f"lib{name}.so.?")))
    (root / "tmp").mkdir()
    # The loader finds a program's own folder through /proc, which a container may not mount.
    (root / "proc/self").mkdir(parents=True)
    (root / "proc/self/exe").symlink_to("/site/tarn/tarn")


def test_the_wheel_stands_alone(tmp_path, needs, new_database, s3_options, s3_directory):
    if os.geteuid() != 0:
        needs("root, to run in another root")
    output_of("tools/build-wheel", BUILD, tmp_path / "wheels", cwd=SOURCE)
    (wheel,) = (tmp_path / "wheels").glob("tarn-*-abi3-manylinux*.whl")
    root = tmp_path / "root"
    make_root(root)
    duckdb = re.search(r"duckdb==\S+", (SOURCE / "tools/requirements/test.txt").read_text())[0]
    output_of(sys.executable, "-m", "pip", "install", "--target", root / "site", wheel, duckdb)

    theirs = {path.name.split(".")[0] for path in root.glob("lib*/**/lib*.so*")}
    assert "libc" in theirs
    assert not theirs & {"libsqlite3", "libpq", "libcurl", "libzstd", "libjansson", "libssl"}
    environment = {"PYTHONPATH": "/site", "HOME": "/tmp"}
    chroot = shutil.which("chroot", path=f"{os.defpath}:/usr/sbin")
    for uri in ("/catalog.db", new_database("postgresql").uri, new_database("mysql").uri):
        printed = output_of(chroot, root, PYTHON, "-c", PROGRAM, uri, "/lake", env=environment)
        assert printed.splitlines()[-1] == "[(42,)]"
        shutil.rmtree(root / "lake")
    names = ("AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    environment |= dict(zip(names, s3_options.values(), strict=True))
    printed = output_of(
        chroot, root, PYTHON, "-c", PROGRAM, "/s3.db", s3_directory, env=environment
    )
    assert printed.splitlines()[-1] == "[(42,)]"


def test_the_extension_module_keeps_to_the_limited_api():
    (module,) = BUILD.glob("python/tarn/_libtarn.abi3.so")
    used = set(re.findall(r" U (_?Py\w+)", output_of("nm", "-D", module)))
    assert len(used) > 10
    assert used <= {symbol.name for symbol in [*abi3info.FUNCTIONS, *abi3info.DATAS]}
