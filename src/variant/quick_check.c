/* Common scalars are checked by a table, with no branch on their type, and keys by their heads. */
#include "variant/quick_check.h"

#include "base/number.h"
#include "variant/validate.h"

#define MAX_QUICK_TEXT 32
/* Longer keys are not compared, so that the time stays linear. */
#define MAX_TIED_KEY_SIZE 256

typedef uint64_t word_pair __attribute__((vector_size(16)));

static scalar_rule rule_of(uint8_t header)
{
    tarn_variant_tag tag = tarn__variant_tag(&header);
    uint8_t size = (uint8_t)tarn__variant_fixed_size(tag);

    if ((header & 3) == VARIANT_BASIC_SHORT_STRING && header >> 2 <= MAX_QUICK_TEXT)
        return (scalar_rule){(uint8_t)(1 + (header >> 2)), header >> 2, UINT8_MAX};
    if (tag > TARN_VARIANT_UUID || tarn__variant_is_container(&header) ||
        tag == TARN_VARIANT_STRING || tag == TARN_VARIANT_BINARY || tag == TARN_VARIANT_TIME ||
        tag == TARN_VARIANT_DECIMAL16)
        return (scalar_rule){0};
    return (scalar_rule){size, 0,
                         tarn__variant_tag_is_decimal(tag) ? MAX_DECIMAL_DIGITS : UINT8_MAX};
}

void tarn__quick_checker_init(quick_checker *checker)
{
    *checker = (quick_checker){0};
    for (size_t header = 0; header < COUNT_OF(checker->rules); header++)
        checker->rules[header] = rule_of((uint8_t)header);
}

void tarn__quick_checker_free(quick_checker *checker)
{
    tarn__buf_free(&checker->heads);
}

/* Check that the keys fill `total` bytes, in order, and that each starts a character. */
static bool list_heads(const variant_dictionary *dictionary, size_t total, uint64_t *heads)
{
    const variant_dictionary d = *dictionary;
    bool splits = false;
    size_t start = 0;

    for (size_t id = 0; id < d.count; id++) {
        size_t end = load_padded_uint(d.offsets + (id + 1) * d.width, d.width);

        if (end < start || end > total)
            return false;
        heads[id] = key_head((tarn_str){(const char *)d.keys + start, end - start});
        splits |= utf8_is_continuation((uint8_t)(heads[id] >> 56));
        start = end;
    }
    return !splits && start == total && load_padded_uint(d.offsets, d.width) == 0;
}

bool tarn__quick_check_new_metadata(quick_checker *checker, tarn_bytes metadata)
{
    quick_checker_forget(checker);
    if (metadata.size == 0 || metadata.size > TARN_VARIANT_MAX_SIZE ||
        (metadata.data[0] & 0x0F) != VARIANT_VERSION)
        return false;
    uint32_t width = (uint32_t)(metadata.data[0] >> 6) + 1;
    size_t count = load_padded_uint(metadata.data + 1, width);
    size_t header_size = 1 + width * (count + 2);

    if (header_size > metadata.size ||
        !tarn__buf_reserve(&checker->heads, count * sizeof(uint64_t)))
        return false;
    size_t total = metadata.size - header_size;

    checker->dictionary = tarn__variant_dictionary(metadata.data);
    if (!list_heads(&checker->dictionary, total, BUF_ITEMS(&checker->heads, uint64_t)) ||
        !tarn__utf8_is_valid(checker->dictionary.keys, total))
        return false;
    checker->metadata = metadata;
    checker->serial++;
    return true;
}

static bool tied_keys_rise(const quick_checker *checker, uint32_t first_id, uint32_t second_id)
{
    tarn_str first = tarn__variant_key(&checker->dictionary, first_id);
    tarn_str second = tarn__variant_key(&checker->dictionary, second_id);

    return first.size <= MAX_TIED_KEY_SIZE &&
           compare_bytes(first.data, first.size, second.data, second.size) < 0;
}

static inline __attribute__((always_inline)) bool
keys_rise(const quick_checker *checker, const uint8_t *ids, size_t count, uint32_t width)
{
    const uint64_t *heads = BUF_ITEMS(&checker->heads, const uint64_t);
    uint32_t key_count = checker->dictionary.count;
    uint64_t previous = 0;

    for (size_t i = 0; i < count; i++) {
        uint32_t id = load_padded_uint(ids + i * width, width);

        if (id >= key_count ||
            (previous >= heads[id] && i > 0 &&
             !tied_keys_rise(checker, load_padded_uint(ids + (i - 1) * width, width), id)))
            return false;
        previous = heads[id];
    }
    return true;
}

static inline word_pair load_pair(const uint8_t *from)
{
    word_pair pair;

    memcpy(&pair, from, sizeof pair);
    return pair;
}

static inline bool is_ascii(const uint8_t *text, size_t size)
{
    static const uint64_t top_bits[2 * MAX_QUICK_TEXT / 8] = {
        UINT64_C(0x8080808080808080), UINT64_C(0x8080808080808080), UINT64_C(0x8080808080808080),
        UINT64_C(0x8080808080808080)};
    const uint8_t *mask = (const uint8_t *)top_bits + MAX_QUICK_TEXT - size;
    word_pair seen =
        (load_pair(text) & load_pair(mask)) | (load_pair(text + 16) & load_pair(mask + 16));

    return !(seen[0] | seen[1]);
}

/* These take a value with `room` bytes that it may use, and give the size it has, or 0. */

static size_t container_size(const quick_checker *checker, const uint8_t *value, size_t room,
                             int depth);

static size_t rare_scalar_size(const uint8_t *value, size_t room)
{
    tarn_variant checked = {.metadata = tarn__variant_no_keys};

    return tarn__variant_check_value(value, room, &checked, NULL) == TARN_OK ? checked.value_size
                                                                             : 0;
}

static inline __attribute__((always_inline)) size_t
value_size(const quick_checker *checker, const uint8_t *value, size_t room, int depth)
{
    const scalar_rule *rule = &checker->rules[value[0]];

    if (rule->size == 0)
        return tarn__variant_is_container(value) ? container_size(checker, value, room, depth)
                                                 : rare_scalar_size(value, room);
    if (rule->size > room || value[1] > rule->max_second_byte)
        return 0;
    return is_ascii(value + 1, rule->text_size) || tarn__utf8_is_valid(value + 1, rule->text_size)
               ? rule->size
               : 0;
}

/* `header` is the value's first byte. Where that is a constant, so are all the widths. */
static inline __attribute__((always_inline)) size_t size_by_header(const quick_checker *checker,
                                                                   uint8_t header,
                                                                   const uint8_t *value,
                                                                   size_t room, int depth)
{
    uint32_t count_width = tarn__variant_count_width(&header);
    uint32_t id_width = tarn__variant_is_object(&header) ? (uint32_t)(header >> 4 & 3) + 1 : 0;
    uint32_t offset_width = (uint32_t)(header >> 2 & 3) + 1;
    size_t count = load_padded_uint(value + 1, count_width);
    size_t header_size = 1 + count_width + offset_width + count * (id_width + offset_width);
    const uint8_t *ids = value + 1 + count_width;

    if (header_size > room || depth == QUICK_MAX_DEPTH ||
        (id_width && !keys_rise(checker, ids, count, id_width)))
        return 0;
    const uint8_t *members = value + header_size;
    const uint8_t *last_offset = members - offset_width;
    size_t members_size = load_padded_uint(last_offset, offset_width);
    size_t unclaimed = members_size;

    if (members_size > room - header_size)
        return 0;
    for (const uint8_t *at = ids + count * id_width; at < last_offset; at += offset_width) {
        size_t offset = load_padded_uint(at, offset_width);

        if (offset >= members_size)
            return 0;
        size_t size = value_size(checker, members + offset,
                                 MIN_OF(members_size - offset, unclaimed), depth + 1);

        if (size == 0)
            return 0;
        unclaimed -= size;
    }
    return header_size + members_size;
}

static size_t container_size(const quick_checker *checker, const uint8_t *value, size_t room,
                             int depth)
{
    /* Each has all its numbers in one byte. */
    if (value[0] == VARIANT_BASIC_OBJECT)
        return size_by_header(checker, VARIANT_BASIC_OBJECT, value, room, depth);
    if (value[0] == VARIANT_BASIC_ARRAY)
        return size_by_header(checker, VARIANT_BASIC_ARRAY, value, room, depth);
    return size_by_header(checker, value[0], value, room, depth);
}

bool tarn__quick_check_value(const quick_checker *checker, tarn_bytes value)
{
    return value.size > 0 && value.size <= TARN_VARIANT_MAX_SIZE &&
           value_size(checker, value.data, value.size, 0) == value.size;
}
