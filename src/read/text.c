#include "read/text.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/text.h"
#include "types/value.h"
#include "variant/json.h"
#include "variant/shredding.h"

typedef struct text_writer {
    tarn_text_options options;
    tarn__buf *out;
    tarn__buf scratch;
    tarn_status status; /* of the first Variant that could not be written */
    tarn_error *err;
} text_writer;

static void write_json(text_writer *w, const tarn_column *column, size_t row);

static tarn_status finish(text_writer *w)
{
    bool failed = w->scratch.failed || w->out->failed;

    tarn__buf_free(&w->scratch);
    return failed ? tarn__out_of_memory(w->err) : w->status;
}

/* ---- JSON ---- */

static void write_variant(text_writer *w, const tarn_column *column, size_t row)
{
    tarn_variant variant = tarn__column_variant(column, row);

    if (w->options.variant_bytes) {
        tarn__buf_append_text(w->out, "{\"metadata\":\"");
        tarn__write_hex(w->out, variant.metadata, variant.metadata_size);
        tarn__buf_append_text(w->out, "\",\"value\":\"");
        tarn__write_hex(w->out, variant.value, tarn__variant_size(variant.value));
        tarn__buf_append_text(w->out, "\"}");
    } else if (w->status == TARN_OK) {
        w->status = tarn__variant_write_json(&variant, 0, w->out, w->err);
    }
}

/* A value without quotes, unless it is a Variant or nested. */
static void write_bare(text_writer *w, const tarn_column *column, size_t row)
{
    tarn_value value = tarn__column_value(column, row);

    if (value.kind == TARN_VALUE_NULL)
        write_json(w, column, row);
    else
        tarn__value_write_text(&value, w->out);
}

/* Move what was written from `start` on into the scratch buffer, to be written again. */
static tarn_str take_back(text_writer *w, size_t start)
{
    w->scratch.size = 0;
    if (start == w->out->size ||
        !tarn__buf_append(&w->scratch, w->out->data + start, w->out->size - start))
        return str_of("");
    w->out->size = start;
    return (tarn_str){(const char *)w->scratch.data, w->scratch.size};
}

static void write_collection(text_writer *w, const tarn_column *column, size_t row)
{
    size_t first = (size_t)tarn__column_offsets(column)[row];
    size_t end = (size_t)tarn__column_offsets(column)[row + 1];
    bool is_map = tarn__column_is_map(column->type);

    tarn__buf_append_byte(w->out, is_map ? '{' : '[');
    for (size_t at = first; at < end; at++) {
        if (at > first)
            tarn__buf_append_byte(w->out, ',');
        if (is_map) {
            size_t start = w->out->size;
            tarn_str key;

            write_bare(w, &column->children[MAP_KEY_CHILD], at);
            key = take_back(w, start);
            tarn__write_json_string(w->out, key.data, key.size);
            tarn__buf_append_byte(w->out, ':');
        }
        write_json(w, &column->children[is_map ? MAP_VALUE_CHILD : 0], at);
    }
    tarn__buf_append_byte(w->out, is_map ? '}' : ']');
}

static void write_key(const char *name, tarn__buf *out)
{
    tarn__write_json_string(out, name, strlen(name));
    tarn__buf_append_byte(out, ':');
}

/* `keys` is NULL, or has each field's key and colon, ready made. */
static void write_object(text_writer *w, const tarn_column *column, size_t row,
                         const tarn__buf *keys)
{
    uint8_t separator = '{';

    for (size_t i = 0; i < column->child_count; i++) {
        if (tarn__column_is_null(&column->children[i], row))
            continue;
        tarn__buf_append_byte(w->out, separator);
        separator = ',';
        if (keys)
            tarn__buf_append(w->out, keys[i].data, keys[i].size);
        else
            write_key(column->type->fields[i].name, w->out);
        write_json(w, &column->children[i], row);
    }
    if (separator == '{')
        tarn__buf_append_byte(w->out, '{');
    tarn__buf_append_byte(w->out, '}');
}

static void write_integer(int64_t integer, tarn__buf *out)
{
    if (tarn__buf_reserve(out, NUMBER_TEXT_SIZE))
        out->size += tarn__format_int64(integer, (char *)out->data + out->size);
}

static void write_json(text_writer *w, const tarn_column *column, size_t row)
{
    tarn_type_kind kind = column->type->kind;

    if (tarn__column_is_null(column, row)) {
        tarn__buf_append_text(w->out, "null");
    } else if (kind == TARN_TYPE_BIGINT) {
        write_integer(BUF_ITEMS(&column->values, const int64_t)[row], w->out);
    } else if (kind == TARN_TYPE_VARIANT) {
        write_variant(w, column, row);
    } else if (kind == TARN_TYPE_ROW) {
        write_object(w, column, row, NULL);
    } else if (column->child_count) {
        write_collection(w, column, row);
    } else {
        tarn_value value = tarn__column_value(column, row);

        tarn__value_write_json(&value, w->out);
    }
}

static void write_json_lines(text_writer *w, const tarn_column *rows)
{
    tarn__buf *keys = calloc(rows->child_count + 1, sizeof *keys);
    bool failed = !keys;

    for (size_t i = 0; keys && i < rows->child_count; i++) {
        write_key(rows->type->fields[i].name, &keys[i]);
        failed |= keys[i].failed;
    }
    for (size_t row = 0; row < rows->length && !failed; row++) {
        write_object(w, rows, row, keys);
        tarn__buf_append_byte(w->out, '\n');
    }
    for (size_t i = 0; keys && i < rows->child_count; i++)
        tarn__buf_free(&keys[i]);
    free(keys);
    w->out->failed |= failed;
}

/* ---- CSV ---- */

/* Spreadsheets skip blanks before a formula, and some act on a tab or a line end there too. */
static bool looks_like_formula(tarn_str text)
{
    size_t at = 0;

    while (at < text.size && text.data[at] == ' ')
        at++;
    return at < text.size && text.data[at] && strchr("=+-@\t\r\n", text.data[at]);
}

/* Empty text is quoted, to tell it from NULL. So are `;` and tabs, which part fields for some. */
static bool needs_quotes(tarn_str text)
{
    static const bool is_special[256] = {
        ['"'] = true, [','] = true, ['\n'] = true, ['\r'] = true, [';'] = true, ['\t'] = true};
    bool found = text.size == 0;

    for (size_t i = 0; i < text.size; i++)
        found |= is_special[(uint8_t)text.data[i]];
    return found;
}

static void write_csv_text(text_writer *w, tarn_str text)
{
    bool is_quoted = needs_quotes(text);
    uint8_t *to;

    if (is_quoted)
        tarn__buf_append_byte(w->out, '"');
    if (!w->options.raw_text && looks_like_formula(text))
        tarn__buf_append_byte(w->out, '\'');
    if (!is_quoted) {
        tarn__buf_append(w->out, text.data, text.size);
        return;
    }
    to = tarn__buf_extend(w->out, 2 * text.size + 1);
    if (!to)
        return;
    for (size_t i = 0; i < text.size; i++) {
        to[0] = to[1] = (uint8_t)text.data[i];
        to += 1 + (text.data[i] == '"');
    }
    *to++ = '"';
    w->out->size = (size_t)(to - w->out->data);
}

static void write_csv_field(text_writer *w, const tarn_column *column, size_t row)
{
    tarn_value value = tarn__column_value(column, row);
    size_t start = w->out->size;

    if (column->type->kind == TARN_TYPE_VARIANT && !w->options.variant_bytes &&
        !tarn__variant_is_container(tarn__column_variant(column, row).value))
        tarn__variant_scalar(tarn__column_variant(column, row).value, &value);
    if (value.kind == TARN_VALUE_STRING) {
        write_csv_text(w, value.as.string);
        return;
    }
    if (value.kind == TARN_VALUE_NULL)
        write_json(w, column, row);
    else
        tarn__value_write_text(&value, w->out);
    if (value.kind == TARN_VALUE_NULL || value.kind == TARN_VALUE_BINARY)
        write_csv_text(w, take_back(w, start));
}

static void write_csv_lines(text_writer *w, const tarn_column *rows)
{
    for (size_t row = 0; row < rows->length; row++) {
        for (size_t i = 0; i < rows->child_count; i++) {
            if (i)
                tarn__buf_append_byte(w->out, ',');
            if (!tarn__column_is_null(&rows->children[i], row))
                write_csv_field(w, &rows->children[i], row);
        }
        tarn__buf_append_byte(w->out, '\n');
    }
}

tarn_status tarn__write_header(const tarn_type *row, const tarn_text_options *options,
                               tarn__buf *out, tarn_error *err)
{
    text_writer w = {*options, out, .err = err};

    for (size_t i = 0; options->format == TARN_TEXT_CSV && i < row->field_count; i++) {
        write_csv_text(&w, str_of(row->fields[i].name));
        tarn__buf_append_byte(out, i + 1 < row->field_count ? ',' : '\n');
    }
    return finish(&w);
}

tarn_status tarn__write_rows(const tarn_column *rows, const tarn_text_options *options,
                             tarn__buf *out, tarn_error *err)
{
    text_writer w = {*options, out, .err = err};

    if (options->format == TARN_TEXT_CSV)
        write_csv_lines(&w, rows);
    else
        write_json_lines(&w, rows);
    return finish(&w);
}

tarn_status tarn__write_cell(const tarn_column *column, size_t row, tarn__buf *out, tarn_error *err)
{
    text_writer w = {.out = out, .err = err};

    write_bare(&w, column, row);
    return finish(&w);
}
