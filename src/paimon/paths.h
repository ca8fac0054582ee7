/*
 * The paths in a table's directory. Those of data files depend on a schema: see layout.h.
 *
 *   <branch>/schema/schema-<id>          <table>/manifest/<name>
 *   <branch>/snapshot/snapshot-<id>      <table>/index/<name>
 *   <branch>/changelog/changelog-<id>    <table>/statistics/<name>
 *   <branch>/tag/tag-<name>              <table>/branch/branch-<name>
 *   <branch>/consumer/consumer-<name>
 *
 * A branch has the folders on the left to itself, and shares those on the right. Its directory is
 * the last path on the right, but the main branch's is the table's. So a parameter `branch_path`
 * takes the table's directory or what tarn__branch_path() gives, and `table_path` only the former.
 * `root` is whichever of the two the folder lies in.
 *
 * A path is put in `arena`, or if that is NULL is the caller's to free(). NULL means out of memory.
 */
#ifndef TARN_PAIMON_PATHS_H
#define TARN_PAIMON_PATHS_H

#include <tarn/sys/io.h>

#include "base/arena.h"
#include "base/buf.h"

#define MAIN_BRANCH "main"

typedef enum table_folder {
    FOLDER_SCHEMA,
    FOLDER_SNAPSHOT,
    FOLDER_CHANGELOG,
    FOLDER_TAG,
    FOLDER_CONSUMER,
    FOLDER_MANIFEST,
    FOLDER_INDEX,
    FOLDER_STATISTICS,
    FOLDER_BRANCH
} table_folder;

/* The files LATEST and EARLIEST, beside the snapshots and beside the changelogs. */
typedef enum folder_hint {
    HINT_LATEST,
    HINT_EARLIEST
} folder_hint;

/* Whether a name from a metadata file stays inside the directory that it is joined to. */
static inline bool is_file_name(tarn_str name)
{
    bool is_dots = name.size <= 2 && (name.size == 0 || memcmp(name.data, "..", name.size) == 0);

    return !is_dots && !memchr(name.data, '/', name.size) && !memchr(name.data, '\0', name.size);
}

char *tarn__folder_path(const char *root, table_folder folder, tarn__arena *arena);

/* The file of a schema, a snapshot or a changelog. */
char *tarn__folder_id_path(const char *root, table_folder folder, int64_t id, tarn__arena *arena);

/* The file of anything else. `name` is without the folder's prefix, and has been checked. */
char *tarn__folder_name_path(const char *root, table_folder folder, const char *name,
                             tarn__arena *arena);

/* The same, appended to `out` without a NUL. */
void tarn__folder_append_path(const char *root, table_folder folder, tarn_str name, tarn__buf *out);

char *tarn__folder_hint_path(const char *root, table_folder folder, folder_hint hint,
                             tarn__arena *arena);

/*
 * Where a branch is put together or taken apart, out of readers' sight. Only the holder of the
 * table's locks uses it, so whatever is found there was left over.
 */
char *tarn__branch_staging_path(const char *table_path, tarn__arena *arena);

/* TARN_ERR_INVALID unless a user's `name` can be that of a tag, a consumer or a branch. */
tarn_status tarn__folder_check_name(table_folder folder, const char *name, tarn_error *err);

/* The directory of a branch, which need not exist. `branch` may be NULL, for the main one. */
tarn_status tarn__branch_path(const char *table_path, const char *branch, tarn__arena *arena,
                              char **out, tarn_error *err);

/* The ids in a folder, ascending, in an array to free(). None if the folder is missing. */
tarn_status tarn__folder_list_ids(tarn_io *io, const char *root, table_folder folder, int64_t **ids,
                                  size_t *count, tarn_error *err);

#define ID_NOT_LISTED (-1)

typedef struct newest_ids {
    int64_t schema;
    int64_t snapshot; /* 0 if there is none */
} newest_ids;

/* With one request, where tarn__io_has_keys(). What that does not settle is ID_NOT_LISTED. */
tarn_status tarn__folder_list_newest(tarn_io *io, const char *root, newest_ids *out,
                                     tarn_error *err);

/* The names in a folder, without its prefix and sorted by bytes, in `arena`. */
tarn_status tarn__folder_list_names(tarn_io *io, const char *root, table_folder folder,
                                    tarn__arena *arena, const char ***names, size_t *count,
                                    tarn_error *err);

#endif
