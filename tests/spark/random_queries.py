"""Random rows, and random Spark SQL about them."""

import json
from datetime import date, timedelta

COLUMNS = "id BIGINT, part INT, name STRING, amount DOUBLE, day DATE, payload VARIANT"
BATCHES = 8  # each has a range of values of its own, so that a filter can rule most of them out
ZONES = ["UTC", "Asia/Kathmandu", "America/Los_Angeles", "Pacific/Kiritimati"]
WORDS = ["a", "ab", "a%", "a_b", "it's", "b!", "é", "日本", "Z", "", "😀", "a\\b"]
STRAYS = ["n/a", "12", " 7 ", 4.7, True, None, [1], {"k": 1}, 2**70, "NaN", 1e300, 40_000]


def quote(text):
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def day_of(batch):
    return date(2025, 1, 1) + timedelta(days=3 * batch)


def time_of(random, batch):
    return f"{day_of(batch)} {random.choice([0, 1, 12, 23]):02}:30:00"


def word_of(random, batch):
    return WORDS[batch] + random.choice(WORDS)


def number_of(random, batch):
    return batch * 20 - 30 + random.randrange(12)


def payload_of(random, batch, is_dirty):
    """As SQL. Most are JSON; some have the dates, timestamps and floats that JSON lacks."""
    number = number_of(random, batch)
    if batch % 4 == 3:
        kind = random.choice(["timestamp", "timestamp_ntz", "date"])
        return (
            f"to_variant_object(named_struct('n', {number}, 'x', float({number}.1),"
            f" 'at', cast('{time_of(random, batch)}' AS {kind}), 's', {number}))"
        )
    suffix = ["", "Z", "+09:00", " Europe/Oslo"][batch // 2] if batch % 2 == 0 else ""
    document = {
        "n": number,
        "x": random.choice([number + 0.5, number * 1e20, number]),
        "s": word_of(random, batch),
        "at": time_of(random, batch) + suffix,
        "flag": batch % 3 == 0,
        "user": {"id": random.choice([number, str(number)])},
        "xs": [number_of(random, batch) for _ in range(random.randrange(3))],
        "a.b": number,
        f"only{batch}": random.choice([1, None]),
    }
    if is_dirty:
        document[random.choice(list(document))] = random.choice(STRAYS)
        del document[random.choice(list(document))]
        if random.random() < 0.15:
            return random.choice(["NULL", "parse_json('null')", "parse_json('3')"])
    return f"parse_json({quote(json.dumps(document))})"


def insert(random, table, batches):
    """A statement that writes each batch to one partition. Keys recur, so rows get replaced."""
    rows = []
    for part, batch in batches.items():
        is_dirty = random.random() < 0.2
        for key in random.sample(range(24), 6):
            name = random.choice([quote(word_of(random, batch))] * 5 + ["NULL"])
            amount = random.choice([number_of(random, batch)] * 9 + ["NaN", "-0.0"])
            rows.append(
                f"({key}, {part}, {name}, double('{amount}'), DATE '{day_of(batch)}',"
                f" {payload_of(random, batch, is_dirty)})"
            )
    return f"INSERT INTO {table} VALUES {', '.join(rows)}"


def literal(random, kind):
    batch = random.randrange(BATCHES)
    number = number_of(random, batch)
    return random.choice(
        {
            "number": [number] * 6 + [f"{number}.5", f"{number}.1F", f"{number}e20", f"{number}L"],
            "string": [quote(word_of(random, batch))] * 4 + [f"'{number}'"],
            "time": [
                f"DATE '{day_of(batch)}'",
                f"TIMESTAMP '{time_of(random, batch)}'",
                f"TIMESTAMP_NTZ '{time_of(random, batch)}'",
                f"'{time_of(random, batch)}'",
            ],
            "boolean": ["true", "false"],
        }[kind]
    )


def operand(random, kind):
    numbers = ["bigint"] * 3 + ["int", "smallint", "tinyint", "double", "float", "decimal(30,1)"]
    columns, paths, types = {
        "number": (
            ["id", "amount", "PART", "(id + 1)", "(id % 5)", "length(name)"],
            [".n", ".n", ".x", ".user.id", ".xs[0]", ".xs[1]", '["a.b"]', ".only2", ".N"],
            numbers,
        ),
        "string": (["name", "Name", "upper(name)"], [".s", ".s", ".n", ".at"], ["string"]),
        "time": (["day"], [".at"], ["date", "timestamp", "timestamp_ntz"]),
        "boolean": (["(id > 9)"], [".flag"], ["boolean"]),
    }[kind]
    if random.random() < 0.2:
        return random.choice(columns)
    path, target = random.choice(paths), random.choice(types)
    return random.choice(
        [f"try_variant_get(payload, '${path}', '{target}')"] * 6
        + [
            f"variant_get(PayLoad, '${path}', '{target}')",
            f"try_cast(variant_get(payload, '${path}') AS {target})",
            f"variant_get(variant_get(payload, '$'), '${path}')::{target}",
        ]
    )


def term(random):
    kind = random.choice(["number"] * 6 + ["string"] * 3 + ["time"] * 3 + ["boolean"])
    value, form = operand(random, kind), random.randrange(12)
    negation = random.choice(["", "", "", "NOT "])
    if form == 0:
        path = f"variant_get(payload, '$.only{random.randrange(BATCHES)}')"
        return f"{random.choice([value, path, 'payload'])} IS {random.choice(['', 'NOT '])}NULL"
    if form == 1:
        values = [literal(random, kind) for _ in range(random.choice([2, 3, 14]))]
        values += random.choice([[], [], ["NULL"]])
        return f"{value} {negation}IN ({', '.join(map(str, values))})"
    if form == 2:
        return f"{value} {negation}BETWEEN {literal(random, kind)} AND {literal(random, kind)}"
    if form < 7 and kind == "string":
        word = random.choice(WORDS[:-1])
        pattern = quote(word + random.choice(["%", "_%", "%b"]))
        return random.choice(
            [f"{value} {negation}LIKE {pattern}", f"{negation}startswith({value}, {quote(word)})"]
        )
    sides = [value, str(literal(random, kind))]
    random.shuffle(sides)
    return f" {random.choice(['=', '=', '=', '<', '<=', '>', '>=', '<>', '<=>'])} ".join(sides)


def condition(random, depth=2):
    form = random.randrange(8) if depth else 0
    if form < 3:
        return term(random)
    if form == 3:
        return f"NOT ({condition(random, depth - 1)})"
    word = "AND" if form < 6 else "OR"
    return f"({condition(random, depth - 1)}) {word} ({condition(random, depth - 1)})"


def query(random):
    """SQL in which {table} stands for the table, once."""
    where, shown = condition(random), "id, part, name, to_json(payload)"
    aliased = f"SELECT *, {operand(random, 'number')} AS v FROM {{table}}"
    joined = f"id % 8 = k AND ({where})"
    return random.choice(
        [f"SELECT {shown} FROM {{table}} WHERE {where}"] * 8
        + [
            f"SELECT count(*), max(id) FROM {{table}} WHERE {where}",
            f"SELECT id, part, name FROM {{table}} WHERE {where} ORDER BY 1, 2, 3 LIMIT 3",
            f"SELECT {shown} FROM ({aliased}) WHERE v = {literal(random, 'number')}",
            f"SELECT {shown} FROM {{table}} JOIN VALUES 1, 3, 5, 7 AS r(k) ON {joined}",
            f"SELECT k, id FROM VALUES 1, 3, 5, 7 AS r(k) LEFT JOIN {{table}} ON {joined}",
        ]
    )
