"""Runs the examples in the docs.

In a ```console block, a line that starts with `$ ` is a command, and what follows is its output on
both streams. `...` stands for any text: alone on a line, for any lines.
"""

import os
import re
import subprocess
from pathlib import Path

from devkit.command import clean_environment

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def _is_unfinished(command: str) -> bool:
    """Whether the shell would ask for another line, as after a backslash or in a here-document."""
    check = subprocess.run(
        ["bash", "-n"], input=command, capture_output=True, text=True, check=False
    )
    return command.endswith(("\\", "|")) or bool(check.stderr)


def read_examples(page: Path) -> list[tuple[str, list[str]]]:
    """Each command, with the lines that it should print."""
    examples: list[tuple[str, list[str]]] = []
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        lines = block.splitlines()
        while lines:
            command = lines.pop(0).removeprefix("$ ")
            while lines and _is_unfinished(command):
                command += "\n" + lines.pop(0)
            examples.append((command, []))
            while lines and not lines[0].startswith("$ "):
                examples[-1][1].append(lines.pop(0))
    return examples


def _matches(expected: list[str], output: str) -> bool:
    pattern = ""
    for line in expected:
        parts = _UUID.sub("UUID", line.rstrip()).split("...")
        pattern += (
            r"(?:.*\n)*?" if line.strip() == "..." else ".*".join(map(re.escape, parts)) + "\n"
        )
    lines = "".join(f"{line.rstrip()}\n" for line in _UUID.sub("UUID", output).splitlines())
    return re.fullmatch(pattern, lines) is not None


def check_page(page: Path, directory: Path, programs: Path) -> None:
    """Run a page's commands in one shell, with `programs` first on PATH."""
    examples = read_examples(page)
    marker = "\x1e"
    script = "".join(
        f"{command}\nlast=$?; printf '{marker}'; (exit $last)\n" for command, _ in examples
    )
    environment = clean_environment()
    environment["PATH"] = f"{programs}{os.pathsep}{environment['PATH']}"
    printed = subprocess.run(
        ["bash", "-c", script],
        cwd=directory,
        env=environment,
        text=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    ).stdout
    for (command, expected), output in zip(examples, printed.split(marker)[:-1], strict=True):
        if not _matches(expected, output):
            wanted = "\n".join(expected)
            raise AssertionError(f"{page.name}: $ {command}\nexpected:\n{wanted}\ngot:\n{output}")
