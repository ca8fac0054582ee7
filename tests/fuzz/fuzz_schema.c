/*
 * A schema's JSON, then changes to it, each after a `|`: a letter, a subject, and perhaps `=` and a
 * value. Whatever an alter makes must read back the same.
 */
#include <stdlib.h>

#include "base/text.h"
#include "paimon/schema.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *cut(char *text, char separator)
{
    char *rest = strchr(text, separator);

    if (rest)
        *rest++ = '\0';
    return rest;
}

static void add_change(tarn_changes *changes, char letter, char *subject)
{
    const char *value = cut(subject, '=');
    tarn_type *type = NULL;

    if (letter == 'a')
        tarn_changes_add_columns(changes, subject, NULL);
    else if (letter == 'd')
        tarn_changes_drop_column(changes, subject, NULL);
    else if (letter == 'r')
        tarn_changes_rename_column(changes, subject, value, NULL);
    else if (letter == 'v')
        tarn_changes_set_column_default(changes, subject, value, NULL);
    else if (letter == 'm')
        tarn_changes_move_column(changes, subject, TARN_POSITION_AFTER, value, NULL);
    else if (letter == 'n')
        tarn_changes_set_column_nullable(changes, subject, !value, NULL);
    else if (letter == 's')
        tarn_changes_set_shred(changes, subject, NULL);
    else if (letter == 't' && tarn_type_parse(value, &type, NULL) == TARN_OK)
        tarn_changes_set_column_type(changes, subject, type, false, NULL);
    else
        tarn_changes_set_option(changes, subject, value, NULL);
    tarn_type_free(type);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = tarn__strndup((const char *)data, size);
    tarn_changes *changes = NULL;
    tarn_schema *old = NULL;
    tarn_schema *next = NULL;
    tarn_schema *again = NULL;
    tarn_error err;

    if (!text || tarn_changes_new(&changes, NULL) != TARN_OK)
        abort();
    for (char *change = cut(text, '|'); change && *change;) {
        char *rest = cut(change + 1, '|');

        add_change(changes, change[0], change + 1);
        change = rest;
    }
    if (tarn_schema_from_json(text, &old, &err) == TARN_OK)
        tarn__schema_apply(old, changes, size % 2, 0, &next, &err);
    /* The new schema must depend on neither. */
    tarn_schema_free(old);
    tarn_changes_free(changes);
    if (next && (tarn_schema_from_json(next->json, &again, &err) != TARN_OK ||
                 !tarn__type_identical(next->row, again->row)))
        abort();
    tarn_schema_free(again);
    tarn_schema_free(next);
    free(text);
    return 0;
}
