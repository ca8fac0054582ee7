"""What each release stored opens whole. Never change a folder of tests/data/tarn-*."""

import pytest

from devkit.command import Tarn
from devkit.paths import SOURCE

RELEASES = sorted(SOURCE.glob("tests/data/tarn-*"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def released(request, copy_lake):
    return copy_lake(request.param)


def assert_whole(tarn, folder):
    assert tarn.json("table", "list", "shop") == ["events", "sales"]
    assert tarn("view", "show", "shop.first", "--dialect", "spark").out == "SELECT 2\n"
    for name in ("shop.events", "shop.sales"):
        rows = tarn("scan", name, "--json").out.splitlines()
        assert sorted(rows) == sorted((folder / f"{name}.jsonl").read_text().splitlines())
    tarn("check")


def assert_index_is_used(tarn):
    for where in ("payload.user.id = 420", "payload.items[0].sku = 'S-7'", "payload.price = 99.25"):
        plan = tarn.json("plan", "shop.events", "--where", where)
        assert (len(plan["files"]), plan["files_total"]) == (1, 70)
    # Within the bounds of the last two files, so only their Bloom filters can rule it out.
    assert tarn.json("plan", "shop.events", "--where", "payload.token = 't5x'")["files"] == []


def test_each_release_has_its_folder():
    versions = sorted(path.stem for path in SOURCE.glob("abi/released/*.abi"))
    assert "0.1.0" in versions
    assert [path.name for path in RELEASES] == [f"tarn-{version}" for version in versions]


def test_it_opens_as_it_is_and_after_an_upgrade(released):
    for _ in range(2):
        assert_whole(released, released.cwd)
        assert_index_is_used(released)
        released("migrate", "up")
    released("load", "shop.events", "-", stdin='{"id": 101, "payload": {"user": {"id": 420}}}')
    assert len(released.rows("shop.events", "--where", "payload.user.id = 420")) == 2


def test_its_dump_imports_and_its_index_copies(released, database):
    restored = Tarn(released.cwd, "restored.db", released.warehouse)
    restored("migrate", "import", "export.jsonl")
    assert_whole(restored, released.cwd)

    released("migrate", "copy", "--to-uri", database.uri)
    assert_index_is_used(Tarn(released.cwd, database.uri, released.warehouse))


@pytest.mark.parametrize("released", RELEASES[1:], indirect=True, ids=lambda path: path.name)
def test_its_history_is_whole(released):
    def ids(*version):
        return sorted(row["id"] for row in released.rows("history.ids", *version))

    assert ids("--tag", "loaded") == ids("--branch", "aside") == ids("--snapshot", 2) == [1, 2, 3]
    released("load", "history.ids", "-", "--commit-id", "first", stdin='{"id": 1}')
    assert ids() == [1, 3]


@pytest.mark.parametrize("released", RELEASES[:1], indirect=True, ids=lambda path: path.name)
def test_an_index_of_format_1_is_upgraded_and_then_copies(released, database):
    assert released.json("index", "shop.events", "--status")["files_outdated"] == 70
    assert released.json("index", "shop.events")["files_indexed"] == 70
    assert released.json("index", "shop.events", "--deep")["files_indexed"] == 0
    assert_whole(released, released.cwd)
    assert_index_is_used(released)

    released("migrate", "copy", "--to-uri", database.uri)
    copy = Tarn(released.cwd, database.uri, released.warehouse)
    assert_index_is_used(copy)
    copy("check")
