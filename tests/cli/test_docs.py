import re

import pytest

from devkit.manual import check_page
from devkit.paths import BUILD, SOURCE

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
# The Spark page needs Spark, and tests/spark runs it.
RUN_HERE = [p for p in PAGES if "```console" in p.read_text() and p.name != "spark.md"]


@pytest.mark.parametrize("page", RUN_HERE, ids=lambda p: p.name)
def test_the_examples_print_what_the_page_says(page, tmp_path):
    check_page(page, tmp_path, BUILD)


def test_a_wrong_example_is_caught(tmp_path):
    (tmp_path / "page.md").write_text("```console\n$ echo one\ntwo\n```\n")
    with pytest.raises(AssertionError, match="expected:\ntwo"):
        check_page(tmp_path / "page.md", tmp_path, BUILD)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {file}#{anchor}"
    for page in PAGES[1:]:
        assert f"(docs/{page.name})" in PAGES[0].read_text()
