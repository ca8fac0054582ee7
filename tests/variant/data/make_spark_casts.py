"""Record what Spark's try_variant_get gives, for the tests of tarn's casts.

    pip install pyspark && python3 make_spark_casts.py > spark_casts.tsv

The first row names the target types. Each other row is a Variant (metadata and value, in hex), a
label, and a result per type: the bits of a float or double in hex, days for a date, microseconds
for a timestamp, JSON for a string or a nested type, hex for binary, and nothing for NULL.
"""

import json
import struct

from pyspark.sql import SparkSession
from pyspark.sql.types import StructField, StructType, VariantType, VariantVal

SHOWN_AS = {
    "boolean": "string({})",
    "tinyint": "string({})",
    "smallint": "string({})",
    "int": "string({})",
    "bigint": "string({})",
    "float": "{}",
    "double": "{}",
    "decimal(5,2)": "{}",
    "decimal(10,0)": "{}",
    "decimal(38,18)": "{}",
    "string": "{}",
    "binary": "lower(hex({}))",
    "date": "unix_date({})",
    "timestamp": "unix_micros({})",
    "timestamp_ntz": "unix_micros(timestamp({}))",
    "array<int>": "to_json({})",
    "map<string,bigint>": "to_json({})",
    "struct<a:int,b:array<string>>": "to_json({}, map('ignoreNullFields', 'false'))",
}

WORDS = """
null true false 0 1 -1 127 128 -128 -129 999 1000 32767 32768 2147483647 2147483648 -2147483649
16777217 9007199254740993 9223372036854 9223372036855 9223372036854775807 -9223372036854775808
9223372036854775808 99999999999999999999 100000000000000000000
-99999999999999999999999999999999999999 0.0 0.5 -0.5 1.5 2.5 -1.5 10.0 100.00 0.05 0.005 -0.005
0.004 1.005 999.994 999.995 127.9 -128.9 0.0000001 0.0000000000000000005 1.2345678 -1.2345678
123456789.123456789 9223372036854775807.9 9223372036854.775807 9223372036854.775808
0.12345678901234567890123456789012345678 1.00000005960464478 [] {} [1,2] [1,"2",null,"x",2.5,[3]]
{"a":1,"b":["x",2,null,{"c":1.50}]} {"b":1,"a":"7","z":true} {"a":"x"} {"A":1}
[1e2,1e-7,1e21,10.0,0.05] {"q\\"\\n\\u0001\\u001f\\u007f/é":"\\t\\b\\f\\r\\\\😀"}
"""
DOCUMENTS = WORDS.split()

DOUBLES = [
    0.0, -0.0, 1.0, 0.1, 1.5, -1.5, 2.5, 100.0, 127.9, 128.0, -128.9, 1.005, 999.995, 0.001,
    0.00099, 1e-7, 9999999.0, 1e7, 123456789.125, 2147483647.5, 2147483648.0, -2147483648.5,
    2.0**63, -(2.0**63), 9.3e18, 9.3e12, 1e19, 1e20, 1e22, 3.5e38, 1e300, 1e-300,
    1.7976931348623157e308, float("inf"), float("-inf"), float("nan"),
]  # fmt: skip
FLOATS = [
    0.0,
    -0.0,
    0.1,
    1.5,
    -2.75,
    1.005,
    1e-5,
    1e7,
    16777216.0,
    3.4e38,
    float("inf"),
    float("nan"),
]

STRINGS = [
    "", " ", "abc", "é😀", "null", "t", "T", "true", " TRUE ", "y", "yes", "f", "false", "n", "No",
    "on", "0", "1", "2", "-0", "+1", "-1", "007", " 42 ", "\t42\n", "\x0042\x7f", "4 2", "+", "-",
    ".", "--1", "1.", ".5", "1.0", "1.5", "-1.5", "1.005", "999.995", "1e2", "1E+2", "1e-2", "1e",
    "e1", "1.5e400", "1e-400", "0e99", "1e37", "1e-9999999999", "1,000", "1_000", "0x10", "0x1p4",
    "1d", "1.5F", "1L", "127", "128", "-128", "2147483648", "9223372036854775807",
    "9223372036854775808", "-9223372036854775808",
    "0.123456789012345678901234567890123456789012345", "0" * 45 + "1", "1" + "0" * 40,
    "1.00000005960464478", "NaN", "nan", "-NaN", "+nan", "inf", "+INF", "-inf", "Infinity",
    "-Infinity", "infinity", " Inf ", "2024", "2024-2", "2024-02", "2024-2-9", "2024-02-29",
    "2023-02-29", "2024-13-01", "2024-00-10", "2024-01-32", "2024-001-01", "24-01-01",
    "0000-01-01", "0001-01-01", "-0001-01-01", "+2024-01-01", "12345-01-01", "294247-01-10",
    "294248-01-01", "1234567-01-01", "5881580-07-11", "5881580-07-12", "1582-10-10", "2024/01/02",
    "20240102", "2024-", "2024-01-", "2024-01 x", " 2024-01-02 ", "2024-01-02T", "2024-01-02 junk",
    "2024-01-02Z", "2024-01-02x", "2024-01-02 03", "2024-01-02T3:4", "2024-01-02 03:",
    "2024-01-02 03:04:", "2024-01-02 03:04:05", "2024-01-02t03:04:05", "2024-01-02  03:04:05",
    "2024-01-02T03:04:05.", "2024-01-02T03:04:05.6", "2024-01-02T03:04:05.123456789",
    "2024-01-02T03:04:05,6", "2024-01-02T03:04:05.1234567891234", "2024-01-02T24:00:00",
    "2024-01-02T23:60:00", "2024-01-02T23:59:60", "2024-01-02T003:04:05", "2024-01-02T03:04Z",
    "2024-01-02T03:04+01:00", "1969-12-31 23:59:59.999999", "epoch", "[1]", "{}",
    *("2024-01-02T03:04:05" + zone for zone in [
        "Z", "z", " Z", ".5Z", ".Z", "+01:00", " +01:00", "-08:30", "+1", "+01", "+0130", "+1:30",
        "+01:3", "+1:3", "+01:30:15", "+013015", "+130", "+18:00", "+18:01", "+01:60", "+", "UTC",
        " UTC", " GMT", " UT", " utc", " UTC+1", " GMT-02:30", " UT+0100", " Nowhere/Land",
    ]),
]  # fmt: skip

NO_KEYS = b"\x01\x00\x00"


def primitive(type_id: int, payload: bytes) -> VariantVal:
    return VariantVal(bytes([type_id << 2]) + payload, NO_KEYS)


def sized(type_id: int, payload: bytes) -> VariantVal:
    return primitive(type_id, struct.pack("<I", len(payload)) + payload)


def in_array(item: VariantVal) -> VariantVal:
    return VariantVal(bytes([3, 1, 0, len(item.value)]) + item.value, NO_KEYS)


def inputs() -> list[tuple[str, VariantVal]]:
    rows = [(f"double {d!r}", primitive(7, struct.pack("<d", d))) for d in DOUBLES]
    rows += [(f"float {f!r}", primitive(14, struct.pack("<f", f))) for f in FLOATS]
    rows += [(f"string {json.dumps(s)}", sized(16, s.encode())) for s in STRINGS]
    others = [(f"binary {b.hex()}", sized(15, b)) for b in [b"", b"12", "é".encode()]]
    others += [("uuid", primitive(20, bytes(range(240, 256))))]
    others += [("float 1e10", primitive(14, struct.pack("<f", 1e10)))]
    others += [("double nan", primitive(7, struct.pack("<d", float("nan"))))]
    for days in [0, -1, 19724, -719528, -719893, 2932897, 106751991, 106751992]:
        others.append((f"date {days}", primitive(11, struct.pack("<i", days))))
    for micros in [
        0,
        -1,
        1500000,
        -1500000,
        128000000,
        1704164645123456,
        253402300800000000,
    ]:
        others.append((f"instant {micros}", primitive(12, struct.pack("<q", micros))))
        others.append((f"local {micros}", primitive(13, struct.pack("<q", micros))))
    return rows + others + [(f"[{label}]", in_array(item)) for label, item in others]


def cell(target: str, result: object) -> str:
    if result is None:
        return ""
    if target in ("float", "double"):
        return struct.pack(">d", result).hex()
    if target.startswith("decimal"):
        return f"{result:f}"
    if target == "binary":
        return f"x{result}"
    return json.dumps(result) if target == "string" else str(result)


def main() -> None:
    spark = (
        SparkSession.builder.master("local[1]")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.ui.enabled", "false")
        .config("spark.driver.host", "127.0.0.1")
        .getOrCreate()
    )
    parsed = spark.createDataFrame([(d,) for d in DOCUMENTS], "d string")
    rows = [tuple(r) for r in parsed.selectExpr("d", "parse_json(d)").collect()] + inputs()
    frame = spark.createDataFrame(
        [(v,) for _, v in rows], StructType([StructField("v", VariantType())])
    )
    results = frame.selectExpr(
        *(shown.format(f"try_variant_get(v, '$', '{t}')") for t, shown in SHOWN_AS.items())
    ).collect()
    print("\t".join(["variant", f"Spark {spark.version}", *SHOWN_AS]))
    for (label, variant), result in zip(rows, results, strict=True):
        cells = [cell(t, r) for t, r in zip(SHOWN_AS, result, strict=True)]
        print("\t".join([(variant.metadata + variant.value).hex(), label, *cells]))


if __name__ == "__main__":
    main()
