"""Calling libtarn. ctypes releases the GIL for the length of every call."""

import ctypes
import dataclasses
import os
import threading
import warnings
import weakref
from collections.abc import Mapping, Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p
from typing import Any, TypeVar

from tarn import _libtarn, _structs, errors

_library = ctypes.CDLL(_libtarn.__file__)
_ERRORS = {kind.status: kind for kind in errors.Error.__subclasses__()}

# How a Python user spells each remedy that the library names.
_REMEDIES = {
    "warehouse": "Catalog(uri, warehouse)",
    "force": "check the warehouse that the Catalog was given",
    "cascade": "cascade=True",
    "copy": "rename_table(..., copy=True)",
    "or_replace": "or_replace=True",
    "primary_key": "primary_key=[...]",
    "repair": "Catalog.repair()",
    "release_lock": "the command `tarn lock release`",
    "rebuild_index": "Table.index(rebuild=True)",
    "deep_index": "Table.index(deep=True)",
    "plan": "Table.plan()",
    "into_column": "into=...",
    "load_file": "Table.load() rewrites it",
    "fill_column": "Table.load() takes columns={...} or partition={...}",
    "cast_column": 'cast it with columns={"NAME": "NAME::TYPE"}',
    "partition": "partition={...}",
    "migrate": "check the URI, or call Catalog.migrate.up()",
    "expire": "Table.expire()",
    "expire_orphans": "Table.expire(orphans=True)",
    "check": "Catalog.check()",
    "rollback": "Table.rollback()",
    "drop_tag": "Table.drop_tag()",
    "drop_branch": "Table.drop_branch()",
    "owner_script": "Catalog.migrate.sql(role) gives it",
    "export": "Catalog.migrate.export()",
    "on_conflict": "see on_conflict= and exclude=",
    "rename_view": "Catalog.rename_view()",
    "drop_table": "Catalog.drop_table()",
}

Path = str | os.PathLike[str]


def encode(text: Path | None) -> bytes | None:
    if text is None:
        return None
    encoded = text.encode(errors="surrogateescape") if isinstance(text, str) else os.fsencode(text)
    if b"\0" in encoded:
        raise errors.InvalidError("text for tarn cannot hold a NUL character")
    return encoded


def decode(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def _argument(value: object) -> object:
    if isinstance(value, str | os.PathLike):
        return encode(value)
    return byref(value) if isinstance(value, ctypes.Structure) else value


def get(result: Any, name: str, *arguments: object) -> Any:
    """Call tarn_<name>. Pass an integer wider than an int as its ctypes type."""
    function = _library[f"tarn_{name}"]
    function.restype = result
    return function(*map(_argument, arguments))


def get_text(name: str, *arguments: object) -> str | None:
    text = get(c_char_p, name, *arguments)
    return None if text is None else decode(text)


def _enum_name(enum: str, value: int) -> str | None:
    return get_text(f"{enum}_name", value) if value else None


def with_remedy(message: str, remedy: int) -> str:
    spelling = _REMEDIES.get(_enum_name("remedy", remedy) or "")
    return f"{message} ({spelling})" if spelling else message


class _Pending(threading.local):
    """What callbacks leave for this thread's call, since no exception may pass through C."""

    def __init__(self) -> None:
        self.warnings: list[str] = []


pending = _Pending()

# What credentials callbacks raised of late, by its text. They may run on the library's threads.
callback_failures: dict[str, BaseException] = {}


def _cause_of(message: str) -> BaseException | None:
    texts = [text for text in list(callback_failures) if text in message]
    return callback_failures.pop(texts[-1], None) if texts else None


def call(name: str, *arguments: object) -> None:
    """Call a function that takes a tarn_error last, and raise if it fails."""
    details = _structs.Error()
    status = get(ctypes.c_int, name, *arguments, details)
    given, pending.warnings = pending.warnings, []
    for message in given:
        warnings.warn(message, errors.TarnWarning, stacklevel=3)
    if status:
        remedy = get(ctypes.c_int, "error_remedy", details)
        error = _ERRORS.get(get_text("status_name", status) or "", errors.Error)(
            with_remedy(decode(details.message), remedy)
        )
        error.remedy = _enum_name("remedy", remedy)
        kind = get(ctypes.c_int, "error_object_kind", details)
        error.object_kind = _enum_name("object_kind", kind)
        error.native_code, error.sqlstate = details.native_code, decode(details.sqlstate)
        error.line, error.column = details.line, details.column
        cause = _cause_of(decode(details.message))
        if cause is not None and not isinstance(cause, Exception):
            raise cause  # such as Ctrl-C
        raise error from cause


def take_text(name: str, *arguments: object) -> str:
    """Call a function whose output is text to free."""
    out = c_char_p()
    call(name, *arguments, byref(out))
    try:
        return decode(out.value or b"")
    finally:
        get(None, "free", out)


def _release(free: str, pointer: c_void_p, _needs: object) -> None:
    get(None, free, pointer)


class Handle:
    """The output of tarn_<make>. It is freed with its last reference, and before `needs`."""

    def __init__(self, make: str, free: str, *arguments: object, needs: object = None) -> None:
        self._as_parameter_ = c_void_p()
        # Set first, since a warning may be raised after the call has succeeded.
        self._finalizer = weakref.finalize(self, _release, free, self._as_parameter_, needs)
        self._finalizer.atexit = False  # a daemon thread may still be inside a call
        call(make, *arguments, byref(self._as_parameter_))

    @property
    def pointer(self) -> c_void_p:
        """For a struct's member. Keep the handle for as long as the struct."""
        return self._as_parameter_

    def free(self) -> None:
        self._finalizer()

    def give_away(self) -> c_void_p:
        self._finalizer.detach()
        return self._as_parameter_


def items(pointer: Any, count: str, item: str, owner: Handle) -> list[Any]:
    """Call tarn_<item> for each index below tarn_<count>. The results last as long as `owner`."""
    return [get(pointer, item, owner, c_size_t(i)) for i in range(get(c_size_t, count, owner))]


_Result = TypeVar("_Result")


def copy_struct(kind: type[_Result], struct: object, /, **given: Any) -> _Result:
    """A dataclass with the members of the same names, but for those that are given."""
    members = {each.name: getattr(struct, each.name) for each in dataclasses.fields(kind)}  # type: ignore[arg-type]
    texts = {name: decode(value) for name, value in members.items() if isinstance(value, bytes)}
    return kind(**(members | texts | given))


def make_options(pairs: Mapping[str, str] | None) -> Handle:
    options = Handle("options_new", "options_free")
    for key, value in (pairs or {}).items():
        call("options_set", options, text_only(key), text_only(value))
    return options


def read_options(options: Handle | int) -> dict[str, str]:
    source = c_void_p(options) if isinstance(options, int) else options
    positions = [c_size_t(i) for i in range(get(c_size_t, "options_count", source))]
    return {
        get_text("options_key", source, at) or "": get_text("options_value", source, at) or ""
        for at in positions
    }


def text_only(value: object) -> str:
    """Anything else would reach the library as a pointer."""
    if not isinstance(value, str):
        raise TypeError(f"expected a str, not {type(value).__name__}")
    return value


def text_array(texts: Sequence[str]) -> "ctypes.Array[c_char_p]":
    if isinstance(texts, str):
        raise TypeError("expected a list of str, not one str")
    return (c_char_p * len(texts))(*map(encode, texts))


def parse_filter(where: str | None) -> Handle | None:
    return None if where is None else Handle("filter_parse", "filter_free", text_only(where))


def capsule_pointer(capsule: object, name: str) -> c_void_p:
    return c_void_p(_libtarn.address(capsule, name))


def export_type(row_type: int) -> object:
    capsule = _libtarn.new_schema()
    call("type_to_arrow", c_void_p(row_type), capsule_pointer(capsule, "arrow_schema"))
    return capsule
