"""tarn variant encode, decode, get and infer."""

import json
import os
import pty

import pytest

DOCUMENT = '{"user": {"id": 42, "name": "Zoë"}, "price": 0.10, "big": 12345678901234567890}'
DECODED = '{"big":12345678901234567890,"price":0.10,"user":{"id":42,"name":"Zoë"}}\n'


def encode(tarn, text, *flags):
    return tarn("variant", "encode", *flags, stdin=text).raw


def test_encode_writes_metadata_then_value(tarn):
    assert encode(tarn, '{"a": 1}').hex() == "0101000161" + "02010000020c01"
    assert json.loads(encode(tarn, "true", "--json")) == {"metadata": "010000", "value": "04"}
    assert not list(tarn.cwd.iterdir())


def test_encode_writes_no_raw_bytes_to_a_terminal(tarn):
    (tarn.cwd / "in.json").write_text("27")
    ours, theirs = pty.openpty()
    with tarn.start("variant", "encode", "in.json", stdout=theirs) as process:
        assert json.loads(os.read(ours, 100))["value"] == "0c1b"
    os.close(ours)
    os.close(theirs)
    assert process.returncode == 0


def test_control_characters_are_escaped_only_for_a_terminal(tarn):
    (tarn.cwd / "v").write_bytes(encode(tarn, r'"\u009b\u202e"'))
    assert tarn("variant", "decode", "v").out == '"\u009b\u202e"\n'
    ours, theirs = pty.openpty()
    with tarn.start("variant", "decode", "v", stdout=theirs):
        assert os.read(ours, 100).startswith(rb'"\u009B\u202E"')
    os.close(ours)
    os.close(theirs)


def test_decode_reverses_encode(tarn):
    variant = encode(tarn, DOCUMENT)
    (tarn.cwd / "v").write_bytes(variant)
    assert tarn("variant", "decode", stdin=variant).out == DECODED
    assert tarn("variant", "decode", "v").out == DECODED
    assert tarn("variant", "decode", "--pretty", "v").out.startswith('{\n  "big": 1234')


def test_decode_takes_two_files(tarn, shared):
    base = shared / "parquet-testing/variant/array_primitive"
    assert tarn.json("variant", "decode", f"{base}.metadata", f"{base}.value") == [2, 1, 5, 9]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_files_as_editors_save_them(tarn, encoding):
    saved = (DOCUMENT.replace(", ", ",\r\n\t") + "\r\n").encode(encoding)
    assert encode(tarn, saved) == encode(tarn, DOCUMENT)


def test_repeated_keys_and_the_canonical_form(tarn):
    assert encode(tarn, '{"a":1,"a":2}', "--keep-last-key") == encode(tarn, '{"a":2}')
    assert encode(tarn, '{"b":1.0,"a":2}', "--canonical") == encode(tarn, '{"a":2,"b":1}')


@pytest.mark.parametrize(
    ("arguments", "stdin", "code", "message"),
    [
        (["encode"], b"", 2, "standard input: there is no JSON value"),
        (["encode"], b'{\n"a": }', 2, "line 2, column 6: expected a value"),
        (["encode"], b"1\n2", 2, "expected nothing after the value"),
        (["encode"], b'{"a":1,"a":2}', 2, "repeats the key 'a'"),
        (["encode"], '"café"'.encode("latin-1"), 2, "0xE9 is not UTF-8"),
        (["encode"], '"x"'.encode("utf-32"), 2, "UTF-32"),
        (["encode"], b"\xff\xfe\x00\xd8", 2, "nor valid UTF-16"),
        (["encode"], b"[" * 1001, 2, "limit of 1000 levels"),
        (["encode", "absent"], b"", 3, "cannot read absent"),
        (["encode", "."], b"", 2, "Is a directory"),
        (["decode"], b"", 2, "it is empty"),
        (["decode"], b"\x01\x00\x00\x18\x01", 2, "cut short"),
        (["decode"], b"\x01\x00\x00\x00\x00", 2, "only 4 of the 5 bytes"),
        (["get", "user.id"], b"{}", 2, "expected '$'"),
        (["get", "$", "bigit"], b"{}", 2, "bigit"),
        (["get", "$", "int x"], b"{}", 2, "expected nothing after int"),
        (["get", "$", "tinyint"], b"300", 2, "cannot cast the integer 300 to TINYINT"),
        (["infer", "-"], b"{}\n{]", 2, "line 2, column 2"),
        (["infer", "-"], b"\n", 2, "no JSON value"),
        (["infer", "-", "--option", "width=3"], b"{}", 2, "no option 'width'"),
        (["infer", "-", "--option", "maxSchemaWidth=x"], b"{}", 2, "maxSchemaWidth"),
    ],
)
def test_bad_input(tarn, arguments, stdin, code, message):
    result = tarn("variant", *arguments, stdin=stdin, code=code)
    assert message in result.err
    assert not result.raw


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        (["$.user"], '{"id":42,"name":"Zoë"}'),
        (["$.user.id", "string"], '"42"'),
        (["$.price", "decimal(5, 3)"], "0.100"),
        (["$.user.id", "timestamp"], '"1970-01-01T00:00:42Z"'),
        (["$.user", "map<string, int>", "--try"], '{"id":42,"name":null}'),
        (["$.big", "bigint", "--try"], "null"),
        (["$.absent", "int"], "null"),
    ],
)
def test_get_reads_json_or_variant_bytes(tarn, arguments, printed):
    for stdin in DOCUMENT, encode(tarn, DOCUMENT):
        assert tarn("variant", "get", *arguments, stdin=stdin).out == printed + "\n"


def test_get_prints_a_line_for_each_document(tarn):
    assert tarn("variant", "get", "$[0]", stdin="1\n[2]\n[3]\n").out == "null\n2\n3\n"


def test_infer(tarn):
    (tarn.cwd / "in.jsonl").write_text('{"id":1}\n{"id":2}\n{"id":"guest"}\nnot read')
    infer = "variant", "infer", "in.jsonl", "--option", "variant.shredding.maxInferBufferRow=3"
    assert tarn(*infer).out == "ROW<id VARIANT>\n"
    assert tarn.json(*infer, "--option", "strategy=frequency") == {
        "type": "ROW",
        "fields": [{"id": 0, "name": "id", "type": "BIGINT"}],
    }


def test_the_example(example):
    assert example("variant") == 'quantity 3\n{"day":"2025-01-01","order":42}\n'
