"""Node.js, with the packages of tests/interop/node/package.json."""

import shutil
import subprocess
from pathlib import Path

from devkit.paths import CACHE, SOURCE


def run_node(script: Path, *arguments: object) -> str:
    """Run an ES module beside the installed packages, and return what it printed."""
    manifest = SOURCE / "tests/interop/node/package.json"
    home = CACHE / "node"
    installed = home / "installed.json"
    if not installed.exists() or installed.read_bytes() != manifest.read_bytes():
        home.mkdir(parents=True, exist_ok=True)
        shutil.copy(manifest, home)
        subprocess.run(["npm", "install", "--silent", "--no-audit"], cwd=home, check=True)
        shutil.copy(manifest, installed)
    command = ["node", str(shutil.copy(script, home)), *(str(argument) for argument in arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
