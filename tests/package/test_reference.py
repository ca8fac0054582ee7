import re
import shutil
import subprocess

from devkit.paths import SOURCE


def make_reference(tree, folder):
    command = [SOURCE / "tools/make-reference", folder]
    return subprocess.run(command, cwd=tree, capture_output=True, text=True, check=False)


def test_the_reference_has_every_exported_function(tmp_path):
    assert make_reference(SOURCE, tmp_path).returncode == 0
    pages = "".join(page.read_text() for page in tmp_path.glob("*_8h.html"))
    exported = re.findall(r"tarn_\w+", (SOURCE / "abi/libtarn.sym").read_text())
    assert exported
    assert [name for name in exported if f"{name}()</h2>" not in pages] == []


def test_a_function_without_a_description_is_refused(tmp_path):
    for folder in ("include", "docs/api"):
        shutil.copytree(SOURCE / folder, tmp_path / folder)
    header = tmp_path / "include/tarn/lock.h"
    bare = "TARN_API void tarn_bare(void);\nTARN_END_DECLS"
    header.write_text(header.read_text().replace("TARN_END_DECLS", bare))

    result = make_reference(tmp_path, tmp_path / "reference")
    assert result.returncode == 1
    assert "tarn_bare" in result.stderr
