#include "paimon/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/number.h"
#include "base/remedy.h"
#include "base/text.h"
#include "io/io.h"

#define SNAPSHOT_VERSION 3
#define MAX_HINT_SIZE 64

/* How many snapshots past a stale hint are tried one by one, before the directory is listed. */
#define MAX_HINT_LAG 4

/* How often the newest snapshot is looked for again when it has just been removed. */
#define MAX_LATEST_TRIES 3

typedef enum key_kind {
    KEY_NUMBER,
    KEY_TEXT,
    KEY_FILE_NAME
} key_kind;

/* In the order in which Java writes them. */
static const struct snapshot_key {
    const char *name;
    size_t offset;
    key_kind kind;
    bool is_optional;
} keys[] = {
    {"uuid", offsetof(paimon_snapshot, uuid), KEY_TEXT, true},
    {"id", offsetof(paimon_snapshot, id), KEY_NUMBER, false},
    {"schemaId", offsetof(paimon_snapshot, schema_id), KEY_NUMBER, false},
    {"baseManifestList", offsetof(paimon_snapshot, base_list), KEY_FILE_NAME, false},
    {"baseManifestListSize", offsetof(paimon_snapshot, base_list_size), KEY_NUMBER, true},
    {"deltaManifestList", offsetof(paimon_snapshot, delta_list), KEY_FILE_NAME, false},
    {"deltaManifestListSize", offsetof(paimon_snapshot, delta_list_size), KEY_NUMBER, true},
    {"changelogManifestList", offsetof(paimon_snapshot, changelog_list), KEY_FILE_NAME, true},
    {"indexManifest", offsetof(paimon_snapshot, index_manifest), KEY_FILE_NAME, true},
    {"commitUser", offsetof(paimon_snapshot, commit_user), KEY_TEXT, false},
    {"writerVersion", offsetof(paimon_snapshot, writer_version), KEY_TEXT, true},
    {"commitIdentifier", offsetof(paimon_snapshot, commit_identifier), KEY_NUMBER, false},
    {"commitKind", offsetof(paimon_snapshot, commit_kind), KEY_TEXT, false},
    {"timeMillis", offsetof(paimon_snapshot, time_millis), KEY_NUMBER, false},
    {"totalRecordCount", offsetof(paimon_snapshot, total_rows), KEY_NUMBER, true},
    {"deltaRecordCount", offsetof(paimon_snapshot, delta_rows), KEY_NUMBER, true},
    {"watermark", offsetof(paimon_snapshot, watermark), KEY_NUMBER, true},
    {"statistics", offsetof(paimon_snapshot, statistics), KEY_TEXT, true},
    {"nextRowId", offsetof(paimon_snapshot, next_row_id), KEY_NUMBER, true},
    {"operation", offsetof(paimon_snapshot, operation), KEY_TEXT, true},
};

/* Known keys without a member. Each describes one commit or one tag, so no later snapshot has it.
 */
static const char *const other_keys[] = {"version",
                                         "changelogManifestListSize",
                                         "changelogRecordCount",
                                         "properties",
                                         "tagCreateTime",
                                         "tagTimeRetained"};

/* The one property that Paimon carries from a snapshot to the next. */
#define MAX_SEQUENCE_PROPERTY "sequence.generation.max-sequence-number"

bool tarn__snapshot_is_same(const paimon_snapshot *a, const paimon_snapshot *b)
{
    return a->id == b->id && (a->id == 0 || (strcmp(a->delta_list, b->delta_list) == 0 &&
                                             strcmp(a->base_list, b->base_list) == 0));
}

static bool keep_text(const char **text, tarn__arena *arena)
{
    if (!*text)
        return true;
    *text = tarn__arena_strdup(arena, *text);
    return *text != NULL;
}

bool tarn__snapshot_keep(paimon_snapshot *snapshot, tarn__arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        void *member = (char *)snapshot + keys[i].offset;

        if (keys[i].kind != KEY_NUMBER && !keep_text((const char **)member, arena))
            return false;
    }
    return keep_text(&snapshot->unknown_keys, arena);
}

/* ---- One file ---- */

static tarn_status parse_key(const json_t *root, const struct snapshot_key *key, tarn__arena *arena,
                             void *member, tarn_error *err)
{
    const json_t *json = json_object_get(root, key->name);
    bool is_absent = key->is_optional && (!json || json_is_null(json));
    tarn_str text = {json_string_value(json), json_string_length(json)};

    if (key->kind == KEY_NUMBER && (is_absent || json_is_integer(json))) {
        *(int64_t *)member = is_absent ? PAIMON_NULL : json_integer_value(json);
        return TARN_OK;
    }
    if (is_absent)
        return TARN_OK;
    if (key->kind == KEY_NUMBER || !text.data ||
        (key->kind == KEY_FILE_NAME && !is_file_name(text)))
        return tarn__fail(err, TARN_ERR_CORRUPT, "its \"%s\" is missing or wrong", key->name);
    text.data = tarn__arena_strndup(arena, text.data, text.size);
    *(const char **)member = text.data;
    return text.data ? TARN_OK : tarn__out_of_memory(err);
}

/* Removes the known keys from `root`. */
static tarn_status keep_unknown_keys(json_t *root, tarn__arena *arena, paimon_snapshot *out,
                                     tarn_error *err)
{
    tarn__buf text = {0};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_object_del(root, keys[i].name);
    for (size_t i = 0; i < COUNT_OF(other_keys); i++)
        json_object_del(root, other_keys[i]);
    if (json_object_size(root) == 0)
        return TARN_OK;
    if (tarn__json_write(root, &text))
        out->unknown_keys = tarn__arena_strndup(arena, (const char *)text.data, text.size);
    tarn__buf_free(&text);
    return out->unknown_keys ? TARN_OK : tarn__out_of_memory(err);
}

static tarn_status parse_keys(json_t *root, tarn__arena *arena, paimon_snapshot *out,
                              tarn_error *err)
{
    const json_t *version = json_object_get(root, "version");
    const char *sequence =
        tarn__json_string(json_object_get(root, "properties"), MAX_SEQUENCE_PROPERTY);

    out->version = json_is_integer(version) ? json_integer_value(version) : PAIMON_NULL;
    if (!sequence || !tarn__parse_int64(str_of(sequence), &out->max_sequence))
        out->max_sequence = PAIMON_NULL;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        tarn_status status = parse_key(root, &keys[i], arena, (char *)out + keys[i].offset, err);

        if (status != TARN_OK)
            return status;
    }
    if (out->id < 1 || out->id == INT64_MAX || out->schema_id < 0)
        return tarn__fail(err, TARN_ERR_CORRUPT, "its id or schema id is impossible");
    return keep_unknown_keys(root, arena, out, err);
}

static tarn_status refuse_version(int64_t version, tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                      "the snapshot is of format version %" PRId64 ", and tarn knows up to %d",
                      version, SNAPSHOT_VERSION);
}

tarn_status tarn__snapshot_parse(const char *text, size_t size, tarn__arena *arena,
                                 paimon_snapshot *out, tarn_error *err)
{
    json_t *root = NULL;
    tarn_status status = tarn__json_parse(text, size, TARN_ERR_CORRUPT, &root, err);

    *out = (paimon_snapshot){0};
    if (status != TARN_OK)
        return status;
    status = parse_keys(root, arena, out, err);
    json_decref(root);
    if (status == TARN_ERR_CORRUPT && out->version > SNAPSHOT_VERSION)
        return refuse_version(out->version, err);
    return status;
}

/* Takes `path`, which may be NULL from a failed allocation. `id` is what it must be, or 0. */
static tarn_status read_file(tarn_io *io, char *path, int64_t id, tarn__arena *arena,
                             paimon_snapshot *out, tarn_error *err)
{
    tarn__buf text = {0};
    tarn_status status = path ? tarn__io_read_all(io, path, MAX_SNAPSHOT_FILE_SIZE, &text, err)
                              : tarn__out_of_memory(err);

    if (status == TARN_OK) {
        status = tarn__snapshot_parse((const char *)text.data, text.size, arena, out, err);
        if (status == TARN_OK && id != 0 && out->id != id)
            status = tarn__fail(err, TARN_ERR_CORRUPT, "it holds snapshot %" PRId64, out->id);
        status = tarn__context(err, status, "%s", path);
    }
    tarn__buf_free(&text);
    free(path);
    return status;
}

static char *snapshot_path(const char *branch_path, int64_t id)
{
    return tarn__folder_id_path(branch_path, FOLDER_SNAPSHOT, id, NULL);
}

tarn_status tarn__snapshot_read(tarn_io *io, const char *branch_path, int64_t id,
                                tarn__arena *arena, paimon_snapshot *out, tarn_error *err)
{
    tarn_status status = read_file(io, snapshot_path(branch_path, id), id, arena, out, err);

    if (status == TARN_ERR_NOT_FOUND)
        return tarn__fail_about(err, status, TARN_OBJECT_SNAPSHOT, NULL,
                                "snapshot %" PRId64 " does not exist, or has expired", id);
    return status;
}

/* ---- Finding the newest ---- */

tarn_status tarn__snapshot_list(tarn_io *io, const char *branch_path, int64_t **ids, size_t *count,
                                tarn_error *err)
{
    return tarn__folder_list_ids(io, branch_path, FOLDER_SNAPSHOT, ids, count, err);
}

static tarn_status newest_listed(tarn_io *io, const char *branch_path, int64_t *id, tarn_error *err)
{
    int64_t *ids = NULL;
    size_t count = 0;
    tarn_status status = tarn__snapshot_list(io, branch_path, &ids, &count, err);

    *id = count ? ids[count - 1] : 0;
    free(ids);
    return status;
}

static tarn_status snapshot_exists(tarn_io *io, const char *branch_path, int64_t id, bool *exists,
                                   tarn_error *err)
{
    char *path = snapshot_path(branch_path, id);
    tarn_status status =
        path ? tarn__io_file_exists(io, path, exists, err) : tarn__out_of_memory(err);

    free(path);
    return status;
}

/*
 * An id at or just after the hint that has no successor; or 0. Expiry removes the oldest first, so
 * this is the newest snapshot if it is then found to exist.
 */
static tarn_status newest_hinted(tarn_io *io, const char *branch_path, int64_t *id, tarn_error *err)
{
    char *path = tarn__folder_hint_path(branch_path, FOLDER_SNAPSHOT, HINT_LATEST, NULL);
    tarn__buf text = {0};
    int64_t hint = 0;
    bool has_next = true;
    tarn_status status =
        path ? tarn__io_read_all(io, path, MAX_HINT_SIZE, &text, err) : tarn__out_of_memory(err);
    bool is_usable =
        status == TARN_OK &&
        tarn__parse_int64(tarn__trim((tarn_str){(const char *)text.data, text.size}), &hint) &&
        hint > 0 && hint < INT64_MAX - MAX_HINT_LAG;

    tarn__buf_free(&text);
    free(path);
    *id = 0;
    if (!is_usable) /* it may be rewritten in place as it is read */
        return status == TARN_ERR_NOT_FOUND || status == TARN_ERR_CORRUPT ||
                       status == TARN_ERR_LIMIT
                   ? TARN_OK
                   : status;
    for (int64_t next = hint + 1; status == TARN_OK && has_next && next <= hint + MAX_HINT_LAG;
         next++) {
        status = snapshot_exists(io, branch_path, next, &has_next, err);
        *id = has_next ? 0 : next - 1;
    }
    return status;
}

tarn_status tarn__snapshot_latest_id(tarn_io *io, const char *branch_path, int64_t *id,
                                     tarn_error *err)
{
    bool exists = false;
    tarn_status status = newest_hinted(io, branch_path, id, err);

    if (status == TARN_OK && *id > 0)
        status = snapshot_exists(io, branch_path, *id, &exists, err);
    return status != TARN_OK || exists ? status : newest_listed(io, branch_path, id, err);
}

tarn_status tarn__snapshot_read_latest(tarn_io *io, const char *branch_path, tarn__arena *arena,
                                       paimon_snapshot *out, tarn_error *err)
{
    int64_t id = 0;
    tarn_status status = newest_hinted(io, branch_path, &id, err);

    if (status == TARN_OK)
        status =
            id ? tarn__snapshot_read(io, branch_path, id, arena, out, err) : TARN_ERR_NOT_FOUND;
    for (int tries = 0; status == TARN_ERR_NOT_FOUND && tries < MAX_LATEST_TRIES; tries++) {
        *out = (paimon_snapshot){0};
        status = newest_listed(io, branch_path, &id, err);
        if (status == TARN_OK && id > 0)
            status = tarn__snapshot_read(io, branch_path, id, arena, out, err);
    }
    return status;
}

/* ---- Tags ---- */

tarn_status tarn__tag_read(tarn_io *io, const char *branch_path, const char *name,
                           tarn__arena *arena, paimon_snapshot *out, tarn_error *err)
{
    tarn_status status = tarn__folder_check_name(FOLDER_TAG, name, err);

    if (status != TARN_OK)
        return status;
    status = read_file(io, tarn__folder_name_path(branch_path, FOLDER_TAG, name, NULL), 0, arena,
                       out, err);
    return status == TARN_ERR_NOT_FOUND ? tarn__fail_about(err, status, TARN_OBJECT_TAG, name,
                                                           "tag '%s' does not exist", name)
                                        : status;
}

tarn_status tarn__tag_list(tarn_io *io, const char *branch_path, tarn__arena *arena,
                           const char ***names, size_t *count, tarn_error *err)
{
    return tarn__folder_list_names(io, branch_path, FOLDER_TAG, arena, names, count, err);
}

tarn_status tarn__snapshot_resolve(tarn_io *io, const char *branch_path, int64_t id,
                                   const char *tag, tarn__arena *arena, paimon_snapshot *out,
                                   tarn_error *err)
{
    if (tag)
        return tarn__tag_read(io, branch_path, tag, arena, out, err);
    return id ? tarn__snapshot_read(io, branch_path, id, arena, out, err)
              : tarn__snapshot_read_latest(io, branch_path, arena, out, err);
}

/* ---- Publishing ---- */

tarn_status tarn__snapshot_check_known(const paimon_snapshot *snapshot, tarn_error *err)
{
    static const char *const kinds[] = {"APPEND", "COMPACT", "OVERWRITE", "ANALYZE"};

    if (snapshot->id == 0)
        return TARN_OK;
    if (snapshot->version > SNAPSHOT_VERSION)
        return refuse_version(snapshot->version, err);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(snapshot->commit_kind, kinds[i]) == 0)
            return TARN_OK;
    return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                      "snapshot %" PRId64 " has the commit kind '%.40s', which tarn does not know",
                      snapshot->id, snapshot->commit_kind);
}

static bool put_max_sequence(json_t *root, int64_t max_sequence)
{
    json_t *properties = json_object();

    return tarn__json_put(root, "properties", properties) &&
           tarn__json_put(properties, MAX_SEQUENCE_PROPERTY,
                          json_sprintf("%" PRId64, max_sequence));
}

static bool put_unknown_keys(json_t *root, const char *text)
{
    json_t *unknown = NULL;
    bool ok = tarn__json_parse(text, strlen(text), TARN_ERR_CORRUPT, &unknown, NULL) == TARN_OK &&
              json_object_update(root, unknown) == 0;

    json_decref(unknown);
    return ok;
}

static bool write_json(const paimon_snapshot *snapshot, tarn__buf *out)
{
    json_t *root = json_object();
    bool ok = tarn__json_put(root, "version", json_integer(SNAPSHOT_VERSION));

    for (size_t i = 0; ok && i < COUNT_OF(keys); i++) {
        const void *member = (const char *)snapshot + keys[i].offset;

        if (keys[i].kind == KEY_NUMBER && load_i64(member) != PAIMON_NULL)
            ok = tarn__json_put(root, keys[i].name, json_integer(load_i64(member)));
        else if (keys[i].kind != KEY_NUMBER && *(const char *const *)member)
            ok = tarn__json_put(root, keys[i].name, json_string(*(const char *const *)member));
    }
    if (ok && snapshot->max_sequence != PAIMON_NULL)
        ok = put_max_sequence(root, snapshot->max_sequence);
    if (ok && snapshot->unknown_keys)
        ok = put_unknown_keys(root, snapshot->unknown_keys);
    ok = ok && tarn__json_write_pretty(root, out);
    json_decref(root);
    return ok;
}

/* Readers check a hint before they trust it, so one that cannot be written is no failure. */
static void write_hint(tarn_io *io, const char *branch_path, folder_hint hint, int64_t id)
{
    char *path = tarn__folder_hint_path(branch_path, FOLDER_SNAPSHOT, hint, NULL);
    char text[NUMBER_TEXT_SIZE];

    if (path)
        (void)tarn__io_put(io, path, text, tarn__format_int64(id, text), TARN_PUT_HINT, NULL);
    free(path);
}

/* A put whose reply was lost may have worked, and one that was sent again may find itself. */
static tarn_status find_outcome(tarn_io *io, const char *branch_path, const char *directory,
                                const paimon_snapshot *ours, tarn_error *err)
{
    tarn__arena arena = {0};
    paimon_snapshot stored;
    tarn_status status = tarn__snapshot_read(io, branch_path, ours->id, &arena, &stored, NULL);

    if (status == TARN_OK && !tarn__snapshot_is_same(&stored, ours)) {
        status =
            tarn__fail(err, TARN_ERR_EXISTS, "another writer made snapshot %" PRId64, ours->id);
    } else if (status != TARN_OK || tarn__io_sync_directory(io, directory, NULL) != TARN_OK) {
        tarn__error_prefix(err, "snapshot %" PRId64 " may or may not have been committed",
                           ours->id);
        status = tarn__error_as(err, TARN_ERR_COMMIT_UNKNOWN);
    }
    tarn__arena_free(&arena);
    return status;
}

static tarn_status publish_text(tarn_io *io, const char *branch_path,
                                const paimon_snapshot *snapshot, tarn_str json, bool is_unseen,
                                tarn_error *err)
{
    char *directory = tarn__folder_path(branch_path, FOLDER_SNAPSHOT, NULL);
    char *path = snapshot_path(branch_path, snapshot->id);
    tarn_status status = directory && path ? TARN_OK : tarn__out_of_memory(err);

    if (status == TARN_OK && snapshot->id == 1)
        status = tarn__io_make_directories(io, branch_path, directory, err);
    if (status != TARN_OK)
        goto done;
    status = is_unseen ? tarn__io_put_unseen(io, path, json.data, json.size, err)
                       : tarn__io_put(io, path, json.data, json.size, TARN_PUT_CREATE, err);
    if (status == TARN_ERR_EXISTS || status == TARN_ERR_COMMIT_UNKNOWN)
        status = find_outcome(io, branch_path, directory, snapshot, err);
    if (status != TARN_OK)
        goto done;
    write_hint(io, branch_path, HINT_LATEST, snapshot->id);
    if (snapshot->id == 1)
        write_hint(io, branch_path, HINT_EARLIEST, 1);
done:
    free(path);
    free(directory);
    return status;
}

tarn_status tarn__snapshot_publish_json(tarn_io *io, const char *branch_path,
                                        const paimon_snapshot *snapshot, tarn_str json,
                                        tarn_error *err)
{
    return publish_text(io, branch_path, snapshot, json, false, err);
}

static tarn_status publish(tarn_io *io, const char *branch_path, const paimon_snapshot *snapshot,
                           bool is_unseen, tarn_error *err)
{
    tarn__buf text = {0};
    tarn_status status = write_json(snapshot, &text) ? TARN_OK : tarn__out_of_memory(err);

    if (status == TARN_OK)
        status = publish_text(io, branch_path, snapshot,
                              (tarn_str){(const char *)text.data, text.size}, is_unseen, err);
    tarn__buf_free(&text);
    return status;
}

tarn_status tarn__snapshot_publish(tarn_io *io, const char *branch_path,
                                   const paimon_snapshot *snapshot, tarn_error *err)
{
    return publish(io, branch_path, snapshot, false, err);
}

tarn_status tarn__snapshot_publish_unseen(tarn_io *io, const char *branch_path,
                                          const paimon_snapshot *snapshot, tarn_error *err)
{
    return publish(io, branch_path, snapshot, true, err);
}
