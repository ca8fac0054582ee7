/* Cuts an input into pieces, has the pool parse several at once, and takes their rows in order. */
#include "load/load.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/remedy.h"
#include "base/sized.h"
#include "load/csv.h"
#include "load/json_piece.h"
#include "load/text_source.h"
#include "write/writer.h"

#define PIECE_SIZE ((size_t)512 << 10)
#define PIECES_PER_THREAD 3
#define MAX_PIECES 24

/* A piece that has grown past this, for a large record, is parsed alone and then let go. */
#define LARGE_PIECE_SIZE (8 * PIECE_SIZE)

typedef struct loader {
    tarn_writer *writer;
    json_input input;
    tarn_load_options options;
    progress_meter meter;
    text_source *source;
    column_rules rules;
    size_t into;

    tarn__buf rest; /* read, but after the last piece */
    json_place place;
    bool has_ended;
    text_position position; /* of the next piece to be taken */

    json_piece *pieces; /* a ring */
    size_t ring_size;
    size_t given;
    size_t taken;
} loader;

static tarn_status read_with_progress(void *user, void *buffer, size_t capacity, size_t *size,
                                      tarn_error *err)
{
    loader *load = user;
    tarn_status status = load->input.read(load->input.user, buffer, capacity, size, err);

    return status == TARN_OK ? tarn__progress_add(&load->meter, *size, err) : status;
}

static void free_piece(const loader *load, json_piece *piece)
{
    tarn__pool_withdraw(load->writer->pool, &piece->task);
    tarn__json_piece_free(piece);
}

static tarn_status init_piece(const loader *load, json_piece *piece, tarn_error *err)
{
    const tarn_type *record = load->rules.keys.type;
    tarn_status status;

    piece->task.run = tarn__json_piece_parse;
    piece->goes_past_faults = load->options.on_bad_record != NULL;
    piece->takes_one_array = load->options.into && load->options.arrays == TARN_ARRAY_AUTO;
    piece->parser = (row_parser){.keys = &load->rules.keys,
                                 .into = load->into,
                                 .scalars.date_order = load->options.date_order};
    status = tarn_variant_builder_new(0, &piece->parser.builder, err);
    if (status == TARN_OK)
        status = tarn__mapper_new(&load->rules, record, &piece->mapper, err);
    return status == TARN_OK ? tarn__column_init(&piece->rows, record, err) : status;
}

/* ---- Taking rows and faults, in input order ---- */

static tarn_status report_fault(loader *load, const piece_fault *fault, tarn_error *err)
{
    text_position at = position_after(load->position, fault->position);
    tarn_bad_record record = {sizeof record,  load->input.name, at.lines + 1, at.characters + 1,
                              fault->message, fault->record,    fault->remedy};

    if (load->options.on_bad_record && record.text.size > 0) {
        load->writer->bad_records++;
        return load->options.on_bad_record(load->options.user, &record, err);
    }
    tarn_error_set(err, fault->status, "%s:%" PRId64 ":%" PRId64 ": %s", record.source, record.line,
                   record.column, record.message);
    tarn__error_set_remedy(err, fault->remedy);
    if (fault->column)
        tarn__error_set_object(err, TARN_OBJECT_COLUMN, fault->column);
    if (err) {
        err->line = record.line;
        err->column = record.column;
    }
    return fault->status;
}

static tarn_status take_piece(loader *load, tarn_error *err)
{
    json_piece *piece = &load->pieces[load->taken++ % load->ring_size];
    tarn_status status = tarn__pool_wait(load->writer->pool, &piece->task, err);

    if (status == TARN_OK && piece->is_first && piece->rows.length == 0 && piece->faults.size > 0)
        status = tarn__csv_refuse(
            load->input.name, (tarn_str){(const char *)piece->text.data, piece->text.size}, err);
    for (size_t i = 0; status == TARN_OK && i < BUF_COUNT(&piece->faults, piece_fault); i++)
        status = report_fault(load, &BUF_ITEMS(&piece->faults, piece_fault)[i], err);
    load->position = position_after(load->position, piece->length);
    if (status == TARN_OK)
        status = tarn__mapper_write(piece->mapper, load->writer, load->input.name, err);
    if (piece->text.capacity > LARGE_PIECE_SIZE)
        free_piece(load, piece);
    return status;
}

static tarn_status take_all(loader *load, tarn_error *err)
{
    tarn_status status = TARN_OK;

    while (status == TARN_OK && load->taken < load->given)
        status = take_piece(load, err);
    return status;
}

/* ---- Giving pieces ---- */

/* A broken record can look endless, so a fault that parsing finds is the better message. */
static tarn_status refuse_large_record(loader *load, json_piece *piece, tarn_error *err)
{
    piece_fault fault = {.status = TARN_ERR_LIMIT,
                         .message = "a record is over 128 MiB, or is never closed"};
    tarn_status status = take_all(load, err);

    piece->goes_past_faults = false;
    if (status == TARN_OK)
        status = tarn__json_piece_parse(&piece->task, err);
    if (status != TARN_OK)
        return status;
    if (piece->faults.size > 0) {
        const piece_fault *found = BUF_ITEMS(&piece->faults, piece_fault);

        fault.position = found->position;
        if (found->record.size > 0 && found->record.size < TARN_MAX_RECORD_SIZE / 2)
            fault = (piece_fault){found->status, found->remedy, found->position, found->message,
                                  .column = found->column};
    }
    return report_fault(load, &fault, err);
}

static tarn_status read_piece(loader *load, json_piece *piece, tarn_error *err)
{
    tarn__buf *text = &piece->text;
    size_t whole = 0;

    tarn__buf_clear(text);
    if (!tarn__buf_append(text, load->rest.data, load->rest.size))
        return tarn__out_of_memory(err);
    piece->is_first = load->given == 0;
    while (whole == 0 && !load->has_ended) {
        size_t wanted = MAX_OF(2 * text->size, PIECE_SIZE);
        tarn_status status;
        tarn_str view;

        if (text->size > TARN_MAX_RECORD_SIZE)
            return refuse_large_record(load, piece, err);
        wanted = MIN_OF(wanted, TARN_MAX_RECORD_SIZE + PIECE_SIZE);
        status = tarn__text_source_fill(load->source, text, wanted, &load->has_ended, err);
        if (status != TARN_OK)
            return status == TARN_ERR_INVALID ? tarn__context(err, status, "%s", load->input.name)
                                              : status;
        view = (tarn_str){(const char *)text->data, text->size};
        if (piece->is_first)
            load->place = tarn__json_first_place(view, load->options.arrays, load->options.into);
        piece->place = load->place;
        whole = load->has_ended ? text->size : tarn__json_split(view, &load->place);
    }
    piece->is_last = load->has_ended;
    tarn__buf_clear(&load->rest);
    tarn__buf_append(&load->rest, text->data + whole, text->size - whole);
    text->size = whole;
    return tarn__buf_status(&load->rest, err);
}

static tarn_status give_piece(loader *load, tarn_error *err)
{
    json_piece *piece = &load->pieces[load->given % load->ring_size];
    tarn_status status =
        load->given - load->taken == load->ring_size ? take_piece(load, err) : TARN_OK;

    if (status == TARN_OK && !piece->task.run)
        status = init_piece(load, piece, err);
    if (status == TARN_OK)
        status = read_piece(load, piece, err);
    if (status != TARN_OK)
        return status;
    load->given++;
    tarn__pool_submit(load->writer->pool, &piece->task);
    return piece->text.capacity > LARGE_PIECE_SIZE ? take_all(load, err) : TARN_OK;
}

/* ---- A load ---- */

tarn_status tarn__load_read_options(const tarn_load_options *given, tarn_load_options *out,
                                    tarn_error *err)
{
    tarn_status status = tarn__copy_sized(out, sizeof *out, given, err);

    if (status == TARN_OK && ((unsigned)out->arrays > TARN_ARRAY_VALUE ||
                              (unsigned)out->date_order > TARN_DATE_ORDER_MDY))
        return tarn__fail(err, TARN_ERR_INVALID, "the array mode or the date order is unknown");
    return status;
}

static tarn_status start_load(loader *load, const tarn_load_options *options, tarn_error *err)
{
    size_t threads = load->writer->threads;
    tarn_status status = tarn__load_read_options(options, &load->options, err);

    if (status != TARN_OK)
        return status;
    status = tarn__column_rules_read(load->writer, &load->options,
                                     load->input.is_file ? load->input.name : NULL, true,
                                     &load->rules, err);
    load->into = BY_KEYS;
    if (status == TARN_OK && load->options.into)
        status = tarn__column_rules_find(load->rules.columns, load->options.into, "to load into",
                                         &load->into, err);
    if (status != TARN_OK)
        return status;
    status = tarn__text_source_new(read_with_progress, load, &load->source, err);
    if (status != TARN_OK)
        return status;
    tarn__progress_start(&load->meter, load->writer->progress, "loading", "bytes",
                         load->input.size);
    load->ring_size = threads > 1 ? MIN_OF(threads * PIECES_PER_THREAD, MAX_PIECES) : 1;
    load->pieces = calloc(load->ring_size, sizeof *load->pieces);
    return load->pieces ? TARN_OK : tarn__out_of_memory(err);
}

tarn_status tarn__load_json(tarn_writer *writer, json_input input, const tarn_load_options *options,
                            tarn_error *err)
{
    loader load = {.writer = writer, .input = input};
    tarn_status status = start_load(&load, options, err);

    while (status == TARN_OK && !load.has_ended)
        status = give_piece(&load, err);
    if (status == TARN_OK)
        status = take_all(&load, err);
    for (size_t i = 0; load.pieces && i < load.ring_size; i++)
        free_piece(&load, &load.pieces[i]);
    free(load.pieces);
    tarn__buf_free(&load.rest);
    tarn__text_source_free(load.source);
    tarn__column_rules_free(&load.rules);
    return status;
}

tarn_status tarn_writer_load(tarn_writer *writer, const char *name, tarn_read_fn read,
                             void *read_user, const tarn_load_options *options, tarn_error *err)
{
    tarn_status status = tarn__writer_enter(writer, name && read, err);

    if (status != TARN_OK)
        return status;
    status = tarn__load_json(writer, (json_input){name, read, read_user}, options, err);
    return tarn__writer_leave(writer, status, err);
}

static tarn_status read_text(void *user, void *buffer, size_t capacity, size_t *size,
                             tarn_error *err)
{
    tarn_str *rest = user;

    (void)err;
    *size = MIN_OF(capacity, rest->size);
    if (*size) {
        memcpy(buffer, rest->data, *size);
        *rest = (tarn_str){rest->data + *size, rest->size - *size};
    }
    return TARN_OK;
}

tarn_status tarn_writer_load_text(tarn_writer *writer, const char *json, size_t size,
                                  const tarn_load_options *options, tarn_error *err)
{
    tarn_str rest = {json, size};
    tarn_status status = tarn__writer_enter(writer, json || size == 0, err);

    if (status != TARN_OK)
        return status;
    status = tarn__load_json(writer, (json_input){"<text>", read_text, &rest, size}, options, err);
    return tarn__writer_leave(writer, status, err);
}
