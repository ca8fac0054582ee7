"""Names, paths and values that Spark and tarn might read differently."""

import json

import pytest
from events import observe

COLUMNS = (
    'id INT, "it\'s ""v""" VARIANT, s ROW<"a.b" VARIANT>, name STRING, pad CHAR(3), big BIGINT,'
    " x DOUBLE, d DECIMAL(38, 38)"
)
V = '`it\'s "v"`'
TINY = "0." + "1" * 37
DOCUMENTS = [
    {"it's": 1, "0": 1, "n": None, "t": "Oslo"},
    {"a\\b": 1, "*": 1, "n": 2.5, "t": "50%!"},
    {'a"]': 1, "😀": 1, "n": "3", "t": "50x!"},
    [1],
]
OTHERS = [
    {"s": {"a.b": {"k": 1}}, "name": "Oslo", "pad": "a", "big": 2**53 + 1, "d": f"{TINY}1"},
    {"s": {"a.b": {"k": 2}}, "name": "oslo", "pad": "a  ", "x": -0.0, "d": f"{TINY}2"},
    {"s": {}, "name": "it's", "pad": "b", "big": 1, "x": "NaN"},
    {"x": 1.5},
]


def get(path, target="int"):
    quoted = path.replace("\\", "\\\\").replace("'", "\\'")
    return f"try_variant_get({V}, '${quoted}', '{target}')"


@pytest.fixture(scope="module", autouse=True)
def awkward(lake):
    """Four files of one row."""
    lake("table", "create", "db.awkward", "--columns", COLUMNS)
    rows = [{"id": n, 'it\'s "v"': DOCUMENTS[n]} | OTHERS[n] for n in range(4)]
    lake("load", "db.awkward", "-", "--rows-per-file", "1", stdin="\n".join(map(json.dumps, rows)))


@pytest.mark.parametrize(
    ("where", "ids", "skipped"),
    [
        (get('["it\'s"]') + " = 1", [0], [3]),
        (get(".a\\b") + " = 1", [1], [3]),
        (get("['a\"]']") + " = 1", [2], [3]),
        (get(".*") + " = 1", [1], [3]),
        (get(".0") + " = 1", [0], [3]),
        (get("[0]") + " = 1", [3], [3]),
        (get(".😀") + " = 1", [2], []),
        (f"variant_get({V}, '$.n') IS NOT NULL", [0, 1, 2], [1]),
        (get(".n") + " IS NULL", [0, 3], [2]),
        (f"NOT ({get('.n')} <=> 2)", [0, 2, 3], [1]),
        (get(".n", "decimal(5,0)") + " = 3", [1, 2], [2]),
        (f"startswith({get('.t', 'string')}, '50%!')", [1], [3]),
        (get(".t", "string") + " COLLATE UTF8_LCASE = 'OSLO'", [0], []),
        (get(".t", "string collate UTF8_LCASE") + " = 'OSLO' COLLATE UTF8_LCASE", [0], []),
        ("variant_get(S.`A.B`, '$.k', 'int') = 2", [1], [3]),
        ("s.`a.b` IS NULL", [2, 3], [2]),
        ("name = 'OSLO' COLLATE UTF8_LCASE", [0, 1], []),
        ("name IN ('it\\'s', 'Oslo')", [0, 2], [2]),
        ("pad = 'a'", [0, 1], []),
        (f"big = {2**53}D", [0], [3]),
        ("x = 0 OR x = double('NaN')", [1, 2], [1]),  # the bounds of 1.5 do not rule NaN out
        (f"d < {TINY}2 AND {get('.0')} = 1", [0], [3]),
    ],
)
def test_the_rows_are_those_that_spark_finds_alone(spark, where, ids, skipped):
    query = f"SELECT id FROM lake.db.awkward WHERE {where}"
    with spark.setting({"spark.tarn.enabled": "false"}):
        assert observe(spark, query) == (ids, [], [])
    assert observe(spark, query) == (ids, skipped, [])
