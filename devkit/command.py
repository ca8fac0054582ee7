"""Running the tarn command."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from devkit.paths import BUILD

# Set apart from tarn's own exit codes, so that no test takes a sanitizer's report for a refusal.
SANITIZER_EXIT_CODE = 99


def clean_environment() -> dict[str, str]:
    """The environment, less whatever would point tarn at the developer's own catalog or cloud."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in ("TARN_URI", "TARN_WAREHOUSE") and not name.startswith("AWS_")
    }
    environment |= {
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
        environment[name] = f"{environment.get(name, '')}:exitcode={SANITIZER_EXIT_CODE}"
    return environment


@dataclass
class Result:
    code: int
    raw: bytes
    err: str

    @property
    def out(self) -> str:
        return self.raw.decode()


@dataclass
class Tarn:
    """The command, bound to one catalog. Without a URI it uses the default one under `cwd`."""

    cwd: Path
    uri: str | None = None
    warehouse: str | Path | None = None
    options: dict[str, str] = field(default_factory=dict)
    program: Path = BUILD / "tarn"

    def argv(self, *arguments: object) -> list[str]:
        words = [str(self.program)]
        if self.uri:
            words += ["--uri", self.uri]
        if self.warehouse:
            words += ["--warehouse", str(self.warehouse)]
        for key, value in self.options.items():
            words += ["-o", f"{key}={value}"]
        return words + [str(argument) for argument in arguments]

    def __call__(
        self,
        *arguments: object,
        code: int | None = 0,
        stdin: str | bytes = b"",
        env: dict[str, str] | None = None,
    ) -> Result:
        """Run it, and insist on the exit code unless that is None."""
        done = subprocess.run(
            self.argv(*arguments),
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=self.cwd,
            env=clean_environment() | (env or {}),
            timeout=600,
            check=False,
        )
        result = Result(done.returncode, done.stdout, done.stderr.decode(errors="replace"))
        if result.code == SANITIZER_EXIT_CODE or code not in (None, result.code):
            raise AssertionError(f"tarn {arguments} exited {result.code}:\n{result.err}")
        return result

    def json(self, *arguments: object) -> Any:
        return json.loads(self(*arguments, "--json").raw)

    def rows(self, *arguments: object) -> list[Any]:
        """The rows of `tarn scan`."""
        return [json.loads(line) for line in self("scan", *arguments, "--json").raw.splitlines()]

    def start(self, *arguments: object, **popen: Any) -> "subprocess.Popen[bytes]":
        popen = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | popen
        return subprocess.Popen(
            self.argv(*arguments), cwd=self.cwd, env=clean_environment(), **popen
        )
