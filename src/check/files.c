/* The files of each branch's newest snapshot and of its tags; in a deep check, of every root. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "check/check.h"
#include "check/pages.h"
#include "io/path.h"
#include "paimon/reach.h"
#include "paimon/table_options.h"

#define RESTORE_OR "restore the file from a backup, or "

typedef struct file_check {
    checker *check;
    const tarn_table *table;
    tarn_io *io; /* the table's, which on S3 has been listed */
    size_t problems_before;
    reach_walk *walk;
    const table_root *root; /* at hand, or NULL */
    bool has_refused;       /* something that keeps tarn from looking has been reported */
    tarn__map seen; /* the hashes of paths that have been looked for: roots share most files */
    tarn__buf path;
} file_check;

static object_name name_of(const file_check *files)
{
    return (object_name){files->table->database, files->table->name};
}

/* The newest snapshots are looked at first, so what an older root lacks, they do not need. */
static problem_remedy remedy_for(const table_root *root)
{
    if (root && root->tag)
        return REMEDY(DROP_TAG, RESTORE_OR "drop the tag");
    if (root && root->branch)
        return REMEDY(DROP_BRANCH, RESTORE_OR "drop the branch");
    if (root && !root->is_newest)
        return REMEDY(EXPIRE, RESTORE_OR "expire the snapshots that need it");
    return REMEDY(ROLLBACK, RESTORE_OR "roll the table back to a snapshot that does not need it");
}

static tarn_status report(file_check *files, tarn_problem_kind kind, tarn_error *cause,
                          tarn_error *err)
{
    const table_root *root = files->root;

    if (cause->status == TARN_ERR_UNSUPPORTED && files->has_refused)
        return TARN_OK;
    files->has_refused |= cause->status == TARN_ERR_UNSUPPORTED;
    if (root && !root->problem && (root->branch || !root->is_newest))
        (void)tarn__root_blame(root, cause->status, cause);
    return tarn__report_failure(files->check, kind, name_of(files), remedy_for(root), cause, err);
}

static tarn_status note_once(file_check *files, const char *text, size_t size, bool *is_new,
                             tarn_error *err)
{
    uint64_t hash = tarn__hash(text, size);

    return tarn__map_add(&files->seen, &hash, sizeof hash, is_new) < 0 ? tarn__out_of_memory(err)
                                                                       : TARN_OK;
}

/* ---- One file ---- */

/* What the listing does not show as it should be may be newer than the listing. */
static tarn_status find_size(const file_check *files, const reached_file *file, const char *path,
                             tarn_file_info *info, tarn_error *err)
{
    if (tarn__io_listed_size(files->io, path, &info->size) &&
        (file->size == PAIMON_NULL || info->size == (uint64_t)file->size))
        return TARN_OK;
    return tarn__io_stat(files->io, path, true, info, err);
}

static tarn_status look_at(file_check *files, const reached_file *file, const char *path,
                           tarn_error *err)
{
    bool is_manifest = !file->entry;
    const char *noun = is_manifest ? "manifest" : "data file";
    tarn_file_info info;
    tarn_error cause;

    if (find_size(files, file, path, &info, &cause) != TARN_OK) {
        if (cause.status == TARN_ERR_NOT_FOUND && file->may_be_missing)
            return TARN_OK;
        if (cause.status == TARN_ERR_NOT_FOUND)
            tarn_error_set(&cause, cause.status, "the %s %s is missing", noun, path);
        return report(files,
                      is_manifest ? TARN_PROBLEM_MISSING_MANIFEST : TARN_PROBLEM_MISSING_DATA_FILE,
                      &cause, err);
    }
    if (file->size != PAIMON_NULL && info.size != (uint64_t)file->size)
        tarn_error_set(&cause, TARN_ERR_CORRUPT,
                       "the %s %s has %" PRIu64 " bytes, and should have %" PRId64, noun, path,
                       info.size, file->size);
    else if (!files->check->options.deep || file->kind != REACHED_DATA || is_manifest ||
             tarn__pages_check_data_file(files->table->io, path, file->entry, &files->check->meter,
                                         &cause) == TARN_OK)
        return TARN_OK;
    return report(files,
                  is_manifest ? TARN_PROBLEM_DAMAGED_MANIFEST : TARN_PROBLEM_DAMAGED_DATA_FILE,
                  &cause, err);
}

/* The file at `path` lies in a folder of another name. Each folder is reported once. */
static tarn_status report_folder(file_check *files, const manifest_entry *entry, const char *path,
                                 tarn_error *err)
{
    int size = (int)(tarn__path_name(path) - path);
    tarn__buf expected = {0};
    table_layout *layout;
    bool is_new = false;
    tarn_status status = note_once(files, path, (size_t)size, &is_new, err);

    if (status != TARN_OK || !is_new)
        return status;
    status = tarn__reach_layout(files->walk, &layout, err);
    if (status == TARN_OK)
        status =
            tarn__layout_bucket_directory(layout, entry->partition, entry->bucket, &expected, err);
    if (status == TARN_OK)
        status = tarn__report_problem(
            files->check, TARN_PROBLEM_FOLDER_SPELLING, name_of(files),
            REMEDY(NONE, "tarn reads them where they are; copy them to the other folder "
                         "for an engine that looks there"),
            err, "data files lie in %.*s, which Java Paimon may spell %.*s", size, path,
            (int)expected.size, (const char *)expected.data);
    tarn__buf_free(&expected);
    return status;
}

static tarn_status check_file(void *user, const reached_file *file, tarn_error *err)
{
    file_check *files = user;
    bool is_astray = false, is_new = false;
    const char *path;
    tarn_status status = tarn__progress_add(&files->check->meter, 0, err);

    if (status == TARN_OK)
        status = tarn__reach_locate(files->walk, file, &files->path, &is_astray, err);
    if (status != TARN_OK)
        return status;
    path = (const char *)files->path.data;
    status = note_once(files, path, files->path.size, &is_new, err);
    if (status != TARN_OK || !is_new)
        return status;
    if (is_astray && file->entry)
        status = report_folder(files, file->entry, path, err);
    return status == TARN_OK ? look_at(files, file, path, err) : status;
}

/* ---- One root ---- */

/* A replace may have changed the options since the snapshot was made. */
static tarn_status check_options(file_check *files, bool *may_look, tarn_error *err)
{
    const table_root *root = files->root;
    tarn_schema *schema = NULL;
    tarn_error cause;
    tarn_status status = tarn__schema_read(files->table->io, root->branch_path,
                                           root->snapshot.schema_id, &schema, &cause);
    bool is_known = !root->branch && (status == TARN_ERR_NOT_FOUND || status == TARN_ERR_CORRUPT);

    if (status == TARN_OK)
        status = tarn__options_check(schema, USE_LIST, &cause);
    tarn_schema_free(schema);
    *may_look = status == TARN_OK;
    /* The main branch's schemas have been checked already. */
    return *may_look || is_known ? TARN_OK
                                 : report(files, TARN_PROBLEM_DAMAGED_SCHEMA, &cause, err);
}

/* What cannot be read has usually been reported by name already. */
static tarn_status report_unread(file_check *files, tarn_problem_kind kind, tarn_error *cause,
                                 tarn_error *err)
{
    if (cause->status != TARN_ERR_NOMEM && cause->status != TARN_ERR_CANCELLED &&
        tarn_report_count(files->check->report) > files->problems_before)
        return TARN_OK;
    return report(files, kind, cause, err);
}

static tarn_status check_root(file_check *files, const table_root *root, tarn_error *err)
{
    table_layout *layout;
    bool may_look = false;
    tarn_error cause;
    tarn_status status;

    files->root = root;
    if (root->problem) {
        cause = *root->problem;
        return report(files, TARN_PROBLEM_DAMAGED_SNAPSHOT, &cause, err);
    }
    if (!root->is_newest && !root->tag && !files->check->options.deep)
        return TARN_OK;
    status = check_options(files, &may_look, err);
    if (status != TARN_OK || !may_look)
        return status;
    if (tarn__reach_walk(files->walk, root, &cause) != TARN_OK)
        return report_unread(files, TARN_PROBLEM_DAMAGED_MANIFEST, &cause, err);
    if (!files->check->options.deep || !(root->is_newest || root->tag) ||
        (tarn__reach_layout(files->walk, &layout, &cause) == TARN_OK &&
         tarn__pages_check_vectors(files->table->io, layout, &root->snapshot, &cause) == TARN_OK))
        return TARN_OK;
    return report_unread(files, TARN_PROBLEM_DAMAGED_DATA_FILE, &cause, err);
}

/* A root that has expired or been dropped meanwhile has rightly lost its files. */
static tarn_status check_unless_gone(file_check *files, const table_root *root, tarn_error *err)
{
    tarn__buf *problems = &files->check->report->problems;
    size_t size_before = problems->size;
    bool exists = true;
    tarn_status status = check_root(files, root, err);

    if (status == TARN_OK && problems->size > size_before &&
        tarn__io_exists(files->table->io, root->path, &exists, NULL) == TARN_OK && !exists)
        problems->size = size_before;
    return status;
}

tarn_status tarn__check_table_files(checker *check, const tarn_table *table, tarn_error *err)
{
    file_check files = {
        .check = check, .table = table, .problems_before = tarn_report_count(check->report)};
    table_roots roots = {0};
    tarn_error cause;

    /* Without the listing, each file is asked about, and what is wrong is found in that way. */
    if (tarn__io_view_as_listed(table->io, table->path, &files.io, NULL) != TARN_OK)
        files.io = tarn__io_retain(table->io);

    tarn_status status =
        tarn__reach_new(files.io, table->path, check_file, &files, &files.walk, err);

    if (status == TARN_OK && tarn__roots_read(files.io, table->path, &roots, &cause) != TARN_OK)
        status = report(&files, TARN_PROBLEM_DAMAGED_SNAPSHOT, &cause, err);
    for (int wants_newest = 1; wants_newest >= 0; wants_newest--)
        for (size_t i = 0; status == TARN_OK && i < roots_count(&roots); i++)
            if (roots_get(&roots, i)->is_newest == wants_newest)
                status = check_unless_gone(&files, roots_get(&roots, i), err);
    tarn__roots_free(&roots);
    tarn__reach_free(files.walk);
    tarn_io_free(files.io);
    tarn__map_free(&files.seen);
    tarn__buf_free(&files.path);
    return status;
}
