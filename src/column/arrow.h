/* Columns to and from the Arrow C Data interface. tarn_type_to_arrow() exports a schema. */
#ifndef TARN_COLUMN_ARROW_H
#define TARN_COLUMN_ARROW_H

#include <tarn/arrow.h>

#include "column/dictionary_column.h"
#include "types/type.h"

#define ARROW_EXTENSION_KEY "ARROW:extension:name"
#define ARROW_VARIANT_EXTENSION "arrow.parquet.variant"
#define ARROW_UUID_EXTENSION "arrow.uuid"

/*
 * Move a column's buffers into `out`, without copying them. A record batch is a ROW column. The
 * column is freed and left zeroed, whether this fails or not.
 */
tarn_status tarn__arrow_export(tarn_column *column, struct ArrowArray *out, tarn_error *err);

/* A ROW column that Arrow arrays may point into, until they give it back. */
typedef struct arrow_loan {
    tarn_column *rows;
    /* NULL, or one for each field. One that has rows stands for that field's column. */
    dictionary_column *encoded;
    void (*give_back)(void *user);
    void *user;
} arrow_loan;

/*
 * Export a record batch that borrows its buffers. `give_back` is called once: on the thread that
 * releases the last of the arrays, or at once after a failure. The columns may then only be cleared
 * or freed. `schema` may be NULL; after a failure it is left released, as `out` is.
 */
tarn_status tarn__arrow_lend(const arrow_loan *loan, struct ArrowSchema *schema,
                             struct ArrowArray *out, tarn_error *err);

/* Make an exported field of strings into one of int32 indices and a dictionary. */
bool tarn__arrow_schema_add_dictionary(struct ArrowSchema *field);

/* The type of an Arrow field, in `arena`; a record batch's schema gives a ROW. Field ids are 0. */
tarn_status tarn__arrow_import_type(tarn__arena *arena, const struct ArrowSchema *schema,
                                    const tarn_type **out, tarn_error *err);

/*
 * Append `count` rows of `array`, from row `first`, to `column`. Both Arrow structs stay the
 * caller's. Any layout is read: offsets, large and view types, dictionaries, every time unit.
 *
 * The column's type need not be the Arrow type. Fields of a ROW are matched by name, and those that
 * Arrow lacks are NULL; a value is converted if it fits exactly. Otherwise, and for a NULL in a NOT
 * NULL column, a field that the ROW lacks or text that is not UTF-8: TARN_ERR_TYPE, naming the
 * field. After a failure the column may only be cleared or freed.
 *
 * The bytes of a VARIANT are copied unchecked, since that code lies above this folder.
 */
tarn_status tarn__arrow_import(tarn_column *column, const struct ArrowSchema *schema,
                               const struct ArrowArray *array, size_t first, size_t count,
                               tarn_error *err);

/* What a stream draws on. */
typedef struct arrow_source {
    const tarn_type *type; /* a ROW that lives until `release` */
    /* The next record batch, or leave `out->release` NULL at the end. */
    tarn_status (*next)(void *context, struct ArrowArray *out, tarn_error *err);
    void (*release)(void *context);
    void *context;
} arrow_source;

/* Make a stream that owns the source. On failure the source is released at once. */
tarn_status tarn__arrow_stream(const arrow_source *source, struct ArrowArrayStream *out,
                               tarn_error *err);

#endif
