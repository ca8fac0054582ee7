#include "load/json_piece.h"

#include "base/remedy.h"
#include "base/utf8.h"
#include "variant/json.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define RECORD_SEPARATOR '\x1E' /* of JSON text sequences */
#define END_OF_DOS_TEXT '\x1A'

static const char *text_of(const json_piece *piece)
{
    return (const char *)piece->text.data;
}

/* Lines end in LF, CRLF or CR. `to` is never inside a CRLF. */
static void count_up_to(json_piece *piece, const char *to)
{
    const char *line = text_of(piece) + piece->counted;
    text_position more = {0};

    if (to <= line)
        return;
    if (memchr(line, '\r', (size_t)(to - line))) {
        for (const char *at = line; at < to; at++) {
            if (*at == '\n' || (*at == '\r' && (at + 1 == to || at[1] != '\n'))) {
                more.lines++;
                line = at + 1;
            }
        }
    }
    for (const char *end; (end = memchr(line, '\n', (size_t)(to - line))); line = end + 1)
        more.lines++;
    more.characters = (int64_t)tarn__utf8_length(line, (size_t)(to - line));
    piece->length = position_after(piece->length, more);
    piece->counted = (size_t)(to - text_of(piece));
}

static tarn_status add_fault(json_piece *piece, const char *at, const tarn_error *cause,
                             tarn_str record, tarn_error *err)
{
    piece_fault fault = {cause->status,
                         tarn_error_remedy(cause),
                         {0},
                         tarn__arena_strdup(&piece->messages, cause->message),
                         record};

    if (tarn_error_object_kind(cause) == TARN_OBJECT_COLUMN) {
        tarn_str name = tarn_error_object_name(cause);

        fault.column = tarn__arena_printf(&piece->messages, "%.*s", (int)name.size, name.data);
        if (!fault.column)
            return tarn__out_of_memory(err);
    }
    count_up_to(piece, at);
    fault.position = piece->length;
    if (!fault.message || !tarn__buf_append(&piece->faults, &fault, sizeof fault))
        return tarn__out_of_memory(err);
    return TARN_OK;
}

/* A fault between records, after which nothing can be trusted. */
static tarn_status give_up(json_piece *piece, tarn_remedy remedy, const char *message,
                           tarn_error *err)
{
    tarn_error cause;

    (void)tarn__fail_with_remedy(&cause, TARN_ERR_INVALID, remedy, "%s", message);
    return add_fault(piece, piece->parser.at, &cause, (tarn_str){0}, err);
}

static bool has_stopped(const json_piece *piece)
{
    size_t count = BUF_COUNT(&piece->faults, piece_fault);

    return count > 0 && (!piece->goes_past_faults ||
                         BUF_ITEMS(&piece->faults, piece_fault)[count - 1].record.size == 0);
}

/* Whether what follows a record on its line shows that the line is not JSON after all. */
static bool has_bad_tail(const json_piece *piece, const char *start, const char **tail)
{
    const char *end = piece->parser.end;

    if (piece->place >= PLACE_ARRAY_START)
        return false;
    while (*tail < end && (**tail == ' ' || **tail == '\t'))
        ++*tail;
    if (*tail == end || is_json_space(**tail) || **tail == END_OF_DOS_TEXT ||
        **tail == RECORD_SEPARATOR || **tail == BYTE_ORDER_MARK[0])
        return false;
    return !((*start == '{' || *start == '[') && (**tail == '{' || **tail == '['));
}

static size_t broken_size(const json_piece *piece, tarn_str rest)
{
    if (piece->place >= PLACE_ARRAY_START)
        return tarn__json_element_size(rest);
    return tarn__json_broken_size((tarn_str){text_of(piece), piece->text.size},
                                  (size_t)(rest.data - text_of(piece)));
}

/* The record is parsed again as plain JSON, to find its end and to put bad syntax first. */
static tarn_status skip_bad_record(json_piece *piece, const char *start, tarn_error *cause,
                                   tarn_error *err)
{
    row_parser *parser = &piece->parser;
    tarn_str record = {start, (size_t)(parser->end - start)};
    const char *fault = parser->at;
    tarn_error syntax;
    tarn_variant variant;
    json_stop stop;
    tarn_status status = tarn__variant_parse_json(parser->builder, start, record.size, false,
                                                  &variant, &stop, &syntax);
    const char *after = start + stop.offset;

    if (status == TARN_ERR_NOMEM)
        return tarn__out_of_memory(err);
    if (status == TARN_OK && has_bad_tail(piece, start, &after))
        status = tarn__fail(&syntax, TARN_ERR_INVALID, "%s",
                            *after == ',' ? "records are parted by commas only inside [ ]"
                                          : "unexpected text after the record");
    if (status == TARN_OK) {
        record.size = stop.offset;
    } else {
        *cause = syntax;
        fault = after;
        record.size = broken_size(piece, record);
        /* The parser ran on into the next record, or off the end, looking for the rest. */
        if (stop.cut_short ||
            (record.size > 0 && after >= start + record.size && piece->place < PLACE_ARRAY_START)) {
            tarn_error_set(cause, TARN_ERR_INVALID, "the record that starts here is cut short");
            fault = start;
        }
    }
    parser->at = start + record.size;
    return add_fault(piece, fault, cause, record, err);
}

static tarn_status parse_record(json_piece *piece, tarn_error *err)
{
    row_parser *parser = &piece->parser;
    const char *start = parser->at;
    size_t rows = piece->rows.length;
    tarn_error cause;
    tarn_status status = tarn__parse_row(parser, &piece->rows, &cause);

    if (status == TARN_OK && piece->maps_each_row) {
        status = tarn__mapper_check_row(piece->mapper, &piece->rows, rows, &cause);
        parser->at = status == TARN_OK ? parser->at : start;
    }
    if (status == TARN_OK && !has_bad_tail(piece, start, &parser->at))
        return TARN_OK;
    if (status == TARN_ERR_NOMEM)
        return tarn__out_of_memory(err);
    tarn__column_truncate(&piece->rows, rows);
    return skip_bad_record(piece, start, &cause, err);
}

/* Files that were joined end to end have marks in the middle. */
static bool skip_to_token(row_parser *parser)
{
    while (parser->at < parser->end) {
        char c = *parser->at;

        if (is_json_space(c) || c == RECORD_SEPARATOR || c == END_OF_DOS_TEXT)
            parser->at++;
        else if (c == BYTE_ORDER_MARK[0] && parser->end - parser->at >= 3 &&
                 memcmp(parser->at, BYTE_ORDER_MARK, 3) == 0)
            parser->at += 3;
        else
            return true;
    }
    return false;
}

static tarn_status step_in_array(json_piece *piece, tarn_error *err)
{
    char c = *piece->parser.at;

    if (c == ']' && piece->place == PLACE_AFTER_COMMA)
        return give_up(piece, TARN_REMEDY_NONE,
                       "expected a record after the comma, but the array ends", err);
    if (c != ']' && piece->place != PLACE_AFTER_ELEMENT) {
        piece->place = PLACE_AFTER_ELEMENT;
        return parse_record(piece, err);
    }
    if (c != ']' && c != ',')
        return give_up(piece, TARN_REMEDY_NONE, "expected ',' or ']' after a record of the array",
                       err);
    piece->place = c == ',' ? PLACE_AFTER_COMMA : PLACE_BETWEEN_ARRAYS;
    piece->parser.at++;
    return TARN_OK;
}

static tarn_status step(json_piece *piece, tarn_error *err)
{
    if (piece->place >= PLACE_ARRAY_START)
        return step_in_array(piece, err);
    if (piece->place == PLACE_BETWEEN_ARRAYS && piece->takes_one_array)
        return give_up(piece, TARN_REMEDY_ARRAYS,
                       "more follows the array, so its elements may not be the rows; say whether "
                       "an array is rows or one value",
                       err);
    if (piece->place == PLACE_SEQUENCE || *piece->parser.at != '[')
        return parse_record(piece, err);
    piece->place = PLACE_ARRAY_START;
    piece->parser.at++;
    return TARN_OK;
}

static tarn_status parse_and_map(json_piece *piece, tarn_error *err)
{
    row_parser *parser = &piece->parser;
    tarn_status status = TARN_OK;

    parser->at = text_of(piece);
    parser->end = parser->at + piece->text.size;
    piece->length = (text_position){0};
    piece->counted = 0;
    tarn__column_clear(&piece->rows);
    tarn__buf_clear(&piece->faults);
    tarn__arena_reset(&piece->messages);

    if (piece->is_first && piece->place == PLACE_BETWEEN_ARRAYS && skip_to_token(parser)) {
        piece->place = PLACE_ARRAY_START;
        parser->at++;
    }
    while (status == TARN_OK && !has_stopped(piece) && skip_to_token(parser))
        status = step(piece, err);
    if (status == TARN_OK && !has_stopped(piece) && piece->is_last &&
        piece->place >= PLACE_ARRAY_START)
        status = give_up(piece, TARN_REMEDY_NONE,
                         "the input is cut short: its array has no closing ']'", err);
    count_up_to(piece, parser->end);
    return status == TARN_OK ? tarn__mapper_run(piece->mapper, &piece->rows, err) : status;
}

/* Rows are mapped all at once, and only after a failure one by one. */
tarn_status tarn__json_piece_parse(pool_task *task, tarn_error *err)
{
    json_piece *piece = (json_piece *)task;
    json_place place = piece->place;
    tarn_status status;

    piece->maps_each_row = false;
    status = parse_and_map(piece, err);
    if (status == TARN_OK || status == TARN_ERR_NOMEM)
        return status;
    piece->place = place;
    piece->maps_each_row = true;
    return parse_and_map(piece, err);
}

void tarn__json_piece_free(json_piece *piece)
{
    tarn__buf_free(&piece->text);
    tarn__buf_free(&piece->faults);
    tarn__buf_free(&piece->parser.scalars.scratch);
    tarn_variant_builder_free(piece->parser.builder);
    tarn__mapper_free(piece->mapper);
    tarn__column_free(&piece->rows);
    tarn__arena_free(&piece->messages);
    *piece = (json_piece){0};
}
