import pytest

import tarn


@pytest.fixture
def catalog(tmp_path):
    with tarn.Catalog(tmp_path / "catalog.db", tmp_path / "warehouse") as opened:
        opened.create_database("shop")
        yield opened
