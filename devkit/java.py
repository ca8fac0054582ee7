"""Java Paimon: compiles and runs the programs in tests/interop/java and bench/java."""

import fcntl
import hashlib
import os
import subprocess
from functools import cache
from pathlib import Path

from devkit.paths import CACHE, SOURCE

SOURCE_DIRECTORIES = (SOURCE / "tests/interop/java", SOURCE / "bench/java")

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
def libraries() -> str:
    """The class path of the jars that pom.xml names."""
    pom = SOURCE / "tests/interop/java/pom.xml"
    target = CACHE / "java" / f"jars-{_digest([pom])}"
    goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
    build_once(target, ["mvn", "-q", "-B", "-f", str(pom), goal, f"-DoutputDirectory={target}"])
    return f"{target}/*"


@cache
def _class_path() -> str:
    sources = sorted(path for folder in SOURCE_DIRECTORIES for path in folder.glob("*.java"))
    target = CACHE / "java" / f"classes-{_digest(sources)}"
    compiler = ["javac", "-encoding", "UTF-8", "-proc:none", "-cp", libraries(), "-d", str(target)]
    build_once(target, compiler + [str(source) for source in sources])
    return os.pathsep.join([str(target), libraries()])


def java_argv(main: str, *arguments: object, quick: bool = True) -> list[str]:
    """The command line that runs the class `main`."""
    flags = [*(QUICK_START if quick else ()), "-Dfile.encoding=UTF-8", "-cp", _class_path()]
    return ["java", *flags, main, *(str(argument) for argument in arguments)]


def run_java(main: str, *arguments: object, stdin: str = "", quick: bool = True) -> str:
    """Run the class `main` to its end, and return what it printed."""
    done = subprocess.run(
        java_argv(main, *arguments, quick=quick),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=900,
        check=False,
    )
    if done.returncode:
        raise AssertionError(f"{main} exited {done.returncode}:\n{done.stderr[-6000:]}")
    return done.stdout
