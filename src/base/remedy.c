#include "base/remedy.h"

#include "base/error_slots.h"

#include <string.h>

void tarn__error_set_remedy(tarn_error *err, tarn_remedy remedy)
{
    if (err)
        err->reserved[ERROR_REMEDY] = remedy;
}

void tarn__error_set_object(tarn_error *err, tarn_object_kind kind, const char *name)
{
    const char *found = err && name ? strstr(err->message, name) : NULL;

    if (!err)
        return;
    err->reserved[ERROR_OBJECT_KIND] = kind;
    err->reserved[ERROR_NAME_OFFSET] = found ? found - err->message : 0;
    err->reserved[ERROR_NAME_SIZE] = found ? (int64_t)strlen(name) : 0;
}

tarn_remedy tarn_error_remedy(const tarn_error *err)
{
    return err ? (tarn_remedy)err->reserved[ERROR_REMEDY] : TARN_REMEDY_NONE;
}

tarn_object_kind tarn_error_object_kind(const tarn_error *err)
{
    return err ? (tarn_object_kind)err->reserved[ERROR_OBJECT_KIND] : TARN_OBJECT_NONE;
}

tarn_str tarn_error_object_name(const tarn_error *err)
{
    if (!err)
        return (tarn_str){"", 0};
    /* A backend or a callback may have written another message over ours. */
    size_t length = strnlen(err->message, sizeof err->message);
    size_t offset = (size_t)err->reserved[ERROR_NAME_OFFSET];
    size_t size = (size_t)err->reserved[ERROR_NAME_SIZE];

    if (offset > length || size > length - offset)
        return (tarn_str){"", 0};
    return (tarn_str){err->message + offset, size};
}

const char *tarn_remedy_name(tarn_remedy remedy)
{
    static const char *const names[] = {
        [TARN_REMEDY_NONE] = "none",
        [TARN_REMEDY_WAREHOUSE] = "warehouse",
        [TARN_REMEDY_FORCE] = "force",
        [TARN_REMEDY_CASCADE] = "cascade",
        [TARN_REMEDY_COPY] = "copy",
        [TARN_REMEDY_OR_REPLACE] = "or_replace",
        [TARN_REMEDY_PRIMARY_KEY] = "primary_key",
        [TARN_REMEDY_REPAIR] = "repair",
        [TARN_REMEDY_RELEASE_LOCK] = "release_lock",
        [TARN_REMEDY_RENAME_VIEW] = "rename_view",
        [TARN_REMEDY_DROP_TABLE] = "drop_table",
        [TARN_REMEDY_REBUILD_INDEX] = "rebuild_index",
        [TARN_REMEDY_DEEP_INDEX] = "deep_index",
        [TARN_REMEDY_PLAN] = "plan",
        [TARN_REMEDY_INTO_COLUMN] = "into_column",
        [TARN_REMEDY_ARRAYS] = "arrays",
        [TARN_REMEDY_DATE_ORDER] = "date_order",
        [TARN_REMEDY_LOAD_FILE] = "load_file",
        [TARN_REMEDY_FILL_COLUMN] = "fill_column",
        [TARN_REMEDY_CAST_COLUMN] = "cast_column",
        [TARN_REMEDY_PARTITION] = "partition",
        [TARN_REMEDY_MIGRATE] = "migrate",
        [TARN_REMEDY_OWNER_SCRIPT] = "owner_script",
        [TARN_REMEDY_EXPORT] = "export",
        [TARN_REMEDY_ON_CONFLICT] = "on_conflict",
        [TARN_REMEDY_EXPIRE] = "expire",
        [TARN_REMEDY_EXPIRE_ORPHANS] = "expire_orphans",
        [TARN_REMEDY_CHECK] = "check",
        [TARN_REMEDY_ROLLBACK] = "rollback",
        [TARN_REMEDY_DROP_TAG] = "drop_tag",
        [TARN_REMEDY_DROP_BRANCH] = "drop_branch",
    };

    return (size_t)remedy < COUNT_OF(names) ? names[remedy] : "unknown";
}

const char *tarn_object_kind_name(tarn_object_kind kind)
{
    static const char *const names[] = {
        [TARN_OBJECT_NONE] = "none",         [TARN_OBJECT_DATABASE] = "database",
        [TARN_OBJECT_TABLE] = "table",       [TARN_OBJECT_VIEW] = "view",
        [TARN_OBJECT_DIALECT] = "dialect",   [TARN_OBJECT_COLUMN] = "column",
        [TARN_OBJECT_SNAPSHOT] = "snapshot", [TARN_OBJECT_TAG] = "tag",
        [TARN_OBJECT_BRANCH] = "branch",     [TARN_OBJECT_PARTITION] = "partition",
        [TARN_OBJECT_LOCK] = "lock",
    };

    return (size_t)kind < COUNT_OF(names) ? names[kind] : "unknown";
}
