"""tarn as users get it. These build without optimisation, which would only make them slow."""

import os
import re
import subprocess
import sys

import pytest

from devkit.command import clean_environment
from devkit.manual import check_page
from devkit.paths import BUILD, SOURCE

MAKE = ["make", "-s", f"-j{os.cpu_count()}"]


def run(*command, cwd=None, **variables):
    """With no test server and no corpora in sight, as on a packager's machine."""
    hidden = ("TARN_", "CI", "PYTHONPATH")
    environment = {k: v for k, v in clean_environment().items() if not k.startswith(hidden)}
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        text=True,
        check=False,
        env=environment
        | {"CFLAGS": "-O0 -g0", "CONFIG_SHELL": "/bin/sh"}
        | {k: str(v) for k, v in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert done.returncode == 0, done.stdout[-6000:]
    return done.stdout


def install(source, prefix, *options):
    run("./configure", f"--prefix={prefix}", *options, cwd=source)
    run(*MAKE, "install", cwd=source)
    (prefix / "work").mkdir()
    check_page(SOURCE / "README.md", prefix / "work", prefix / "bin")


def link_statically(prefix):
    """The libraries that a program needs once it has libtarn.a inside, linked as tarn.pc says."""
    found = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    # Not --static, since Debian lacks the archives that libpq itself would then ask for.
    modules = run("pkg-config", "--print-requires-private", "tarn", **found).splitlines()
    flags = run("pkg-config", "--cflags", "--libs", "tarn", *modules, **found).split()
    text = (prefix / "lib/pkgconfig/tarn.pc").read_text()
    flags += re.findall(r"Libs.private:(.*)", text)[0].split()
    flags[flags.index("-ltarn")] = prefix / "lib/libtarn.a"
    program = prefix / "work/static"
    run("cc", SOURCE / "examples/catalog.c", "-Wl,--as-needed", *flags, "-o", program)
    run("cp", "-r", SOURCE / "tests/data/paimon-java", prefix / "work/java")
    run(program, prefix / "work/java")
    return set(re.findall(r"Shared library: \[(\w+)", run("readelf", "-d", program)))


@pytest.fixture
def clone(tmp_path):
    run("git", "clone", "-q", SOURCE, tmp_path / "clone")
    return tmp_path / "clone"


def test_the_tarball_passes_distcheck_and_installs_without_the_optional_parts(tmp_path):
    # The sanitized suite has run every test already; these show that the tarball can run them.
    options = ["--without-mysql", "--without-libcurl", "--without-microhttpd"]
    run(
        *MAKE,
        "distcheck",
        f"DISTCHECK_CONFIGURE_FLAGS={' '.join(options)}",
        "check_PROGRAMS=test_base test_sql",
        "TESTS=test_base test_sql",
        cwd=BUILD,
    )
    run("tar", "xf", next(BUILD.glob("tarn-*.tar.gz")), "--strip-components=1", cwd=tmp_path)
    install(tmp_path, tmp_path / "usr", *options, "--enable-direct-linking")
    assert {"libpq", "libsnappy", "libsqlite3"} <= link_statically(tmp_path / "usr")

    tarn = tmp_path / "usr/bin/tarn"
    assert not {"libcurl", "libmariadb"} & {
        line.split(".")[0].strip() for line in run("ldd", tarn).splitlines()
    }
    for command, advice in (
        ("--uri mysql://127.0.0.1:1/lake db list", "no MySQL backend; install MariaDB Connector/C"),
        ("scan s3://bucket/a.parquet", "cannot use S3; install libcurl"),
        ("serve --listen 127.0.0.1:0", "built without libmicrohttpd"),
    ):
        assert advice in run("sh", "-c", f"! {tarn} {command}")


def test_a_clone_installs_all_that_an_engine_and_an_operator_need(clone, tmp_path):
    prefix = tmp_path / "usr"
    run("autoreconf", "--install", cwd=clone)
    install(clone, prefix)

    found = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig", "LD_LIBRARY_PATH": prefix / "lib"}
    flags = run("pkg-config", "--cflags", "--libs", "tarn", **found).split()
    assert "tarn_plan_create@@TARN_0.1" in run("nm", "-D", prefix / "lib/libtarn.so")

    (tmp_path / "a.cc").write_text(
        "#include <tarn/tarn.h>\nint main() { tarn_plan_options o = TARN_INIT(tarn_plan_options);"
        "return o.struct_size != sizeof o || !tarn_version(); }"
    )
    run("c++", tmp_path / "a.cc", *flags, "-o", tmp_path / "a")
    run(tmp_path / "a", **found)

    assert not {"libtarn", "libpq", "libcurl"} & link_statically(prefix)
    unit = (prefix / "lib/systemd/system/tarn.service").read_text()
    assert f"ExecStart={prefix}/bin/tarn serve " in unit
    assert run("groff", "-man", "-Tutf8", "-ww", "-z", prefix / "share/man/man1/tarn.1") == ""
    run("bash", "-n", prefix / "share/bash-completion/completions/tarn")
    complete = (
        "compadd() { echo $choices }; words=(tarn lock ''); CURRENT=3; "
        f"fpath=({prefix}/share/zsh/site-functions); autoload _tarn; _tarn"
    )
    assert run("zsh", "-fc", complete) == "list release\n"


@pytest.mark.parametrize("way", ["checkout and wheel", "git URL"])
def test_pip_installs_a_working_package(clone, tmp_path, way):
    pip = [sys.executable, "-m", "pip", "-q"]
    sources = [f"git+file://{clone}"]
    if way != "git URL":  # the second build in one checkout finds the first one's work done
        run(*pip, "wheel", "-w", tmp_path / "wheels", clone)
        sources = [clone, next((tmp_path / "wheels").glob("tarn-*abi3*.whl"))]
    for number, source in enumerate(sources):
        target = tmp_path / f"site-{number}"
        run(*pip, "install", "--target", target, source)
        program = (
            "import tarn; c = tarn.Catalog('c.db'); c.create_database('a'); print(c.databases())"
        )
        assert run(sys.executable, "-c", program, cwd=target) == "['a']\n"
        assert (target / "tarn/py.typed").exists()
