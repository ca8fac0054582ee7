"""Java Paimon: compiles and runs the programs in tests/interop/java and bench/java."""

import fcntl
import hashlib
import os
import re
import subprocess
from functools import cache
from pathlib import Path

from devkit.paths import CACHE, SOURCE

SOURCE_DIRECTORIES = (SOURCE / "tests/interop/java", SOURCE / "bench/java")

POM = SOURCE / "tests/interop/java/pom.xml"

NEWEST_PAIMON = "2.1.0"
PAIMON_VERSIONS = (NEWEST_PAIMON, "2.0.0")

# For tests, which start many short runs. Benchmarks leave the JVM its best compiler.
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xshare:auto")


def _digest(paths: list[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def build_once(target: Path, command: list[str]) -> None:
    """Run a command that makes `target`, unless it has already succeeded."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{target}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        finished = Path(f"{target}.done")
        if not finished.exists():
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
            finished.touch()


@cache
def libraries(paimon: str = NEWEST_PAIMON, pom: Path = POM) -> str:
    """The class path of the jars that `pom` names, with that version of Paimon."""
    target = CACHE / "java" / f"jars-{paimon}-{_digest([pom])}"
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
    settings = [f"-Dpaimon.version={paimon}", f"-DoutputDirectory={target}"]
    build_once(target, ["mvn", "-q", "-B", "-f", str(pom), goal, *settings])
    return f"{target}/*"


def _sources(main: str) -> list[Path]:
    """The file of the class `main`, and those of our classes that it names, directly or not."""
    files = {path.stem: path for folder in SOURCE_DIRECTORIES for path in folder.rglob("*.java")}
    needed = [main]
    for name in needed:
        words = set(re.findall(r"\w+", files[name].read_text(encoding="utf-8")))
        needed.extend(words & files.keys() - set(needed))
    return sorted(files[name] for name in needed)


@cache
def _class_path(main: str, paimon: str) -> str:
    """Each program is compiled by itself, so one may use classes that an older Paimon lacks."""
    sources = _sources(main)
    # A program in a folder with a pom.xml of its own gets those jars too.
    poms = {POM} | {pom for source in sources if (pom := source.with_name("pom.xml")).exists()}
    jars = os.pathsep.join(libraries(paimon, pom) for pom in sorted(poms))
    target = CACHE / "java" / f"classes-{main}-{paimon}-{_digest(sources)}"
    compiler = ["javac", *(f"-J{flag}" for flag in QUICK_START), "-encoding", "UTF-8", "-proc:none"]
    compiler += ["-Xlint:all", "-Werror", "-cp", jars, "-d", str(target)]
    build_once(target, compiler + [str(source) for source in sources])
    return os.pathsep.join([str(target), jars])


def java_argv(
    main: str, *arguments: object, quick: bool = True, paimon: str = NEWEST_PAIMON
) -> list[str]:
    """The command line that runs the class `main`."""
    flags = [*(QUICK_START if quick else ()), "-Dfile.encoding=UTF-8"]
    return ["java", *flags, "-cp", _class_path(main, paimon), main, *map(str, arguments)]


def run_java(
    main: str, *arguments: object, stdin: str = "", quick: bool = True, paimon: str = NEWEST_PAIMON
) -> str:
    """Run the class `main` to its end, and return what it printed."""
    done = subprocess.run(
        java_argv(main, *arguments, quick=quick, paimon=paimon),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=900,
        check=False,
    )
    if done.returncode:
        raise AssertionError(f"{main} exited {done.returncode}:\n{done.stderr[-6000:]}")
    return done.stdout
