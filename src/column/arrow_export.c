/*
 * Columns as Arrow arrays, and streams of them. Every array owns its children, and either its
 * buffers or a share in the loan of them.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/calendar.h"
#include "column/arrow.h"

#define MAX_BUFFERS 3

typedef struct shared_loan {
    _Atomic size_t holders;
    arrow_loan loan;
} shared_loan;

typedef struct array_memory {
    shared_loan *shared; /* or NULL */
    void *owned[MAX_BUFFERS];
    const void *buffers[MAX_BUFFERS];
    struct ArrowArray dictionary;
    struct ArrowArray **pointers;
    struct ArrowArray children[];
} array_memory;

static void release_loan(shared_loan *shared)
{
    if (!shared || --shared->holders)
        return;
    shared->loan.give_back(shared->loan.user);
    free(shared);
}

static void release_array(struct ArrowArray *array)
{
    array_memory *memory = array->private_data;

    for (int64_t i = 0; i < array->n_children; i++) {
        if (memory->children[i].release)
            memory->children[i].release(&memory->children[i]);
    }
    if (memory->dictionary.release)
        memory->dictionary.release(&memory->dictionary);
    release_loan(memory->shared);
    for (size_t i = 0; i < MAX_BUFFERS; i++)
        free(memory->owned[i]);
    free((void *)memory->pointers);
    free(memory);
    array->release = NULL;
}

/* An array with no nulls, whose one buffer so far is the absent validity. */
static bool new_array(shared_loan *shared, size_t length, size_t child_count,
                      struct ArrowArray *out)
{
    array_memory *memory = calloc(1, sizeof *memory + child_count * sizeof *out);

    *out = (struct ArrowArray){0};
    if (!memory)
        return false;
    memory->shared = shared;
    if (shared)
        shared->holders++;
    memory->pointers = (struct ArrowArray **)calloc(child_count + 1, sizeof(struct ArrowArray *));
    *out = (struct ArrowArray){.length = (int64_t)length,
                               .n_buffers = 1,
                               .n_children = (int64_t)child_count,
                               .buffers = memory->buffers,
                               .children = memory->pointers,
                               .release = release_array,
                               .private_data = memory};
    for (size_t i = 0; memory->pointers && i < child_count; i++)
        memory->pointers[i] = &memory->children[i];
    return memory->pointers != NULL;
}

/* Some consumers take a NULL buffer for a fault, even where it would be empty. */
static bool move_buffer(tarn__buf *from, struct ArrowArray *array, int64_t index)
{
    array_memory *memory = array->private_data;

    if (!tarn__buf_reserve(from, 0))
        return false;
    memory->buffers[index] = from->data;
    if (!memory->shared) {
        memory->owned[index] = from->data;
        *from = (tarn__buf){0};
    }
    return true;
}

/* Arrow has no nulls in a NOT NULL field, not even those that only echo its parent's. */
static bool export_column(shared_loan *shared, tarn_column *column, size_t echoed_nulls,
                          struct ArrowArray *out)
{
    bool is_map = tarn__column_is_map(column->type);
    bool has_offsets = tarn__column_has_offsets(column->type);
    bool is_variant = column->type->kind == TARN_TYPE_VARIANT;
    struct ArrowArray *parent = out;

    if (!new_array(shared, column->length, is_map ? 1 : column->child_count, out))
        return false;
    out->null_count = column->null_count == echoed_nulls ? 0 : (int64_t)column->null_count;
    if ((out->null_count && !move_buffer(&column->validity, out, 0)) ||
        (has_offsets && !move_buffer(&column->offsets, out, out->n_buffers++)))
        return false;
    if (!is_variant && !tarn__type_is_nested(column->type))
        return move_buffer(&column->values, out, out->n_buffers++);
    if (is_map) {
        parent = out->children[0];
        if (!new_array(shared, column->children[MAP_KEY_CHILD].length, 2, parent))
            return false;
    }
    for (size_t i = 0; i < column->child_count; i++) {
        tarn_column *child = &column->children[i];
        bool echoes = is_variant || (!has_offsets && !child->type->nullable);

        if (!export_column(shared, child, echoes ? column->null_count : 0, parent->children[i]))
            return false;
    }
    return true;
}

static tarn_status fail_range(const tarn_type *type, int128 ticks, tarn_error *err)
{
    char text[TIME_TEXT_SIZE];

    tarn__format_timestamp(tarn__column_timestamp(type, ticks),
                           type->kind == TARN_TYPE_TIMESTAMP_LTZ, text);
    return tarn__fail(err, TARN_ERR_UNSUPPORTED,
                      "%s is outside the years 1677 to 2262, which Arrow's nanoseconds span; "
                      "cast it to microseconds",
                      text);
}

/* Make each wide timestamp an int64, in place. The column is then fit only to be exported. */
static tarn_status narrow_ticks(tarn_column *column, tarn_error *err)
{
    const tarn_type *type = column->type;

    for (size_t row = 0; tarn__column_has_wide_ticks(type) && row < column->length; row++) {
        int128 ticks = column_slot(column->values.data, sizeof ticks, row);

        if (ticks != (int64_t)ticks)
            return fail_range(type, ticks, err);
        store_i64(column->values.data + row * sizeof(int64_t), (int64_t)ticks);
    }
    for (size_t i = 0; i < column->child_count; i++) {
        tarn_status status = narrow_ticks(&column->children[i], err);

        if (status != TARN_OK && type->kind == TARN_TYPE_ROW)
            tarn__error_prefix(err, "column %s", type->fields[i].name);
        if (status != TARN_OK)
            return status;
    }
    return TARN_OK;
}

tarn_status tarn__arrow_export(tarn_column *column, struct ArrowArray *out, tarn_error *err)
{
    tarn_status status = narrow_ticks(column, err);

    *out = (struct ArrowArray){0};
    if (status == TARN_OK && !export_column(NULL, column, 0, out))
        status = tarn__out_of_memory(err);
    if (status != TARN_OK && out->release)
        out->release(out);
    tarn__column_free(column);
    return status;
}

static bool export_encoded(shared_loan *shared, dictionary_column *column, struct ArrowArray *out)
{
    if (!export_column(shared, &column->indices, 0, out))
        return false;
    out->dictionary = &((array_memory *)out->private_data)->dictionary;
    return export_column(shared, &column->values, 0, out->dictionary);
}

static bool export_loan(shared_loan *shared, struct ArrowSchema *schema, struct ArrowArray *out)
{
    tarn_column *rows = shared->loan.rows;
    dictionary_column *encoded = shared->loan.encoded;
    bool ok = new_array(shared, rows->length, rows->child_count, out);

    for (size_t i = 0; ok && i < rows->child_count; i++) {
        if (encoded && encoded[i].indices.length)
            ok = export_encoded(shared, &encoded[i], out->children[i]) &&
                 (!schema || tarn__arrow_schema_add_dictionary(schema->children[i]));
        else
            ok = export_column(shared, &rows->children[i], 0, out->children[i]);
    }
    return ok;
}

tarn_status tarn__arrow_lend(const arrow_loan *loan, struct ArrowSchema *schema,
                             struct ArrowArray *out, tarn_error *err)
{
    shared_loan *shared = malloc(sizeof *shared);

    *out = (struct ArrowArray){0};
    if (schema)
        *schema = (struct ArrowSchema){0};
    if (!shared) {
        loan->give_back(loan->user);
        return tarn__out_of_memory(err);
    }
    *shared = (shared_loan){1, *loan};
    tarn_status status = narrow_ticks(loan->rows, err);

    if (status == TARN_OK && schema)
        status = tarn_type_to_arrow(loan->rows->type, schema, err);
    if (status == TARN_OK && !export_loan(shared, schema, out))
        status = tarn__out_of_memory(err);
    if (status != TARN_OK && out->release)
        out->release(out);
    if (status != TARN_OK && schema && schema->release)
        schema->release(schema);
    release_loan(shared); /* NOLINT(clang-analyzer-unix.Malloc): the arrays hold it */
    return status;        /* NOLINT(clang-analyzer-unix.Malloc) */
}

/* ---- Streams ---- */

typedef struct stream_state {
    arrow_source source;
    tarn_error error;
} stream_state;

static int errno_of(tarn_status status)
{
    switch (status) {
    case TARN_OK:
        return 0;
    case TARN_ERR_NOMEM:
        return ENOMEM;
    case TARN_ERR_INVALID:
    case TARN_ERR_TYPE:
    case TARN_ERR_LIMIT:
        return EINVAL;
    case TARN_ERR_UNSUPPORTED:
        return ENOSYS;
    case TARN_ERR_CANCELLED:
        return ECANCELED;
    default:
        return EIO;
    }
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    stream_state *state = stream->private_data;

    return errno_of(tarn_type_to_arrow(state->source.type, out, &state->error));
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    stream_state *state = stream->private_data;

    *out = (struct ArrowArray){0};
    return errno_of(state->source.next(state->source.context, out, &state->error));
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    stream_state *state = stream->private_data;

    return state->error.status == TARN_OK ? NULL : state->error.message;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream_state *state = stream->private_data;

    state->source.release(state->source.context);
    free(state);
    stream->release = NULL;
}

tarn_status tarn__arrow_stream(const arrow_source *source, struct ArrowArrayStream *out,
                               tarn_error *err)
{
    stream_state *state = calloc(1, sizeof *state);

    *out = (struct ArrowArrayStream){0};
    if (!state) {
        source->release(source->context);
        return tarn__out_of_memory(err);
    }
    state->source = *source;
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, state};
    return TARN_OK;
}
