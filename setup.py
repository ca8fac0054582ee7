"""Builds the Python package, with libtarn inside its one extension module.

That needs a C compiler, pkg-config and the libraries that configure.ac names, but not autotools.
TARN_STATIC_LIBRARY may name a libtarn.a to use in place of compiling the sources.
"""

import os
import re
import shlex
import subprocess
from pathlib import Path

from setuptools import Extension, setup

BUILD = Path("build-python")
LINKED = ["jansson", "sqlite3", "libzstd", "liblz4", "zlib", "libxxhash", "expat", "inih"]
# Of the others only the headers are needed here, since they are loaded on first use.
REQUIRED = [*LINKED, "libpq", "libmd", "snappy", "libbrotlienc", "libbrotlidec"]
OPTIONAL = {"libmariadb": "HAVE_MARIADB", "libcurl": "HAVE_LIBCURL"}


def has_module(name: str) -> bool:
    return subprocess.run(["pkg-config", "--exists", name], check=False).returncode == 0


def pkg_config(option: str, modules: list[str]) -> list[str]:
    return shlex.split(subprocess.check_output(["pkg-config", option, *modules], text=True))


def library_sources() -> list[str]:
    scripts = sorted(str(path) for path in Path("schema").glob("*/*.sql"))
    embedded = BUILD / "schema_files.c"
    BUILD.mkdir(exist_ok=True)
    text = subprocess.check_output(["sh", "tools/embed-schema", *scripts])
    if not embedded.exists() or embedded.read_bytes() != text:
        embedded.write_bytes(text)
    paths = [*Path("src").rglob("*.c"), *Path("backends").rglob("*.c"), embedded]
    return sorted(str(path) for path in paths if path.parent.name not in ("cli", "serve"))


def extension() -> Extension:
    if missing := [name for name in REQUIRED if not has_module(name)]:
        raise SystemExit(f"pkg-config cannot find {', '.join(missing)}; ./dev build installs them")
    optional = [name for name in OPTIONAL if has_module(name)]
    modules = REQUIRED + optional
    prebuilt = os.environ.get("TARN_STATIC_LIBRARY")
    archive = ["-Wl,--whole-archive", prebuilt, "-Wl,--no-whole-archive"] if prebuilt else []
    libraries = [*pkg_config("--libs", LINKED), "-lroaring", "-pthread", "-lm", "-ldl"]
    return Extension(
        "tarn._libtarn",
        ["python/capsules.c", *([] if prebuilt else library_sources())],
        depends=[prebuilt] if prebuilt else [str(path) for path in Path("src").rglob("*.h")],
        include_dirs=["include", "src", "."],
        define_macros=[("_GNU_SOURCE", "1"), *((OPTIONAL[name], "1") for name in optional)],
        extra_compile_args=["-std=c11", "-fvisibility=hidden", *pkg_config("--cflags", modules)],
        extra_link_args=[*archive, *libraries],
        py_limited_api=True,
    )


setup(
    version=re.findall(r'#define TARN_VERSION "(.*)"', Path("include/tarn/core.h").read_text())[0],
    ext_modules=[extension()],
    options={"build": {"build_base": str(BUILD)}, "bdist_wheel": {"py_limited_api": "cp311"}},
)
