"""Scans, as Arrow streams or as Python objects."""

import ctypes
import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from tarn import _callbacks, _libtarn, _structs, errors
from tarn._callbacks import Credentials
from tarn._native import (
    Handle,
    Path,
    call,
    capsule_pointer,
    encode,
    export_type,
    get,
    get_text,
    make_options,
    parse_filter,
    take_text,
    text_only,
)

_VARIANT_TYPES = ("VARIANT", "VARIANT NOT NULL")


@dataclass(frozen=True)
class _Batch:
    capsules: tuple[object, object]

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self.capsules


@dataclass(frozen=True)
class JsonVariants:
    """A scan as an Arrow stream in which each Variant is a string of JSON."""

    _scan: "Scan"

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._scan._stream("scan_to_arrow_json")

    def batches(self) -> Iterator[_Batch]:
        """Each is an Arrow array, for a consumer that would read a whole stream at once."""
        stream = self.__arrow_c_stream__()
        while capsules := _libtarn.next_batch(stream):
            yield _Batch(capsules)


class Scan:
    """An Arrow stream. It can be read again; a table is then planned again, as it is by then."""

    def __init__(
        self,
        function: str,
        source: list[object],
        select: str | None,
        where: str | None,
        limit: int | None,
        threads: int,
        snapshot: int = 0,
        tag: str | None = None,
    ) -> None:
        if (limit or 0) < 0 or threads < 0:
            raise errors.InvalidError("limit and threads cannot be negative")
        self._function, self._source, self._filter = function, source, parse_filter(where)
        self._options = _structs.ScanOptions(
            select=encode(select),
            filter=self._filter and self._filter.pointer,
            snapshot=snapshot,
            tag=encode(tag),
            limit=limit or 0,
            has_limit=limit is not None,
            threads=threads,
        )
        self._reading: set[Handle] = set()
        # Started at once, so that a bad filter or a missing file raises here.
        self._unread = [self._start()]
        _callbacks.warn(_callbacks.warning_of("scan", self._unread[0]))
        _callbacks.warn(get_text("scan_hint", self._unread[0]))

    def _start(self) -> Handle:
        return Handle(self._function, "scan_free", *self._source, self._options)

    def _take(self) -> Handle:
        try:
            return self._unread.pop()
        except IndexError:
            return self._start()

    def __arrow_c_schema__(self) -> object:
        scan = self._take()
        capsule = export_type(get(ctypes.c_void_p, "scan_type", scan))
        self._unread.append(scan)
        return capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._stream("scan_to_arrow")

    def _stream(self, function: str) -> object:
        capsule = _libtarn.new_stream()
        call(
            function,
            self._take().give_away(),
            capsule_pointer(capsule, "arrow_array_stream"),
        )
        return _libtarn.without_gil(capsule)

    def with_json_variants(self) -> JsonVariants:
        return JsonVariants(self)

    def variant_columns(self) -> list[str]:
        """The names of the columns that are Variants."""
        scan = self._take()
        row = take_text("type_to_json", ctypes.c_void_p(get(ctypes.c_void_p, "scan_type", scan)))
        self._unread.append(scan)
        fields = json.loads(row)["fields"]
        return [each["name"] for each in fields if each["type"] in _VARIANT_TYPES]

    def to_arrow(self, *, variants_as_json: bool = False) -> Any:
        """A pyarrow.Table."""
        import pyarrow

        return pyarrow.table(self.with_json_variants() if variants_as_json else self)

    def to_pandas(self, *, variants_as_json: bool = True) -> Any:
        """A pandas.DataFrame, by way of pyarrow. Integers stay exact beside nulls."""
        return self.to_arrow(variants_as_json=variants_as_json).to_pandas(integer_object_nulls=True)

    def write_parquet(self, path: Path) -> None:
        """Write a Parquet file, which replaces one that is there only once it is whole."""
        scan = self._take()
        self._reading.add(scan)
        try:
            call("scan_save_parquet", scan, None, os.fspath(path))
        finally:
            self._reading.remove(scan)

    def rows(self) -> list[dict[str, Any]]:
        """All rows as `tarn scan --json` gives them, with Decimal for numbers that have a point."""
        chunks: list[bytes] = []

        def keep(_user: int, text: int, size: int, _error: int) -> int:
            chunks.append(ctypes.string_at(text, size))
            return 0

        scan = self._take()
        self._reading.add(scan)
        try:
            with _callbacks.cancelling(keep, _callbacks.STATUS_CANCELLED) as guarded:
                call("scan_write_text", scan, None, _structs.WriteFunction(guarded), None)
        finally:
            self._reading.remove(scan)
        return [
            json.loads(line, parse_float=Decimal) for chunk in chunks for line in chunk.splitlines()
        ]

    def cancel(self) -> None:
        """Make the calls of rows() and write_parquet() on other threads raise CancelledError."""
        for scan in self._reading.copy():
            get(None, "scan_cancel", scan)


def _file_system(
    options: Mapping[str, str] | None, credentials: Callable[[], Credentials] | None
) -> Handle:
    return Handle(
        "io_builtin", "io_free", make_options(options), _callbacks.credentials_provider(credentials)
    )


def scan_file(
    path: Path,
    select: str | None = None,
    where: str | None = None,
    *,
    limit: int | None = None,
    threads: int = 0,
    options: Mapping[str, str] | None = None,
    credentials: Callable[[], Credentials] | None = None,
) -> Scan:
    """Read a Parquet file that belongs to no table. `options` holds any `s3.*` options."""
    return Scan(
        "scan_file",
        [_file_system(options, credentials), os.fspath(path)],
        select,
        where,
        limit,
        threads,
    )


def scan_task(
    task: str,
    select: str | None = None,
    where: str | None = None,
    *,
    limit: int | None = None,
    threads: int = 0,
    options: Mapping[str, str] | None = None,
    credentials: Callable[[], Credentials] | None = None,
) -> Scan:
    """Read one of Plan.tasks(). A plan filters no rows, so give the filter again."""
    return Scan(
        "scan_task",
        [_file_system(options, credentials), text_only(task)],
        select,
        where,
        limit,
        threads,
    )
