"""An open table: planning, scanning, appending and indexing."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from ctypes import POINTER, byref, c_char_p, c_int64, c_void_p
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from tarn import _callbacks, _structs
from tarn._callbacks import ProgressCallback
from tarn._native import (
    Handle,
    Path,
    call,
    capsule_pointer,
    copy_struct,
    encode,
    export_type,
    get,
    get_text,
    items,
    make_options,
    parse_filter,
    text_only,
)
from tarn.history import History, read_history
from tarn.paths import Paths, read_paths
from tarn.plan import Plan
from tarn.rewrite import Rewrites
from tarn.scan import Scan
from tarn.versions import Time, Versions


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


@dataclass(frozen=True)
class Commit:
    snapshot_id: int  # 0 if there were no rows
    rows: int
    files: int
    bytes: int
    was_committed_before: bool = False  # under the same commit_id, so nothing was written
    rows_removed: int = 0  # by an overwrite
    files_removed: int = 0


@dataclass(frozen=True)
class IndexStatus:
    snapshot: int  # 0 if there is none
    indexed_snapshot: int  # likewise
    snapshots_behind: int
    millis_behind: int
    files_total: int
    files_not_indexed: int
    files_footer_only: int
    files_deep: int
    files_outdated: int
    data_bytes: int
    index_bytes: int
    bloom_bytes: int


@dataclass(frozen=True)
class IndexReport:
    snapshot: int
    files_total: int
    files_deep: int
    files_indexed: int
    files_unreadable: int
    files_forgotten: int


def _find_files(writer: Handle, paths: Iterable[Path]) -> list[Handle]:
    return [Handle("writer_find_files", "names_free", writer, os.fspath(path)) for path in paths]


class Table(Rewrites, Versions):
    """Its schema is as it was when it was opened; plans and scans see the newest snapshot."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self.database = get_text("table_database", handle) or ""
        self.name = get_text("table_name", handle) or ""
        self.path = get_text("table_path", handle) or ""
        self._schema = c_void_p(get(c_void_p, "table_schema", handle))

    @property
    def schema(self) -> Any:
        """The stored JSON object: fields, keys, options and comment."""
        return json.loads(get_text("schema_json", self._schema) or "")

    def __arrow_c_schema__(self) -> object:
        return export_type(get(c_void_p, "schema_row_type", self._schema))

    def branch(self, name: str) -> "Table":
        """The table as that branch has it, for reading and for its versions."""
        handle = self._handle
        return Table(
            Handle("table_open_branch", "table_free", handle, text_only(name), needs=handle)
        )

    def plan(
        self,
        where: str | None = None,
        *,
        snapshot: int = 0,
        tag: str | None = None,
        as_of: Time | None = None,
    ) -> Plan:
        """The files that can hold a match. Apply the filter to their rows."""
        snapshot = self._snapshot(snapshot, tag, as_of)
        condition = parse_filter(where)
        options = _structs.PlanOptions(
            filter=condition and condition.pointer, snapshot=snapshot, tag=encode(tag)
        )
        plan = Handle("plan_create", "plan_free", self._handle, options)
        _callbacks.warn(_callbacks.warning_of("plan", plan))
        _callbacks.warn(get_text("plan_hint", plan))
        return Plan(plan)

    def scan(
        self,
        select: str | None = None,
        where: str | None = None,
        *,
        limit: int | None = None,
        snapshot: int = 0,
        tag: str | None = None,
        as_of: Time | None = None,
        threads: int = 0,
    ) -> Scan:
        snapshot = self._snapshot(snapshot, tag, as_of)
        return Scan("scan_table", [self._handle], select, where, limit, threads, snapshot, tag)

    def to_arrow(
        self,
        select: str | None = None,
        where: str | None = None,
        *,
        variants_as_json: bool = False,
        **scan: Any,
    ) -> Any:
        """A pyarrow.Table. Other arguments are those of scan()."""
        return self.scan(select, where, **scan).to_arrow(variants_as_json=variants_as_json)

    def to_pandas(
        self,
        select: str | None = None,
        where: str | None = None,
        *,
        variants_as_json: bool = True,
        **scan: Any,
    ) -> Any:
        """A pandas.DataFrame. Other arguments are those of scan()."""
        return self.scan(select, where, **scan).to_pandas(variants_as_json=variants_as_json)

    def to_polars(self, select: str | None = None, **version: Any) -> Any:
        """A polars.LazyFrame, whose filters skip files. A Variant is JSON text.

        `version` may be a snapshot or a tag, as for scan().
        """
        from tarn._polars import lazy_frame

        return lazy_frame(partial(self.scan, **version), select)

    def history(self) -> History:
        return read_history(self._handle)

    def paths(
        self,
        column: str | None = None,
        *,
        sample_files: int = 0,
        limit: int = 0,
        snapshot: int = 0,
        tag: str | None = None,
        progress: ProgressCallback | None = None,
    ) -> Paths:
        """The paths inside the Variant columns, as `tarn paths` lists them."""
        with _callbacks.reporting(progress) as meter:
            options = _structs.PathsOptions(
                column=encode(column),
                sample_files=sample_files,
                progress=meter,
                snapshot=snapshot,
                tag=encode(tag),
                limit=limit,
            )
            return read_paths(self._handle, options)

    def index(
        self, *, deep: bool = False, rebuild: bool = False, progress: ProgressCallback | None = None
    ) -> IndexReport:
        """Bring the index up to date. Each file that cannot be read gets a warning."""
        report = POINTER(_structs.IndexReport)()
        with _callbacks.reporting(progress) as meter:
            options = _structs.IndexOptions(
                deep=deep, rebuild=rebuild, progress=meter, unreadable=_callbacks.on_unreadable
            )
            call("index_update", self._handle, options, byref(report))
        try:
            return copy_struct(IndexReport, report.contents)
        finally:
            get(None, "free", report)

    def index_status(self, *, progress: ProgressCallback | None = None) -> IndexStatus:
        """How far behind the index is, and how large. Nothing is written."""
        status = _structs.IndexStatus()
        with _callbacks.reporting(progress) as meter:
            options = _structs.IndexStatusOptions(progress=meter)
            call("index_get_status", self._handle, options, status)
        return copy_struct(IndexStatus, status)

    def append(
        self,
        data: ArrowStream,
        *,
        options: Mapping[str, str] | None = None,
        rows_per_file: int = 0,
        overwrite: bool = False,
        commit_id: str | None = None,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
    ) -> Commit:
        """Append an Arrow table, batch or reader, as one snapshot.

        A Variant may be plain, shredded, or a string of JSON.
        """
        if not hasattr(data, "__arrow_c_stream__"):
            raise TypeError(
                f"append takes Arrow data, such as a pyarrow.Table, not {type(data).__name__}"
            )

        def feed(writer: Handle) -> None:
            capsule = data.__arrow_c_stream__()
            call("writer_append_stream", writer, capsule_pointer(capsule, "arrow_array_stream"))

        settings = _structs.WriteOptions(
            rows_per_file=rows_per_file,
            overwrite=overwrite,
            commit_id=encode(commit_id),
            dry_run=dry_run,
        )
        return self._write(feed, settings, options, progress)

    def load(
        self,
        *paths: Path,
        into: str | None = None,
        columns: Mapping[str, str] | None = None,
        partition: Mapping[str, str] | None = None,
        options: Mapping[str, str] | None = None,
        rows_per_file: int = 0,
        overwrite: bool = False,
        commit_id: str | None = None,
        dry_run: bool = False,
        progress: ProgressCallback | None = None,
    ) -> Commit:
        """Append JSON and Parquet files, folders and globs, as `tarn load` does.

        `columns` has a select expression for each column that it names, and `partition` a value.
        """
        expressions, constants = make_options(columns), make_options(partition)

        def feed(writer: Handle) -> None:
            how = _structs.LoadOptions(
                into=encode(into), columns=expressions.pointer, partition=constants.pointer
            )
            for files in _find_files(writer, paths):
                call("writer_load_files", writer, files, how)

        settings = _structs.WriteOptions(
            rows_per_file=rows_per_file,
            overwrite=overwrite,
            commit_id=encode(commit_id),
            dry_run=dry_run,
        )
        return self._write(feed, settings, options, progress)

    def add_files(
        self, *paths: Path, in_place: bool = False, partition: Mapping[str, str] | None = None
    ) -> Commit:
        """Append Parquet files, folders and globs as they are, as `tarn files add` does."""
        constants = make_options(partition)

        def feed(writer: Handle) -> None:
            how = _structs.AddOptions(in_place=in_place, partition=constants.pointer)
            for files in _find_files(writer, paths):
                for file in items(c_char_p, "names_count", "names_get", files):
                    call("writer_add_file", writer, file, how)

        return self._write(feed, _structs.WriteOptions(), None, None)

    def _write(
        self,
        feed: Callable[[Handle], None],
        settings: _structs.WriteOptions,
        options: Mapping[str, str] | None,
        progress: ProgressCallback | None,
    ) -> Commit:
        given, result = make_options(options), _structs.WriteResult()
        with _callbacks.reporting(progress) as meter:
            settings.options, settings.progress = given.pointer, meter
            writer = Handle("writer_open", "writer_free", self._handle, settings)
            try:
                if not get(c_int64, "writer_earlier_snapshot", writer):
                    feed(writer)
                call("writer_commit", writer, result)
            finally:
                writer.free()
        return copy_struct(Commit, result)
