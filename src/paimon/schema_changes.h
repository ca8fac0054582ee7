/* A batch of schema changes, as schema_changes.c records it and schema_apply.c carries it out. */
#ifndef TARN_PAIMON_SCHEMA_CHANGES_H
#define TARN_PAIMON_SCHEMA_CHANGES_H

#include "paimon/schema.h"

typedef enum change_kind {
    CHANGE_OPTION,
    CHANGE_SHREDDING,
    CHANGE_COMMENT,
    CHANGE_DROP_PRIMARY_KEY,
    CHANGE_ADD_COLUMN,
    CHANGE_RENAME_COLUMN,
    CHANGE_DROP_COLUMN,
    CHANGE_MOVE_COLUMN,
    CHANGE_COLUMN_TYPE,
    CHANGE_COLUMN_NULLABLE,
    CHANGE_COLUMN_COMMENT,
    CHANGE_COLUMN_DEFAULT
} change_kind;

typedef struct schema_change {
    change_kind kind;
    const char *subject;       /* an option's key, or a column's path as it was written */
    name_list steps;           /* of that path */
    const char *text;          /* the new value, name, comment or default; NULL removes */
    const char *default_value; /* of an added column, whose comment is `text` */
    const tarn_type *type;
    bool flag; /* nullable, or keep_nullability */
    tarn_position position;
    const char *anchor;
} schema_change;

struct tarn_changes {
    tarn__buf list; /* of schema_change */
    tarn__arena arena;
};

#endif
