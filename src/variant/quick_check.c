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

bool tarn__quick_check_new_metadata(quick_checker *checker, tarn_bytes metadata)
{
    tarn_variant checked;

    quick_checker_forget(checker);
    if (tarn__variant_check_metadata(metadata.data, metadata.size, &checked, NULL) != TARN_OK ||
        checked.metadata_size != metadata.size)
        return false;
    variant_dictionary dictionary = tarn__variant_dictionary(metadata.data);

    checker->heads.size = 0;
    uint64_t *heads = tarn__buf_extend(&checker->heads, dictionary.count * sizeof *heads);

    if (!heads)
        return false;
    for (uint32_t id = 0; id < dictionary.count; id++)
        heads[id] = key_head(tarn__variant_key(&dictionary, id));
    checker->metadata = metadata;
    checker->dictionary = dictionary;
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

static inline bool keys_rise(const quick_checker *checker, const variant_container *object)
{
    const uint64_t *heads = BUF_ITEMS(&checker->heads, const uint64_t);
    uint32_t previous = 0;

    for (size_t i = 0; i < object->count; i++) {
        uint32_t id = load_padded_uint(object->ids + i * object->id_width, object->id_width);

        if (id >= checker->dictionary.count ||
            (i > 0 && heads[previous] >= heads[id] && !tied_keys_rise(checker, previous, id)))
            return false;
        previous = id;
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

static size_t container_size(const quick_checker *checker, const uint8_t *value, size_t room,
                             int depth)
{
    uint32_t count_width = tarn__variant_count_width(value);
    variant_container c = {
        .ids = value + 1 + count_width,
        .count = load_padded_uint(value + 1, count_width),
        .id_width = tarn__variant_is_object(value) ? (uint32_t)(value[0] >> 4 & 3) + 1 : 0,
        .offset_width = (uint32_t)(value[0] >> 2 & 3) + 1};
    size_t header_size =
        1 + count_width + c.offset_width + (size_t)c.count * (c.id_width + c.offset_width);

    if (header_size > room || depth == QUICK_MAX_DEPTH || (c.id_width && !keys_rise(checker, &c)))
        return 0;
    const uint8_t *members = value + header_size;
    const uint8_t *last_offset = members - c.offset_width;
    size_t members_size = load_padded_uint(last_offset, c.offset_width);
    size_t unclaimed = members_size;

    if (members_size > room - header_size)
        return 0;
    for (const uint8_t *at = c.ids + (size_t)c.count * c.id_width; at < last_offset;
         at += c.offset_width) {
        size_t offset = load_padded_uint(at, c.offset_width);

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

bool tarn__quick_check_value(const quick_checker *checker, tarn_bytes value)
{
    return value.size > 0 && value.size <= TARN_VARIANT_MAX_SIZE &&
           value_size(checker, value.data, value.size, 0) == value.size;
}
