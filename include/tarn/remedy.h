/**
 * What an error is about, and what would fix it.
 *
 * The library's messages name no flag, parameter or command, since it does not know who will read
 * them. Your program adds its own wording of the remedy, such as `--cascade` or `cascade=True`.
 */
#ifndef TARN_REMEDY_H
#define TARN_REMEDY_H

#include <tarn/core.h>

TARN_BEGIN_DECLS

/** The kinds of object that an error can be about. Since: 0.2 */
typedef enum tarn_object_kind {
    TARN_OBJECT_NONE = 0,
    TARN_OBJECT_DATABASE = 1,
    TARN_OBJECT_TABLE = 2,
    TARN_OBJECT_VIEW = 3,
    TARN_OBJECT_DIALECT = 4,
    TARN_OBJECT_COLUMN = 5,
    TARN_OBJECT_SNAPSHOT = 6,
    TARN_OBJECT_TAG = 7,
    TARN_OBJECT_BRANCH = 8,
    TARN_OBJECT_PARTITION = 9,
    TARN_OBJECT_LOCK = 10
} tarn_object_kind;

/** The things that a user can do to fix a failure. Since: 0.2 */
typedef enum tarn_remedy {
    TARN_REMEDY_NONE = 0,
    TARN_REMEDY_WAREHOUSE = 1,       /**< give a warehouse */
    TARN_REMEDY_FORCE = 2,           /**< give the right warehouse, or force the call */
    TARN_REMEDY_CASCADE = 3,         /**< drop the database with all that it holds */
    TARN_REMEDY_COPY = 4,            /**< rename the table by copying it, or finish doing so */
    TARN_REMEDY_OR_REPLACE = 5,      /**< replace the view */
    TARN_REMEDY_PRIMARY_KEY = 6,     /**< give the primary key apart from the columns */
    TARN_REMEDY_REPAIR = 7,          /**< tarn_repair() */
    TARN_REMEDY_RELEASE_LOCK = 8,    /**< tarn_lock_release() */
    TARN_REMEDY_RENAME_VIEW = 9,     /**< tarn_view_rename() */
    TARN_REMEDY_DROP_TABLE = 10,     /**< tarn_table_drop() */
    TARN_REMEDY_REBUILD_INDEX = 11,  /**< tarn_index_update() with `rebuild` */
    TARN_REMEDY_DEEP_INDEX = 12,     /**< tarn_index_update() with `deep` */
    TARN_REMEDY_PLAN = 13,           /**< plan the table, and read its files with another engine */
    TARN_REMEDY_INTO_COLUMN = 14,    /**< load each whole JSON value into one column */
    TARN_REMEDY_ARRAYS = 15,         /**< say whether a JSON array is rows or one value */
    TARN_REMEDY_DATE_ORDER = 16,     /**< say whether the day or the month comes first */
    TARN_REMEDY_LOAD_FILE = 17,      /**< load the Parquet file, in place of adding it */
    TARN_REMEDY_PARTITION = 18,      /**< give the value of a partition column */
    TARN_REMEDY_MIGRATE = 19,        /**< check the URI, or create a catalog there by migrating */
    TARN_REMEDY_OWNER_SCRIPT = 20,   /**< have an owner run the script of the migrations */
    TARN_REMEDY_EXPORT = 21,         /**< make the dump by exporting a catalog */
    TARN_REMEDY_ON_CONFLICT = 22,    /**< say what a copy does with conflicts, or exclude them */
    TARN_REMEDY_EXPIRE = 23,         /**< tarn_table_expire() */
    TARN_REMEDY_EXPIRE_ORPHANS = 24, /**< tarn_table_expire() with `orphans` */
    TARN_REMEDY_CHECK = 25,          /**< tarn_check(), which names what is damaged */
    TARN_REMEDY_ROLLBACK = 26,       /**< tarn_table_rollback() */
    TARN_REMEDY_DROP_TAG = 27,       /**< tarn_tag_drop() */
    TARN_REMEDY_DROP_BRANCH = 28,    /**< tarn_branch_drop() */
    TARN_REMEDY_FILL_COLUMN = 29,    /**< give the load an expression or a value for the column */
    TARN_REMEDY_CAST_COLUMN = 30     /**< give the load an expression that casts the column */
} tarn_remedy;

/** What would fix the failure, or TARN_REMEDY_NONE if that is not known. Since: 0.2 */
TARN_API tarn_remedy tarn_error_remedy(const tarn_error *err);

/**
 * The kind of object that the error is about. For a table in a database that does not exist, that
 * is the database.
 * Since: 0.2
 */
TARN_API tarn_object_kind tarn_error_object_kind(const tarn_error *err);

/**
 * The name of the object that the error is about, without its database. It points into the message,
 * and is empty if the message does not hold the whole name.
 * Since: 0.2
 */
TARN_API tarn_str tarn_error_object_name(const tarn_error *err);

/** A stable lower-case name, such as "rebuild_index". Never NULL. Since: 0.2 */
TARN_API const char *tarn_remedy_name(tarn_remedy remedy);

/** A stable lower-case name, such as "table". Never NULL. Since: 0.2 */
TARN_API const char *tarn_object_kind_name(tarn_object_kind kind);

TARN_END_DECLS

#endif
