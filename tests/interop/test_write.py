"""Other engines read what tarn writes, and append beside it."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import duckdb
import pytest
from pypaimon import CatalogFactory
from pypaimon.data.generic_variant import GenericVariant

from devkit.command import Tarn
from devkit.databases import Database
from devkit.java import java_argv, run_java
from devkit.node import run_node
from devkit.paths import DATA, SOURCE

COLUMNS = "id BIGINT, payload VARIANT"
LAYOUTS = {
    "plain": [],
    "inferred": ["--option", "variant.inferShreddingSchema=true"],
    "configured": ["--shred", "payload.score DECIMAL(9, 2), payload.any[] STRING"],
    "nested": [
        "--shred",
        "payload.user.id BIGINT, payload.score DECIMAL(9, 2), payload.items[].sku STRING, "
        "payload.on BOOLEAN, payload.ratio DOUBLE, payload.any VARIANT",
    ],
}
ODD_PAYLOADS = [
    None,
    {},
    [1, "a"],
    7,
    {"user": {"id": "guest"}, "items": [None, 2, {}]},
    {"on": None},
]
ROWS = [
    {
        "id": n,
        "payload": {
            "user": {"id": n * 1000, "name": f"Å{n % 7} 😀"},
            "score": n + 0.25,
            "ratio": 1e100 * (n + 1),
            "items": [{"sku": f"A-{i}", "qty": i} for i in range(n % 3 + 1)],
            "on": n % 2 == 0,
            "any": [n, "x"],
        },
    }
    for n in range(300)
]
ROWS += [{"id": 300 + n, "payload": payload} for n, payload in enumerate(ODD_PAYLOADS)]
ROWS += [{"id": 400}]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def by_id(rows):
    return sorted(rows, key=lambda row: row["id"])


def paimon_options(tarn):
    return Database("sqlite", tarn.uri).paimon_options(tarn.warehouse)


def read_with_java(options, *tables):
    out = run_java("TableData", json.dumps(options), "read", *tables)
    return [by_id(json.loads(line)) for line in out.split("\n") if line]


def write_table(tarn, layout, *flags):
    flags = [*flags, *LAYOUTS[layout], "--option", "variant.shredding.maxInferBufferRow=300"]
    tarn("db", "create", "db", "--if-not-exists")
    tarn("table", "create", f"db.{layout}", "--columns", COLUMNS, *flags)
    tarn("load", f"db.{layout}", "-", stdin=lines(ROWS))
    (file,) = tarn.json("files", "list", f"db.{layout}")
    assert (file["shredding"]["payload"] is None) == (layout == "plain")


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    tarn = Tarn(folder, str(folder / "catalog.db"), folder / "warehouse")
    for layout in LAYOUTS:
        write_table(tarn, layout)
    return tarn


def data_file(lake, layout):
    return lake.json("files", "list", f"db.{layout}")[0]["path"]


def without_sql_nulls(rows):
    """For the readers that do not tell a SQL NULL from a Variant null."""
    return [{"id": row["id"], "payload": row.get("payload")} for row in rows]


def test_java_reads_every_layout(lake):
    tables = [f"db.{layout}" for layout in LAYOUTS]
    assert read_with_java(paimon_options(lake), *tables) == [ROWS] * len(tables)


def test_java_reads_raw_events_and_parquet_loaded_from_folders(tarn):
    tarn("db", "create", "db")
    columns = f"{COLUMNS}, part INT NOT NULL, site STRING"
    tarn(
        "table",
        "create",
        "db.t",
        "--columns",
        columns,
        "--partition-by",
        "part,site",
        *LAYOUTS["inferred"],
    )
    payloads = [row["payload"] for row in ROWS[:20]]
    (tarn.cwd / "site=a%2Fb").mkdir()
    (tarn.cwd / "site=a%2Fb/raw.jsonl").write_text(lines(payloads))
    raw = ["--into", "payload", "--column", "id=payload.user.id", "--partition", "part=7"]
    tarn("load", "db.t", "site=*", *raw)
    duckdb.connect().execute(
        "COPY (SELECT -n AS id, n % 2 AS part, json_object('n', n) AS payload, "
        "nullif(n % 3, 0)::VARCHAR AS site FROM range(12, 0, -1) t(n)) "
        f"TO '{tarn.cwd}/export' (FORMAT parquet, PARTITION_BY site)"
    )
    assert tarn.json("load", "db.t", "export")["files"] == 6

    expected = [
        {"id": -n, "payload": {"n": n}, "part": n % 2} | ({"site": str(n % 3)} if n % 3 else {})
        for n in range(12, 0, -1)
    ]
    expected += [{"id": p["user"]["id"], "payload": p, "part": 7, "site": "a/b"} for p in payloads]
    assert read_with_java(paimon_options(tarn), "db.t") == [expected]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_pypaimon_reads(tarn, layout):
    """It asks for a pyarrow before 20, and only 22 and later take the VARIANT annotation."""
    write_table(tarn, layout, "--option", "tarn.parquet.variant-annotation=false")
    builder = (
        CatalogFactory.create(paimon_options(tarn)).get_table(f"db.{layout}").new_read_builder()
    )
    rows = builder.new_read().to_arrow(builder.new_scan().plan().splits()).to_pylist()
    for row in rows:
        if stored := row.pop("payload"):
            value = GenericVariant(stored["value"], stored["metadata"]).to_python()
            row["payload"] = json.loads(json.dumps(value, default=float))
    assert by_id(rows) == ROWS


@pytest.mark.parametrize("layout", LAYOUTS)
def test_duckdb_reads(lake, layout):
    query = "SELECT id, payload::JSON, typeof(payload) FROM read_parquet(?) ORDER BY id"
    found = duckdb.execute(query, [data_file(lake, layout)]).fetchall()
    assert {kind for _, _, kind in found} == {"VARIANT"}
    rows = [{"id": n, "payload": json.loads(text or "null")} for n, text, _ in found]
    assert rows == without_sql_nulls(ROWS)


# hyparquet drops the unshredded fields of a partly shredded object below the root.
@pytest.mark.parametrize("layout", ["plain", "inferred", "configured"])
def test_hyparquet_reads(lake, layout):
    out = run_node(SOURCE / "tests/interop/node/read_rows.mjs", data_file(lake, layout))
    assert without_sql_nulls(json.loads(out)) == without_sql_nulls(ROWS)


def test_java_and_hyparquet_read_long_runs_of_rising_values(tarn):
    """These outgrow their dictionaries and are delta encoded, over several pages."""
    rows = [
        {
            "id": n,
            "i": n * 3,
            "d": f"{n}.25",
            "t": (datetime(2025, 1, 1, 0, 0, 1) + timedelta(minutes=n)).isoformat(),
            "a": [n, None, n + 1],
            "payload": {"n": n * 7, "xs": [n, n + 2], "price": n + 0.5},
        }
        for n in range(25_000)
    ]
    columns = f"{COLUMNS}, i INT, d DECIMAL(9, 2), t TIMESTAMP(3), a ARRAY<BIGINT>"
    tarn("db", "create", "db")
    tarn("table", "create", "db.t", "--columns", columns, *LAYOUTS["inferred"])
    tarn("load", "db.t", "-", stdin=lines(rows))
    assert read_with_java(paimon_options(tarn), "db.t") == [rows]
    found = json.loads(run_node(SOURCE / "tests/interop/node/read_rows.mjs", data_file(tarn, "t")))
    for row, expected in zip(found, rows, strict=True):
        assert row.pop("d") == pytest.approx(float(expected.pop("d")))
        assert row["payload"].pop("price") == pytest.approx(expected["payload"].pop("price"))
        assert row == expected | {"t": expected["t"] + ".000Z"}


def test_java_reads_arrays_that_are_null_for_whole_pages(tarn):
    rows = [{"id": n} | ({"xs": [n % 3] * 9} if n % 100 >= 50 else {}) for n in range(300)]
    small_pages = ["--option", "parquet.page.row.count.limit=10"]
    tarn("db", "create", "db")
    tarn("table", "create", "db.t", "--columns", "id BIGINT, xs ARRAY<INT>", *small_pages)
    tarn("load", "db.t", "-", stdin=lines(rows))
    assert read_with_java(paimon_options(tarn), "db.t") == [by_id(rows)]


def test_java_reads_the_files_of_spark_after_they_are_added(tarn):
    paths = sorted((DATA / "spark").glob("*.parquet"))
    tables = {f"db.t{n}": [path] for n, path in enumerate(paths)}
    tables["db.external"] = [DATA / "spark/plain.parquet", "--in-place"]
    tarn("db", "create", "db")
    for table, arguments in tables.items():
        tarn("table", "create", table, "--columns", COLUMNS)
        assert tarn("files", "add", table, *arguments).err == ""
    for rows, (path, *_) in zip(
        read_with_java(paimon_options(tarn), *tables), tables.values(), strict=True
    ):
        assert rows == by_id(map(json.loads, path.with_suffix(".jsonl").read_bytes().splitlines()))


def test_java_reads_every_type_as_it_wrote_it_and_the_statistics_lose_no_row(java_lake):
    """The rows that Java wrote are loaded again, a file each, into partitions of every type."""
    expected = SOURCE / "tests/data/paimon-java/expected/shop.all_types.jsonl"
    fields = java_lake.json("table", "show", "shop.all_types")["fields"]
    scalars = [f for f in fields if isinstance(f["type"], str) and f["type"] != "VARIANT"]
    columns = ", ".join(f"{field['name']} {field['type']}" for field in scalars)
    keys = ",".join(f["name"] for f in scalars[1:] if f["name"] not in ("c_binary", "c_bytes"))
    flat = java_lake(
        "scan", "shop.all_types", "--json", "--select", ",".join(f["name"] for f in scalars)
    )
    # Without legacy names, the folder of an instant depends on the reader's time zone.
    zoned = ["--partition-by", keys, "--option", "partition.legacy-name=false"]
    java_lake("table", "create", "shop.zoned", "--columns", columns, *zoned)
    assert "time zone" in java_lake("load", "shop.zoned", "-", stdin=flat.out, code=1).err
    unzoned = ",".join(key for key in keys.split(",") if "ltz" not in key)
    for legacy, partition_by in (("true", keys), ("false", unzoned)):
        flags = ["--partition-by", partition_by, "--option", f"partition.legacy-name={legacy}"]
        java_lake("table", "create", f"shop.legacy_{legacy}", "--columns", columns, *flags)
        java_lake("load", f"shop.legacy_{legacy}", "-", stdin=flat.out)
    java_lake("load", "shop.all_types", expected, "--rows-per-file", 1)

    options = paimon_options(java_lake)
    both, *others = read_with_java(
        options, "shop.all_types", "shop.legacy_true", "shop.legacy_false"
    )
    assert len(both) == 10
    assert both[0::2] == both[1::2]
    names = {field["name"] for field in scalars}
    assert others == [[{k: v for k, v in row.items() if k in names} for row in both[0::2]]] * 2
    assert int(run_java("TableData", json.dumps(options), "find", "shop.all_types")) > 100


# With locking on, Paimon 2.1.0 cannot share a SQLite file with any other writer.
@pytest.mark.parametrize(
    ("backend", "paimon"), [("sqlite", "2.0.0"), ("postgresql", "2.0.0"), ("postgresql", "2.1.0")]
)
def test_java_and_tarn_append_at_once_with_locking_on(tmp_path, new_database, backend, paimon):
    database = new_database(backend)
    tarn = Tarn(tmp_path, database.uri, tmp_path / "warehouse")
    flags = ["--option", "manifest.merge-min-count=4", "--option", "commit.max-retries=100"]
    flags += ["--option", "commit.max-retry-wait=100ms"]
    tarn("db", "create", "db")
    tarn("table", "create", "db.t", "--columns", COLUMNS, *flags)

    # Locking comes on late: on SQLite, Java can share only a lock table that it has made itself.
    tarn.options["lock.enabled"] = "true"
    options = database.paimon_options(tarn.warehouse) | tarn.options
    command = java_argv("TableData", json.dumps(options), "append", "db.t", 1000, 20, paimon=paimon)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as java, ThreadPoolExecutor(2) as pool:
        assert java.stdout.readline()
        list(pool.map(lambda n: tarn("load", "db.t", "-", stdin=lines([{"id": n}])), range(20)))
        assert java.wait() == 0

    expected = [{"id": n} for n in range(20)]
    expected += [{"id": n, "payload": {"by": "java"}} for n in range(1000, 1020)]
    assert by_id(tarn.rows("db.t")) == expected
    assert read_with_java(options, "db.t") == [expected]
