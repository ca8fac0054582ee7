"""The library names a remedy, and the command spells it."""

import re

from devkit.paths import SOURCE

STRING = re.compile(r'"(?:\\.|[^"\\\n])*"')
COMMAND_WORDS = re.compile(r"(?<![\w-])--[a-z]{2}|`tarn [a-z]")


def test_no_text_of_the_library_names_a_flag_or_a_command():
    sources = [*SOURCE.glob("src/*/*.[ch]"), *SOURCE.glob("backends/*.[ch]")]
    library = [path for path in sources if path.parent.name not in ("cli", "serve")]
    assert len(library) > 100
    found = [
        f"{path.relative_to(SOURCE)}: {text}"
        for path in library
        for text in STRING.findall(path.read_text())
        if COMMAND_WORDS.search(text)
    ]
    assert found == []


def test_the_command_spells_every_remedy():
    remedies = set(
        re.findall(r"(TARN_REMEDY_\w+) =", (SOURCE / "include/tarn/remedy.h").read_text())
    )
    spelled = set(re.findall(r"\[(TARN_REMEDY_\w+)\]", (SOURCE / "src/cli/remedies.c").read_text()))
    assert remedies - spelled == {"TARN_REMEDY_NONE"}


def test_errors_and_warnings_end_in_the_commands_words(tarn):
    tarn("db", "create", "shop")
    tarn("table", "create", "shop.t", "--columns", "day DATE")
    assert "(--cascade)" in tarn("db", "drop", "shop", code=4).err
    assert "--into" in tarn("load", "shop.t", "-", stdin="1", code=2).err
    ambiguous = '{"day": "01/02/2025"}'
    assert "--date-order" in tarn("load", "shop.t", "-", stdin=ambiguous, code=2).err
    assert "--date-order" in tarn("load", "shop.t", "-", "--skip-bad", "bad", stdin=ambiguous).err
    assert "`tarn repair`" in tarn("db", "drop", "shop", "--cascade").err
