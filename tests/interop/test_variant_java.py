"""Java Paimon and tarn encode, decode and infer alike, on generated documents."""

import json
import random
from decimal import Decimal
from itertools import takewhile

from devkit.java import run_java

KEYS = ["a", "b", "id", "Zed", "é", "😀", "a.b", "with space", *(f"k{n}" for n in range(6))]
STRINGS = ["", "x", "São Paulo 😀", 'q"\\\n\x01', "long " * 13, "é" * 200]
SCALARS = ["null", "boolean", "integer", "long", "decimal", "wide", "double", "string"]


def scalar(rng, kind):
    """Fractions end in a digit other than 0, since Java's inference fails on 10.0."""
    sign = rng.choice(["", "-"])
    fraction = "0" * rng.randrange(3) + str(rng.randrange(1, 10))
    return {
        "null": "null",
        "boolean": rng.choice(["true", "false"]),
        "integer": sign + str(rng.getrandbits(rng.choice([3, 7, 8, 15, 16, 31, 32, 50]))),
        "long": sign + str(rng.getrandbits(63)),
        "decimal": f"{sign}{rng.getrandbits(rng.choice([1, 20, 45]))}.{fraction}",
        "wide": f"{sign}{rng.getrandbits(rng.choice([4, 64]))}.{'7' * rng.choice([1, 17, 18])}",
        "double": f"{sign}{rng.random():.17f}e{rng.randrange(-300, 300)}",
        "string": json.dumps(rng.choice(STRINGS), ensure_ascii=rng.random() < 0.5),
    }[kind]


def maker(rng, depth, noise):
    """A function that makes documents of one rough shape."""
    kind = rng.choice(SCALARS + ["object"] * 6 * depth + ["array"] * 2 * depth)
    keys = rng.sample(KEYS, rng.randrange(1, 7)) if kind == "object" else []
    fields = [(key, rng.choice([0.05, 0.1, 0.5, 1]), maker(rng, depth - 1, noise)) for key in keys]
    element = maker(rng, depth - 1, noise) if kind == "array" else None

    def make():
        if rng.random() < noise:
            return rng.choice(["[]", "{}", "[null]", *(scalar(rng, other) for other in SCALARS)])
        if kind == "object":
            members = [f'"{key}":{field()}' for key, odds, field in fields if rng.random() < odds]
            return "{" + ",".join(members) + "}"
        if element:
            return "[" + ",".join(element() for _ in range(rng.randrange(1, 4))) + "]"
        return scalar(rng, kind)

    return make


def ask_java(requests):
    text = "".join("\t".join(str(word) for word in request) + "\n" for request in requests)
    return run_java("VariantShell", stdin=text).split("\n")[:-1]


def value_of(text):
    return json.loads(text, parse_float=lambda n: float(n) if "e" in n.lower() else Decimal(n))


def nearly(value):
    """Java prints some doubles without an exponent, so they are told from decimals no longer."""
    if isinstance(value, dict):
        return {key: nearly(member) for key, member in value.items()}
    if isinstance(value, list):
        return [nearly(member) for member in value]
    return Decimal(repr(value)) if isinstance(value, float) else value


def test_both_encode_to_the_same_bytes_and_decode_each_other(tarn):
    rng = random.Random(1)
    batches = [[maker(rng, 3, 0.2)() for _ in range(count)] for count in (1, 5, 50, 1000)]
    documents = ["[" + ",".join(batch) + "]" for batch in batches]
    documents += [scalar(rng, kind) for kind in SCALARS]
    documents += ["10.0", "12345678901234567890", json.dumps({f"k{n}": n for n in range(300)})]
    ours = [json.loads(tarn("variant", "encode", "--json", stdin=d).raw) for d in documents]

    encoded = ask_java(("encode", document) for document in documents)
    decoded = ask_java(("decode", variant["metadata"], variant["value"]) for variant in ours)

    assert encoded == [f"{variant['metadata']} {variant['value']}" for variant in ours]
    for document, theirs, text in zip(documents, encoded, decoded, strict=True):
        back = tarn("variant", "decode", stdin=bytes.fromhex(theirs)).out
        assert nearly(value_of(text)) == nearly(value_of(document)) == nearly(value_of(back))


def test_both_infer_the_same_types(tarn):
    rng = random.Random(2)
    samples = []
    for _ in range(150):
        make = maker(rng, 3, rng.choice([0, 0, 0.01, 0.1]))
        options = (
            rng.choice([3, 8, 11, 300, 300]),
            rng.choice([1, 2, 50]),
            rng.choice([0, 0.1, 0.5]),
        )
        samples.append((options, [make() for _ in range(rng.choice([1, 10, 30]))]))
    wide = json.dumps({f"k{n}": n for n in range(1100)})
    samples += [((300, 50, 0.1), [wide]), ((5000, 50, 0), [wide]), ((5000, 50, 0), [wide, wide])]

    requests = []
    for options, documents in samples:
        requests += [("start", *options, 256, 0), ("infer", *documents)]
    expected = ask_java(requests)[1::2]

    for (options, documents), theirs in zip(samples, expected, strict=True):
        names = "maxSchemaWidth", "maxSchemaDepth", "minFieldCardinalityRatio"
        flags = [f"--option={name}={value}" for name, value in zip(names, options, strict=True)]
        ours = tarn("variant", "infer", "-", "--json", *flags, stdin="\n".join(documents))
        assert json.loads(ours.raw) == json.loads(theirs), documents
    assert len(set(expected)) > 60


def without_ids(shredding):
    if not isinstance(shredding, dict):
        return shredding or "VARIANT"
    if shredding["type"] == "ARRAY":
        return [without_ids(shredding["element"])]
    return {field["name"]: without_ids(field["type"]) for field in shredding["fields"]}


def drifting_samples(rng, files, rows):
    """Documents for each file, with fields that come, go and change their type."""
    fields = {}
    for number in range(files):
        fields[rng.choice(KEYS[:6])] = maker(rng, rng.choice([0, 0, 2]), 0)
        if number % 4 == 3:
            fields.pop(rng.choice(KEYS[:6]), None)
        yield [
            "{" + ",".join(f'"{key}":{make()}' for key, make in fields.items()) + "}"
            for _ in range(rows)
        ]


def types_of_a_load(tarn, table, options, samples):
    flags = [f"--option=variant.shredding.{key}={value}" for key, value in options.items()]
    flags.append("--option=variant.inferShreddingSchema=true")
    tarn("table", "create", table, "--columns", "v VARIANT", *flags)
    lines = "\n".join(document for sample in samples for document in sample)
    split = "--rows-per-file", len(samples[0]), "--threads", 1
    tarn("load", table, "-", "--into", "v", *split, stdin=lines)
    return [file["shredding"]["v"] for file in tarn.json("files", "list", table)]


def test_both_adapt_alike_from_file_to_file(tarn):
    rng = random.Random(3)
    later_rows = 12
    tarn("db", "create", "d")
    requests, ours = [], []
    for number, width in enumerate([9, 20, 300] * 3):
        options = {
            "inferenceMode": "adaptive",
            "maxSchemaWidth": width,
            "minFieldCardinalityRatio": 0.3,
            "adaptive.maxInferBufferRow": later_rows,
        }
        first, *later = samples = list(drifting_samples(rng, 14, 20))
        requests += [("start", width, 50, 0.3, later_rows, 0.05), ("infer", *first)]
        requests += [("infer", *sample[:later_rows]) for sample in later]
        ours.append(types_of_a_load(tarn, f"d.t{number}", options, samples))

    writes = "\n".join(ask_java(requests)).split("started")[1:]

    compared = 0
    for types, answers in zip(ours, writes, strict=True):
        # Once Java has failed, its history is no longer tarn's.
        expected = list(takewhile(bool, map(json.loads, answers.strip().split("\n"))))
        assert list(map(without_ids, types[: len(expected)])) == list(map(without_ids, expected))
        compared += len(expected)
    assert compared > 90
