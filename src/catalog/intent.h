/*
 * Markers of changes that touch both SQL and files.
 *
 * A marker is synced under the table's locks before anything else is touched, and removed once the
 * files agree with the rows. It records only what was meant: the rows say whether it happened.
 *
 *     <warehouse>/.tarn/<key>-<name>-<name>-<uuid>.intent
 *     {"change": "rename", "database": "d", "table": "a", "new_database": "d", "new_table": "b",
 *      "schema_id": 0, "schema_hash": "9c5e1f0a7b3d2c41"}
 *
 * The file's name holds hashes of the catalog's key and of the names concerned, so a writer finds
 * those that concern it by listing a folder that is almost always empty. The UUID lets a marker be
 * removed with no lock held. A dropped table waits to be deleted under the same name, with `.trash`
 * in place of `.intent`; anyone may delete that at any time.
 */
#ifndef TARN_CATALOG_INTENT_H
#define TARN_CATALOG_INTENT_H

#include "catalog/catalog.h"
#include "catalog/directory.h"

#define INTENT_FOLDER ".tarn"

typedef enum intent_kind {
    INTENT_CREATE,
    INTENT_RENAME,
    INTENT_COPY,
    INTENT_DROP,
    INTENT_TORN, /* a marker that is being written, or whose writer died before it did anything */
    INTENT_TRASH
} intent_kind;

typedef struct intent {
    intent_kind kind;
    const char *path;
    object_name names[2]; /* the second is zeroed but for a rename or a copy */
    table_identity identity;
} intent;

/* "create", "rename", "copy" or "drop". */
const char *tarn__intent_verb(intent_kind kind);

/* Write the marker, durably. `marker->path` is set, in `arena`, before anything is written. */
tarn_status tarn__intent_write(const tarn_catalog *catalog, intent *marker, tarn__arena *arena,
                               tarn_error *err);

/* Make durable the markers' coming and going. */
tarn_status tarn__intents_sync(const tarn_catalog *catalog, tarn__arena *arena, tarn_error *err);

/*
 * Append to `found` the catalog's markers and trash that concern any of `names`, or all of them if
 * `count` is 0. Their strings are in `arena`.
 */
tarn_status tarn__intents_find(const tarn_catalog *catalog, const object_name *names, size_t count,
                               tarn__arena *arena, tarn__buf *found, tarn_error *err);

/* Where the directory that a marker condemns goes. NULL when out of memory. */
const char *tarn__intent_trash(const intent *marker, tarn__arena *arena);

/*
 * For a table whose own directory has no schema: where an uncommitted rename has put it, or NULL.
 * Writes nothing.
 */
tarn_status tarn__follow_rename(const tarn_catalog *catalog, object_name name, tarn__arena *arena,
                                const char **path, tarn_error *err);

#endif
