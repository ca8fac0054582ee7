"""The library's public structs, member for member. A test holds them to the headers."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
    sizeof,
)
from typing import Any


def _members(**types: Any) -> list[tuple[str, Any]]:
    return list(types.items())


class Sized(Structure):
    _fields_ = _members(struct_size=c_size_t)

    def __init__(self, **members: Any) -> None:
        super().__init__(sizeof(self), **members)
        for name, value in members.items():  # ctypes would keep the low bits, and say nothing
            if type(value) is int and getattr(self, name) != value:
                raise OverflowError(f"{name} cannot be {value}")


class Error(Structure):
    _fields_ = _members(
        status=c_int,
        native_code=c_int32,
        sqlstate=c_char * 8,
        offset=c_int64,
        line=c_int64,
        column=c_int64,
        reserved=c_int64 * 4,
        message=c_char * 1024,
    )


class ProgressReport(Structure):
    _fields_ = _members(stage=c_char_p, unit=c_char_p, done=c_uint64, total=c_uint64)


ReportFunction = CFUNCTYPE(c_bool, c_void_p, POINTER(ProgressReport))
AdviceFunction = CFUNCTYPE(None, c_void_p, c_char_p, c_int)
UnreadableFunction = CFUNCTYPE(None, c_void_p, c_char_p, c_char_p)
FetchFunction = CFUNCTYPE(c_int, c_void_p, c_void_p, POINTER(c_int64), POINTER(Error))
WriteFunction = CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t, c_void_p)


ReadFunction = CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t, POINTER(c_size_t), c_void_p)


class Progress(Structure):
    _fields_ = _members(report=ReportFunction, user=c_void_p)


class CredentialsProvider(Structure):
    _fields_ = _members(fetch=FetchFunction, user=c_void_p)


class CatalogConfig(Sized):
    _fields_ = _members(
        uri=c_char_p,
        warehouse=c_char_p,
        options=c_void_p,
        on_warning=c_void_p,
        warning_user=c_void_p,
        backend=c_void_p,
        io=c_void_p,
        credentials=CredentialsProvider,
        on_advice=AdviceFunction,
        is_cancelled=c_void_p,
        cancel_user=c_void_p,
    )


class ListOptions(Sized):
    _fields_ = _members(like=c_char_p)


class TableDef(Sized):
    _fields_ = _members(
        columns=c_char_p,
        row_type=c_void_p,
        primary_keys=POINTER(c_char_p),
        primary_key_count=c_size_t,
        partition_keys=POINTER(c_char_p),
        partition_key_count=c_size_t,
        options=c_void_p,
        comment=c_char_p,
        shred=c_char_p,
    )


class ViewDef(Sized):
    _fields_ = _members(
        columns=c_char_p,
        row_type=c_void_p,
        query=c_char_p,
        dialects=c_void_p,
        options=c_void_p,
        comment=c_char_p,
    )


class IndexOptions(Sized):
    _fields_ = _members(
        deep=c_bool,
        rebuild=c_bool,
        threads=c_int32,
        progress=Progress,
        unreadable=UnreadableFunction,
    )


class IndexStatusOptions(Sized):
    _fields_ = _members(progress=Progress)


class IndexStatus(Sized):
    _fields_ = _members(
        snapshot=c_int64,
        indexed_snapshot=c_int64,
        snapshots_behind=c_int64,
        millis_behind=c_int64,
        files_total=c_int64,
        files_not_indexed=c_int64,
        files_footer_only=c_int64,
        files_deep=c_int64,
        files_outdated=c_int64,
        data_bytes=c_int64,
        index_bytes=c_int64,
        bloom_bytes=c_int64,
    )


class IndexReport(Structure):
    _fields_ = _members(
        snapshot=c_int64,
        files_total=c_int64,
        files_deep=c_int64,
        files_indexed=c_int64,
        files_unreadable=c_int64,
        files_forgotten=c_int64,
    )


class PlanOptions(Sized):
    _fields_ = _members(filter=c_void_p, snapshot=c_int64, tag=c_char_p)


class Value(Structure):
    _fields_ = [("kind", c_int), ("as", c_int64 * 3)]


class Shredding(Structure):
    _fields_ = _members(column=c_char_p, field_id=c_int32, type_json=c_char_p)


class DeletionVector(Structure):
    _fields_ = _members(path=c_char_p, offset=c_int64, length=c_int64, deleted_rows=c_int64)


class File(Structure):
    _fields_ = _members(
        path=c_char_p,
        format=c_char_p,
        rows=c_int64,
        bytes=c_int64,
        columns=c_void_p,
        schema_id=c_int64,
        partition=POINTER(Value),
        partition_count=c_size_t,
        bucket=c_int32,
        total_buckets=c_int32,
        level=c_int32,
        min_sequence=c_int64,
        max_sequence=c_int64,
        delete_rows=c_int64,
        first_row_id=c_int64,
        written_columns=POINTER(c_char_p),
        written_column_count=c_size_t,
        deletion_vector=POINTER(DeletionVector),
        indexed=c_int,
        shredding=POINTER(POINTER(Shredding)),
        shredding_count=c_size_t,
    )


class Split(Structure):
    _fields_ = _members(files=POINTER(POINTER(File)), file_count=c_size_t, raw_readable=c_bool)


class ScanOptions(Sized):
    _fields_ = _members(
        select=c_char_p,
        filter=c_void_p,
        snapshot=c_int64,
        tag=c_char_p,
        limit=c_uint64,
        has_limit=c_bool,
        canonical_variants=c_bool,
        threads=c_uint32,
    )


class WriteOptions(Sized):
    _fields_ = _members(
        options=c_void_p,
        rows_per_file=c_int64,
        threads=c_size_t,
        buffer_size=c_size_t,
        progress=Progress,
        overwrite=c_bool,
        dry_run=c_bool,
        commit_id=c_char_p,
    )


class LoadOptions(Sized):
    _fields_ = _members(
        into=c_char_p,
        arrays=c_int,
        date_order=c_int,
        on_bad_record=c_void_p,
        user=c_void_p,
        columns=c_void_p,
        partition=c_void_p,
    )


class AddOptions(Sized):
    _fields_ = _members(in_place=c_bool, partition=c_void_p)


class WriteResult(Sized):
    _fields_ = _members(
        snapshot_id=c_int64,
        rows=c_int64,
        files=c_int64,
        bytes=c_int64,
        bad_records=c_int64,
        was_committed_before=c_bool,
        rows_removed=c_int64,
        files_removed=c_int64,
    )


class RemoveOptions(Sized):
    _fields_ = _members(dry_run=c_bool, threads=c_uint32, progress=Progress)


class CompactOptions(Sized):
    _fields_ = _members(
        partitions=c_void_p,
        cluster_by=c_char_p,
        options=c_void_p,
        rows_per_file=c_int64,
        sort_buffer_size=c_size_t,
        all_files=c_bool,
        dry_run=c_bool,
        threads=c_uint32,
        progress=Progress,
    )


class RewriteResult(Sized):
    _fields_ = _members(
        snapshot_id=c_int64,
        rows_removed=c_int64,
        files_removed=c_int64,
        rows_rewritten=c_int64,
        files_added=c_int64,
        bytes_added=c_int64,
    )


class SnapshotInfo(Structure):
    _fields_ = _members(
        id=c_int64,
        schema_id=c_int64,
        time_millis=c_int64,
        commit_kind=c_char_p,
        commit_user=c_char_p,
        total_rows=c_int64,
        delta_rows=c_int64,
    )


class PathKind(Structure):
    _fields_ = _members(
        name=c_char_p,
        values=c_int64,
        min=POINTER(Value),
        max=POINTER(Value),
        min_exact=c_bool,
        max_exact=c_bool,
    )


class Path(Structure):
    _fields_ = _members(
        column=c_char_p,
        path=c_char_p,
        rows=c_int64,
        files_shredded=c_int64,
        kinds=POINTER(POINTER(PathKind)),
        kind_count=c_size_t,
    )


class PathsOptions(Sized):
    _fields_ = _members(
        column=c_char_p,
        sample_files=c_int32,
        threads=c_int32,
        progress=Progress,
        snapshot=c_int64,
        tag=c_char_p,
        limit=c_uint64,
    )


class Problem(Structure):
    _fields_ = _members(
        kind=c_int,
        database=c_char_p,
        name=c_char_p,
        message=c_char_p,
        remedy=c_char_p,
        repairable=c_bool,
        repaired=c_bool,
        remedy_code=c_int64,
    )


class CheckOptions(Sized):
    _fields_ = _members(
        database=c_char_p,
        name=c_char_p,
        progress=Progress,
        skip_files=c_bool,
        dry_run=c_bool,
        force=c_bool,
        deep=c_uint64,
    )


class Migration(Structure):
    _fields_ = _members(
        version=c_int32, state=c_int, name=c_char_p, checksum=c_char_p, blocks_writes=c_bool
    )


class MigrateOptions(Sized):
    _fields_ = _members(
        include=POINTER(c_char_p),
        include_count=c_size_t,
        exclude=POINTER(c_char_p),
        exclude_count=c_size_t,
        on_conflict=c_int,
        dry_run=c_bool,
        progress=Progress,
    )


class MigrateReport(Sized):
    _fields_ = _members(
        databases=c_uint64,
        tables=c_uint64,
        views=c_uint64,
        indexes=c_uint64,
        replaced=c_uint64,
        identical=c_uint64,
        skipped=c_uint64,
        properties_left_out=c_uint64,
    )


class Ref(Structure):
    _fields_ = _members(
        name=c_char_p,
        snapshot_id=c_int64,
        time_millis=c_int64,
        total_rows=c_int64,
        created_millis=c_int64,
        retain_millis=c_int64,
        problem=c_char_p,
    )


class TagOptions(Sized):
    _fields_ = _members(snapshot=c_int64, retain_millis=c_int64)


class CleanupOptions(Sized):
    _fields_ = _members(dry_run=c_bool, progress=Progress)


class CleanupResult(Sized):
    _fields_ = _members(
        snapshot_id=c_int64,
        snapshots=c_int64,
        tags=c_int64,
        data_files=c_int64,
        metadata_files=c_int64,
        bytes=c_int64,
        orphan_files=c_int64,
        files_left=c_int64,
    )


class RollbackOptions(Sized):
    _fields_ = _members(
        snapshot=c_int64, tag=c_char_p, from_snapshot=c_int64, dry_run=c_bool, progress=Progress
    )


class ExpireOptions(Sized):
    _fields_ = _members(
        keep=c_int64,
        older_than_millis=c_int64,
        has_older_than=c_bool,
        orphans=c_bool,
        has_orphan_age=c_bool,
        dry_run=c_bool,
        orphan_age_millis=c_int64,
        least_age_millis=c_int64,
        progress=Progress,
    )


class PartitionsOptions(Sized):
    _fields_ = _members(filter=c_void_p, snapshot=c_int64, tag=c_char_p, progress=Progress)


class Partition(Structure):
    _fields_ = _members(
        name=c_char_p,
        values=c_void_p,
        spec=POINTER(c_char_p),
        key_count=c_size_t,
        files=c_int64,
        rows=c_int64,
        bytes=c_int64,
        last_file_millis=c_int64,
        total_buckets=c_int64,
    )
