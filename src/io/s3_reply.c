#include "io/s3_reply.h"

#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "base/utf8.h"

/* Move `*xml` to just past `<prefix><name>` where the name ends there. */
static bool skip_to_tag(tarn_str *xml, const char *prefix, const char *name)
{
    char tag[64];
    size_t size = (size_t)snprintf(tag, sizeof tag, "%s%s", prefix, name);
    const char *found;

    while (xml->size && (found = memmem(xml->data, xml->size, tag, size))) {
        xml->size -= (size_t)(found + size - xml->data);
        xml->data = found + size;
        if (xml->size && (*xml->data == '>' || *xml->data == '/' || ascii_is_space(*xml->data)))
            return true;
    }
    return false;
}

bool tarn__xml_next(tarn_str *xml, const char *name, tarn_str *content)
{
    const char *close;

    if (!skip_to_tag(xml, "<", name) || !(close = memchr(xml->data, '>', xml->size)))
        return false;
    xml->size -= (size_t)(close + 1 - xml->data);
    xml->data = close + 1;
    *content = (tarn_str){xml->data, 0};
    if (close[-1] == '/')
        return true;
    if (!skip_to_tag(xml, "</", name))
        return false;
    content->size = (size_t)(xml->data - content->data) - strlen("</") - strlen(name);
    return true;
}

/* The character of an entity, given without `&` and `;`. 0 if it is none. */
static uint32_t decode_entity(tarn_str entity)
{
    static const char *const named[] = {"<lt", ">gt", "&amp", "\"quot", "'apos"};
    bool is_hex = entity.size > 1 && entity.data[1] == 'x';
    int base = is_hex ? 16 : 10;
    uint32_t value = 0;

    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (str_equal(entity, str_of(named[i] + 1)))
            return (uint8_t)named[i][0];
    if (entity.size < 2 || entity.size > 9 || entity.data[0] != '#')
        return 0;
    for (size_t i = 1 + is_hex; i < entity.size; i++) {
        int digit = hex_digit_value(entity.data[i]);

        if (digit < 0 || digit >= base)
            return 0;
        value = value * (uint32_t)base + (uint32_t)digit;
    }
    return value <= 0x10FFFF ? value : 0;
}

static bool decode_text(tarn_str text, tarn__buf *out)
{
    for (size_t at = 0; at < text.size; at++) {
        const char *start = text.data + at;
        const char *end;
        uint32_t character;
        uint8_t bytes[4];

        if (*start == '\0' || *start == '<')
            return false;
        if (*start != '&') {
            tarn__buf_append_byte(out, (uint8_t)*start);
            continue;
        }
        end = memchr(start, ';', text.size - at);
        character = end ? decode_entity((tarn_str){start + 1, (size_t)(end - start - 1)}) : 0;
        if (character == 0)
            return false;
        tarn__buf_append(out, bytes, tarn__utf8_encode(character, bytes));
        at += (size_t)(end - start);
    }
    return true;
}

static tarn_status fail_reply(const char *name, tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_IO, "the server's reply has no valid <%s>: is it S3?", name);
}

tarn_status tarn__xml_text(tarn_str xml, const char *name, tarn__buf *out, tarn_error *err)
{
    tarn_str content;

    tarn__buf_clear(out);
    if (!tarn__xml_next(&xml, name, &content) || !decode_text(content, out))
        return fail_reply(name, err);
    return tarn__buf_text(out) ? TARN_OK : tarn__out_of_memory(err);
}

static bool element_is(tarn_str xml, const char *name, const char *text)
{
    tarn_str content;

    return tarn__xml_next(&xml, name, &content) && tarn__equal_fold(tarn__trim(content), text);
}

typedef struct page_reader {
    const char *prefix;
    bool is_encoded; /* some stores ignore encoding-type=url */
    tarn_list_fn visit;
    void *user;
    bool has_entries;
    tarn__buf text;
    tarn__buf key;
} page_reader;

static tarn_status read_key(page_reader *reader, tarn_str entry, const char *tag, tarn_error *err)
{
    tarn_status status = tarn__xml_text(entry, tag, &reader->text, err);
    bool ok = true;

    if (status != TARN_OK)
        return status;
    tarn__buf_clear(&reader->key);
    if (reader->is_encoded) {
        for (size_t i = 0; i < reader->text.size; i++)
            if (reader->text.data[i] == '+')
                reader->text.data[i] = ' ';
        ok = tarn__percent_decode(&reader->key, xml_of(&reader->text));
    } else {
        tarn__buf_append(&reader->key, reader->text.data, reader->text.size);
    }
    if (!tarn__buf_text(&reader->key))
        return tarn__out_of_memory(err);
    if (!ok || memchr(reader->key.data, '\0', reader->key.size) ||
        !starts_with((char *)reader->key.data, reader->prefix))
        return fail_reply(tag, err);
    return TARN_OK;
}

static tarn_status read_entries(page_reader *reader, tarn_str xml, const char *element,
                                const char *tag, tarn_error *err)
{
    tarn_str entry;

    while (tarn__xml_next(&xml, element, &entry)) {
        tarn_status status = read_key(reader, entry, tag, err);
        tarn_file_kind kind;
        char *name;
        size_t size;

        if (status != TARN_OK)
            return status;
        reader->has_entries = true;
        name = (char *)reader->key.data + strlen(reader->prefix);
        size = strcspn(name, "/");
        kind = name[size] ? TARN_FILE_DIRECTORY : TARN_FILE_REGULAR;
        name[size] = '\0';
        /* A key may hold what no path can: an empty part, `.` or `..`. */
        if (size && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && reader->visit)
            status = reader->visit(reader->user, name, kind, err);
        if (status != TARN_OK)
            return status;
    }
    return TARN_OK;
}

tarn_status tarn__s3_read_listing(tarn_str xml, const char *prefix, tarn_list_fn visit, void *user,
                                  tarn__buf *token, bool *has_entries, tarn_error *err)
{
    page_reader reader = {.prefix = prefix, .visit = visit, .user = user};
    tarn_status status;
    tarn_str page;

    tarn__buf_clear(token);
    if (!tarn__xml_next(&xml, "ListBucketResult", &page))
        return fail_reply("ListBucketResult", err);
    reader.is_encoded = element_is(page, "EncodingType", "url");
    status = read_entries(&reader, page, "Contents", "Key", err);
    if (status == TARN_OK)
        status = read_entries(&reader, page, "CommonPrefixes", "Prefix", err);
    if (status == TARN_OK && element_is(page, "IsTruncated", "true")) {
        status = tarn__xml_text(page, "NextContinuationToken", token, err);
        if (status == TARN_OK && token->size == 0)
            status = fail_reply("NextContinuationToken", err);
    }
    *has_entries |= reader.has_entries;
    tarn__buf_free(&reader.text);
    tarn__buf_free(&reader.key);
    return status;
}

static bool take_number(const char **text, char end, int64_t *out)
{
    tarn_str digits = {*text, strspn(*text, "0123456789")};

    if (digits.data[digits.size] != end)
        return false;
    *text += digits.size + (end != '\0');
    return tarn__parse_int64(digits, out);
}

bool tarn__s3_read_range(const char *text, int64_t *first, int64_t *size, int64_t *total)
{
    int64_t last;

    if (!starts_with(text, "bytes "))
        return false;
    text += strlen("bytes ");
    if (!take_number(&text, '-', first) || !take_number(&text, '/', &last) ||
        !take_number(&text, '\0', total) || last < *first || last >= *total)
        return false;
    *size = last - *first + 1;
    return true;
}
