/* A piece of an input that holds whole records, and the batch that one thread makes of it. */
#ifndef TARN_LOAD_JSON_PIECE_H
#define TARN_LOAD_JSON_PIECE_H

#include "base/parallel.h"
#include "load/json_row.h"
#include "load/json_split.h"
#include "load/row_mapper.h"

/* How far into some text a point is: whole lines, and then characters. */
typedef struct text_position {
    int64_t lines;
    int64_t characters;
} text_position;

static inline text_position position_after(text_position start, text_position more)
{
    return (text_position){start.lines + more.lines,
                           more.characters + (more.lines ? 0 : start.characters)};
}

typedef struct piece_fault {
    tarn_status status;
    tarn_remedy remedy;
    text_position position; /* in the piece */
    const char *message;
    tarn_str record;    /* empty if the load cannot go on past the fault */
    const char *column; /* the one that is missing, or NULL */
} piece_fault;

typedef struct json_piece {
    pool_task task;

    /* Given. */
    tarn__buf text;
    json_place place;
    bool is_first;
    bool is_last;
    bool goes_past_faults;
    bool takes_one_array; /* a second would show that the first was a value and not the rows */
    row_parser parser;
    row_mapper *mapper; /* is run on `rows`, and freed with the piece */

    /* Made. */
    tarn_column rows;
    tarn__buf faults; /* piece_fault */
    text_position length;
    size_t counted;     /* the bytes that `length` covers so far */
    bool maps_each_row; /* to find the records that the mapper refuses */
    tarn__arena messages;
} json_piece;

/* The task. Bad input is left in `faults`, and is not its failure. */
tarn_status tarn__json_piece_parse(pool_task *task, tarn_error *err);

/* Leaves it zeroed. */
void tarn__json_piece_free(json_piece *piece);

#endif
