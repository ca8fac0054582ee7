/*
 * JSON to Variant. This file holds the common tokens, and json_token.c the rest.
 *
 * A common token is read with loads of a fixed size, and no test for the end of the text. So it is
 * tried only well before the end, or in a short text's padded copy, whose zeros stop any token.
 * A key is first compared with the one that came in its place last time, which mostly spares
 * scanning and hashing.
 */
#include "base/encoding.h"
#include "base/json_grammar.h"
#include "variant/json.h"
#include "variant/json_parser.h"

/* In an object with more surprises than this, guessing costs more than it saves. */
#define MAX_MISSES 2

/* Spreads the guesses of objects under different keys. */
#define GUESS_STRIDE 61

/* Room is made for what this much text can give: at most a member, and two bytes, for each byte. */
#define WINDOW_SIZE 1024

/*
 * The parser's place in the builder's buffers. Only inline functions see it, so that it can stay in
 * registers: others need pause_reader() before them, and resume_reader() if they may add anything.
 */
struct json_reader {
    json_parser *parser;
    tarn_variant_builder *builder;
    const uint8_t *window_end; /* a common token that starts before it has room, and its padding */
    uint8_t *to;               /* the end of the scalars */
    uintptr_t origin;          /* `to` less this is tarn__builder_position() */
    uint8_t *member;           /* the end of the members */
    open_container *open;      /* the innermost */
    int closer;
};

READER_INLINE void pause_reader(const json_reader *reader)
{
    tarn_variant_builder *builder = reader->builder;

    builder->scalars.size = (size_t)(reader->to - builder->scalars.data);
    builder->members.size = (size_t)(reader->member - builder->members.data);
}

READER_INLINE void resume_reader(json_reader *reader)
{
    const tarn__buf *scalars = &reader->builder->scalars, *members = &reader->builder->members;

    reader->to = scalars->data + scalars->size;
    reader->origin = (uintptr_t)scalars->data - reader->builder->headers.size;
    reader->member = members->data + members->size;
}

/* Make room for a window that starts at `at`, and give its end. NULL after a failure. */
static inline const uint8_t *open_window(json_parser *parser, const uint8_t *at)
{
    const size_t scalar_room = 2 * (WINDOW_SIZE + VARIANT_SLACK);
    tarn_variant_builder *builder = parser->builder;
    tarn__buf *scalars = &builder->scalars;

    /* The limit on size counts what is asked of tarn__builder_grow(), and this may go unused. */
    if (scalars->capacity - scalars->size <= scalar_room &&
        !(tarn__builder_grow(builder, scalars, VARIANT_SLACK) &&
          (tarn__buf_grow(scalars, scalar_room) || tarn__builder_out_of_memory(builder))))
        return tarn__json_fail(parser, at, NULL);
    if (!tarn__builder_reserve(builder, &builder->members, (WINDOW_SIZE + 1) * sizeof(open_member)))
        return tarn__json_fail(parser, at, NULL);
    return parser->padded_end - at > WINDOW_SIZE ? at + WINDOW_SIZE : parser->padded_end;
}

/* After what may have used up the room, or at the end of the window. */
READER_INLINE bool resume_in_new_window(json_reader *reader, const uint8_t *at)
{
    reader->window_end = at ? open_window(reader->parser, at) : NULL;
    if (!reader->window_end)
        return false;
    resume_reader(reader);
    return true;
}

/* ---- Any scalar, with the builder up to date ---- */

static const uint8_t *read_any_string(json_parser *parser, const uint8_t *at)
{
    tarn__buf *scalars = &parser->builder->scalars;
    size_t size = 0;
    uint8_t *to;

    at = tarn__json_read_text(parser, at, 5, &size);
    if (!at)
        return NULL;
    to = scalars->data + scalars->size;
    if (size <= VARIANT_MAX_SHORT_STRING)
        memmove(to + 1, to + 5, size);
    scalars->size += store_text_header(to, TARN_VARIANT_STRING, size) + size;
    return at;
}

typedef struct json_word {
    char text[8];
    uint64_t mask;
    uint32_t size;
    tarn_variant_tag tag;
} json_word;

/* The only one that can start with this byte. */
static inline const json_word *word_for(uint8_t first)
{
    static const json_word words[] = {{"false", UINT64_C(0xFFFFFFFFFF), 5, TARN_VARIANT_FALSE},
                                      {"null", UINT32_MAX, 4, TARN_VARIANT_NULL},
                                      {"true", UINT32_MAX, 4, TARN_VARIANT_TRUE},
                                      {"null", UINT32_MAX, 4, TARN_VARIANT_NULL}};

    return &words[first >> 3 & 3];
}

static const uint8_t *read_any_word(json_parser *parser, const uint8_t *at)
{
    tarn__buf *scalars = &parser->builder->scalars;
    const json_word *word = word_for(*at);
    size_t left = (size_t)(parser->end - at);

    if (memcmp(at, word->text, MIN_OF(left, word->size)) != 0 ||
        (left > word->size && json_is_word_byte(at[word->size])))
        return tarn__json_expected(parser, at, "a value");
    if (left < word->size)
        return tarn__json_expected(parser, parser->end, "the rest of a value");
    scalars->data[scalars->size++] = primitive_header(word->tag);
    return at + word->size;
}

static __attribute__((noinline)) const uint8_t *read_any_scalar(json_parser *parser,
                                                                const uint8_t *at)
{
    if (!tarn__builder_room(parser->builder, 0))
        return tarn__json_fail(parser, at, NULL);
    if (*at == '"')
        return read_any_string(parser, at + 1);
    if (ascii_is_digit(*at) || *at == '-')
        return tarn__json_read_any_number(parser, at);
    return read_any_word(parser, at);
}

/* ---- Common scalars. For any other these give NULL, and have added nothing. ---- */

READER_INLINE const uint8_t *take_string(json_reader *reader, const uint8_t *at)
{
    size_t size = json_copy_short(reader->to + 1, at, JSON_SHORT_LIMIT);

    if (!LIKELY(size <= VARIANT_MAX_SHORT_STRING))
        return NULL;
    reader->to += store_text_header(reader->to, TARN_VARIANT_STRING, size) + size;
    return at + size + 1;
}

/* The number in eight digits, given as bytes of 0 to 9 with the first one lowest. */
static inline uint64_t value_of_digits(uint64_t digits)
{
    digits = (digits * (10 << 8 | 1) >> 8) & UINT64_C(0x00FF00FF00FF00FF);
    digits = (digits * (100 << 16 | 1) >> 16) & UINT64_C(0x0000FFFF0000FFFF);
    return digits * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* Up to eight digits at once, so that their number takes no branch. */
typedef struct digit_run {
    uint64_t bytes;  /* less '0' */
    uint64_t others; /* the top bit of each that is no digit; above 0x7F, also of some that are */
} digit_run;

static inline digit_run load_digits(const uint8_t *at)
{
    uint64_t bytes = load_u64(at) ^ EACH_BYTE('0');

    return (digit_run){bytes, (bytes | (bytes + EACH_BYTE(0x80 - 10))) & EACH_BYTE(0x80)};
}

/* Add up to 24 digits. Overflow is harmless, since the caller drops a run that is too long. */
READER_INLINE const uint8_t *add_digits(const uint8_t *at, uint64_t *number)
{
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};

#pragma GCC unroll 3
    for (int i = 0; i < 3; i++, at += 8) {
        digit_run run = load_digits(at);

        if (run.others) {
            unsigned count = (unsigned)__builtin_ctzll(run.others) / 8;

            *number = *number * powers[count] + value_of_digits(run.bytes << (56 - 8 * count) << 8);
            return at + count;
        }
        *number = *number * 100000000 + value_of_digits(run.bytes);
    }
    return at;
}

/* Whether a number or a word ends before `at`. The end of the text is left to the general code. */
READER_INLINE bool ends_token(const uint8_t *at)
{
    return LIKELY(*at == ',') || (*at | 0x20) == '}' || is_json_space(*at);
}

/* Integers and decimals of up to 18 digits. */
READER_INLINE const uint8_t *take_number(json_reader *reader, const uint8_t *at)
{
    bool is_negative = *at == '-';
    const uint8_t *first_digit = at + is_negative;
    uint64_t magnitude = 0;
    size_t whole, scale;
    int64_t number;

    at = add_digits(first_digit, &magnitude);
    whole = (size_t)(at - first_digit);
    if (!LIKELY(whole - 1 < (*first_digit == '0' ? 1 : MAX_DECIMAL8_DIGITS)))
        return NULL;
    if (*at != '.') {
        if (!ends_token(at))
            return NULL;
        number = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
        reader->to += store_int(reader->to, integer_tag(number), number);
        return at;
    }
    at = add_digits(at + 1, &magnitude);
    scale = (size_t)(at - first_digit) - whole - 1;
    if (!LIKELY(scale && whole + scale <= MAX_DECIMAL8_DIGITS && ends_token(at)))
        return NULL;
    number = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
    if (magnitude < 1000000000 && scale <= MAX_DECIMAL4_DIGITS)
        reader->to += store_decimal(reader->to, TARN_VARIANT_DECIMAL4, number, (int)scale);
    else
        reader->to += store_decimal(reader->to, TARN_VARIANT_DECIMAL8, number, (int)scale);
    return at;
}

/* The bits that the digits before the first of `others` take. */
static inline unsigned bits_before(uint64_t others)
{
    return (unsigned)__builtin_ctzll(others) - 7;
}

/* Most numbers have no sign, and end within one load. */
READER_INLINE const uint8_t *take_short_number(json_reader *reader, const uint8_t *at)
{
    digit_run run = load_digits(at);
    uint64_t later = run.others & (run.others - 1), fraction, magnitude;
    unsigned whole, all;

    if (!run.others || !ascii_is_digit(*at))
        return take_number(reader, at);
    whole = bits_before(run.others);
    if (!LIKELY(*at != '0' || whole == 8))
        return NULL;
    if (at[whole / 8] != '.') {
        unsigned steps;

        if (!ends_token(at + whole / 8))
            return NULL;
        magnitude = value_of_digits(run.bytes << (64 - whole));
        steps = (unsigned)(magnitude > INT8_MAX) + (magnitude > INT16_MAX);
        store_u64(reader->to, magnitude << 8 | (TARN_VARIANT_INT8 + steps) << 2);
        reader->to += 1 + (1U << steps);
        return at + whole / 8;
    }
    if (!later)
        return take_number(reader, at);
    all = bits_before(later) - 8;
    if (!LIKELY(all > whole && ends_token(at + all / 8 + 1)))
        return NULL;
    fraction = UINT64_MAX << whole;
    magnitude =
        value_of_digits(((run.bytes & ~fraction) | (run.bytes >> 8 & fraction)) << (64 - all));
    store_u64(reader->to, magnitude << 16 | (all - whole) / 8 << 8 | TARN_VARIANT_DECIMAL4 << 2);
    reader->to += tarn__variant_fixed_size(TARN_VARIANT_DECIMAL4);
    return at + all / 8 + 1;
}

READER_INLINE const uint8_t *take_word(json_reader *reader, const uint8_t *at)
{
    const json_word *word = word_for(*at);

    if (!LIKELY((load_u64(at) & word->mask) == load_u64(word->text) && ends_token(at + word->size)))
        return NULL;
    *reader->to++ = primitive_header(word->tag);
    return at + word->size;
}

READER_INLINE const uint8_t *take_common_scalar(json_reader *reader, const uint8_t *at)
{
    if (*at == '"')
        return take_string(reader, at + 1);
    return *at > '9' ? take_word(reader, at) : take_short_number(reader, at);
}

READER_INLINE const uint8_t *json_take_scalar(json_reader *reader, const uint8_t *at)
{
    const uint8_t *next = LIKELY(at < reader->window_end) ? take_common_scalar(reader, at) : NULL;

    if (LIKELY(next))
        return next;
    pause_reader(reader);
    next = read_any_scalar(reader->parser, at);
    return resume_in_new_window(reader, next) ? next : NULL;
}

/* ---- Keys. Each is read with its colon. ---- */

/*
 * Where the key that came in this place last time is noted. Any key will do for a guess, so places
 * may share a note, and a number may be cut short.
 */
static inline uint16_t *guess_for(key_table *keys, const open_container *object)
{
    return &keys->guesses[(object->owner * GUESS_STRIDE + object->last_key) % GUESS_COUNT];
}

/* It becomes the object's `last_key`. */
static __attribute__((noinline)) const uint8_t *read_any_key(json_parser *parser, const uint8_t *at,
                                                             open_container *object)
{
    const uint8_t *next;
    uint32_t number;
    size_t size = 0;

    if (at == parser->end || *at != '"')
        return tarn__json_expected(parser, at, "a key in double quotes");
    next = tarn__json_read_text(parser, at + 1, 0, &size);
    if (!next)
        return NULL;
    number = tarn__builder_intern_in_place(parser->builder, size);
    if (number == NO_KEY)
        return tarn__json_fail(parser, at, NULL);
    *guess_for(&parser->builder->keys, object) = (uint16_t)number;
    object->last_key = number;
    return json_peek(&next, parser->end) == ':'
               ? next + 1
               : tarn__json_expected(parser, next, "':' after a key");
}

/* Whether the text at `at` is this key, with its quotes and its colon. */
READER_INLINE bool is_written_at(const json_reader *reader, const uint8_t *at, const known_key *key)
{
    const uint8_t *text = reader->builder->keys.text.data + key->start - 1;
    size_t size = (size_t)key->size + KEY_PUNCTUATION;

    if (LIKELY(json_common_prefix(at, text) >= size))
        return true;
    return size > JSON_BLOCK_SIZE &&
           size + sizeof(uint64_t) <= (size_t)(reader->parser->padded_end - at) + TEXT_PADDING &&
           padded_equal(at, text, size);
}

/* A key without escapes that the builder has met, if it is short. Otherwise NO_KEY. */
READER_INLINE uint32_t find_written_key(const json_reader *reader, const uint8_t *at)
{
    const key_table *keys = &reader->builder->keys;
    size_t size = json_find_quote(at + 1);
    size_t slot;

    for (size_t more = size; !LIKELY(more < JSON_BLOCK_SIZE); size += more) {
        if (size == JSON_SHORT_LIMIT)
            return NO_KEY;
        more = json_find_quote(at + 1 + size);
    }
    for (slot = hash_padded(keys->seed, at + 1, size);; slot++) {
        uint32_t number = keys->slots[slot & (keys->slot_count - 1)];

        if (is_written_at(reader, at, tarn__keys_entry(keys, number)) || number == NO_KEY)
            return number;
    }
}

/* ---- Members and containers ---- */

READER_INLINE void add_member(json_reader *reader, uint32_t key, uint32_t source)
{
    open_member *member = (void *)reader->member;

    member->key = key;
    member->start = (uint32_t)((uintptr_t)reader->to - reader->origin);
    member->source = source;
    reader->member += sizeof *member;
}

READER_INLINE bool json_take_element(json_reader *reader, const uint8_t *at)
{
    if (!LIKELY(at < reader->window_end)) {
        pause_reader(reader);
        if (!resume_in_new_window(reader, at))
            return false;
    }
    add_member(reader, NO_KEY, 0);
    return true;
}

READER_INLINE void add_field(json_reader *reader, const uint8_t *at, uint32_t key)
{
    reader->open->last_key = key;
    tarn__keys_use(&reader->builder->keys, key);
    add_member(reader, key, (uint32_t)(at - reader->parser->start));
}

/* NULL if the key at `at` is not a common one. */
READER_INLINE const uint8_t *take_common_key(json_reader *reader, const uint8_t *at)
{
    key_table *keys = &reader->builder->keys;
    uint16_t *guess = guess_for(keys, reader->open);
    uint32_t key = *guess;

    if (reader->open->misses > MAX_MISSES ||
        !is_written_at(reader, at, tarn__keys_entry(keys, key))) {
        reader->open->misses++;
        key = find_written_key(reader, at);
        if (!LIKELY(key != NO_KEY))
            return NULL;
        *guess = (uint16_t)key;
    }
    const uint8_t *next = at + tarn__keys_entry(keys, key)->size + KEY_PUNCTUATION;

    add_field(reader, at, key);
    return next;
}

READER_INLINE const uint8_t *json_take_key(json_reader *reader, const uint8_t *at)
{
    const uint8_t *next = LIKELY(at < reader->window_end) ? take_common_key(reader, at) : NULL;

    if (LIKELY(next))
        return next;
    pause_reader(reader);
    next = read_any_key(reader->parser, at, reader->open);
    if (!resume_in_new_window(reader, next))
        return NULL;
    add_field(reader, at, reader->open->last_key);
    return next;
}

READER_INLINE int json_closer(const json_reader *reader)
{
    return reader->closer;
}

READER_INLINE bool json_open(json_reader *reader, const uint8_t *at, bool is_object)
{
    tarn_variant_builder *builder = reader->builder;

    pause_reader(reader);
    reader->open = &builder->open[builder->depth];
    reader->closer = is_object ? '}' : ']';
    return tarn__builder_begin(builder, is_object) ||
           tarn__json_fail(reader->parser, at, NULL) != NULL;
}

READER_INLINE bool json_close(json_reader *reader, const uint8_t *at)
{
    tarn_variant_builder *builder = reader->builder;

    pause_reader(reader);
    if (!LIKELY(tarn__builder_end(builder))) {
        if (builder->status == TARN_ERR_INVALID)
            at = reader->parser->start + builder->repeated_source;
        return tarn__json_fail(reader->parser, at, NULL) != NULL;
    }
    if (builder->depth == 0) {
        reader->closer = 0;
    } else {
        reader->open--;
        reader->closer = reader->open->is_object ? '}' : ']';
    }
    resume_reader(reader);
    return true;
}

READER_INLINE const uint8_t *json_refuse(json_reader *reader, const uint8_t *at, const char *fault)
{
    return tarn__json_expected(reader->parser, at, fault + strlen(JSON_EXPECTED));
}

/* ---- Documents ---- */

static const uint8_t *read_document(json_parser *parser)
{
    json_reader reader = {.parser = parser, .builder = parser->builder};
    const uint8_t *at;

    if (!resume_in_new_window(&reader, parser->start))
        return NULL;
    at = json_read_value(&reader, parser->start, parser->end);
    if (at)
        pause_reader(&reader);
    return at;
}

static json_parser parser_for(tarn_variant_builder *builder, const char *text, size_t size)
{
    const uint8_t *start = (const uint8_t *)(text ? text : "");

    if (builder->has_root || builder->status != TARN_OK)
        tarn_variant_builder_reset(builder);
    return (json_parser){builder, start, start + size};
}

tarn_status tarn__variant_parse_json(tarn_variant_builder *builder, const char *text, size_t size,
                                     bool more_follows, tarn_variant *out, json_stop *stop,
                                     tarn_error *err)
{
    json_parser parser = parser_for(builder, text, size);
    const uint8_t *at;

    if (size <= MAX_PADDED_TEXT) {
        parser.start = memcpy(builder->padded_text, parser.start, size);
        parser.end = memset(builder->padded_text + size, 0, TEXT_PADDING);
    }
    parser.padded_end = size <= MAX_PADDED_TEXT ? parser.end : parser.end - TEXT_PADDING;
    at = read_document(&parser);
    if (more_follows && at == parser.end && ascii_is_digit(at[-1]))
        at = tarn__json_expected(&parser, at, "the rest of a number");
    stop->offset = (size_t)((at ? at : parser.fault) - parser.start);
    stop->cut_short = !at && parser.fault == parser.end && builder->status == TARN_ERR_INVALID;
    return tarn__builder_finish(builder, out, err);
}

static inline tarn_status locate(tarn_status status, const char *json, size_t offset,
                                 tarn_error *err)
{
    if (!err || status == TARN_OK || status == TARN_ERR_NOMEM)
        return status;
    tarn__error_locate(err, json, offset);
    return tarn__context(err, status, "JSON at line %lld, column %lld", (long long)err->line,
                         (long long)err->column);
}

static inline tarn_status skip_byte_order_mark(const char *json, size_t size, size_t *offset,
                                               tarn_error *err)
{
    /* Most texts show in two bytes that they are UTF-8 without a mark. */
    if (size < 2 || (json[0] && json[1] && (uint8_t)json[0] < 0x80))
        return TARN_OK;
    if (tarn__detect_encoding((const uint8_t *)json, size, offset) == ENCODING_UTF8)
        return TARN_OK;
    *offset = 0;
    return tarn__fail(err, TARN_ERR_INVALID, "the JSON is UTF-16 or UTF-32; convert it to UTF-8");
}

READER_INLINE tarn_status parse_next(tarn_variant_builder *builder, const char *json, size_t size,
                                     size_t *offset, tarn_variant *out, tarn_error *err)
{
    tarn_status status = TARN_OK;
    json_stop stop;
    size_t start;

    if (!builder || (!json && size) || !offset || *offset > size || !out)
        return tarn__fail(err, TARN_ERR_INVALID,
                          "parse JSON: an argument is NULL, or the offset is past the end");
    start = *offset;
    if (start == 0)
        status = skip_byte_order_mark(json, size, &start, err);
    if (status != TARN_OK)
        return status;
    while (start < size && is_json_space(json[start]))
        start++;
    if (start == size)
        return tarn__fail(err, TARN_ERR_NOT_FOUND, "there is no JSON value in the text");
    status = tarn__variant_parse_json(builder, json + start, size - start, false, out, &stop, err);
    if (status == TARN_OK)
        *offset = start + stop.offset;
    return locate(status, json, start + stop.offset, err);
}

tarn_status tarn_variant_parse_json_next(tarn_variant_builder *builder, const char *json,
                                         size_t size, size_t *offset, tarn_variant *out,
                                         tarn_error *err)
{
    return parse_next(builder, json, size, offset, out, err);
}

tarn_status tarn_variant_parse_json(tarn_variant_builder *builder, const char *json, size_t size,
                                    tarn_variant *out, tarn_error *err)
{
    tarn_variant parsed;
    json_parser parser;
    const uint8_t *rest;
    size_t offset = 0;
    tarn_status status = parse_next(builder, json, size, &offset, out ? &parsed : NULL, err);

    if (status != TARN_OK)
        return status == TARN_ERR_NOT_FOUND ? tarn__error_as(err, TARN_ERR_INVALID) : status;
    rest = json_skip_space((const uint8_t *)json + offset, (const uint8_t *)json + size);
    if (rest == (const uint8_t *)json + size) {
        *out = parsed;
        return TARN_OK;
    }
    parser = parser_for(builder, json, size);
    tarn__json_expected(&parser, rest, "nothing after the value");
    status = tarn__builder_finish(builder, &parsed, err);
    return locate(status, json, (size_t)(rest - parser.start), err);
}
