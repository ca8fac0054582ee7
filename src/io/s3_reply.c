#include "io/s3_reply.h"

#include <expat.h>
#include <limits.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/number.h"
#include "base/text.h"

/* In a listing, the depth of an entry's <Key> or <Prefix>. */
#define ENTRY_DEPTH 3

typedef struct xml_element {
    const char *name;
    char *text; /* what follows its last child */
    size_t depth;
} xml_element;

/* The elements that ended before any fault, in that order. */
typedef struct xml_document {
    tarn__buf elements;
    tarn__arena arena;
    tarn__buf text;
    size_t depth;
    char last_started[32];
    bool is_whole;
    bool is_out_of_memory;
} xml_document;

static void start_element(void *user, const char *name, const char **attributes)
{
    xml_document *document = user;

    (void)attributes;
    (void)snprintf(document->last_started, sizeof document->last_started, "%s", name);
    document->depth++;
    document->text.size = 0;
}

static void add_text(void *user, const char *text, int size)
{
    tarn__buf_append(&((xml_document *)user)->text, text, (size_t)size);
}

static void end_element(void *user, const char *name)
{
    xml_document *document = user;
    tarn_str text = xml_of(&document->text);
    xml_element element = {tarn__arena_strdup(&document->arena, name),
                           tarn__arena_strndup(&document->arena, text.data, text.size),
                           document->depth--};

    document->is_out_of_memory |= !element.name || !element.text || document->text.failed ||
                                  !tarn__buf_append(&document->elements, &element, sizeof element);
    document->text.size = 0;
}

/* Fails only when out of memory. Free `document` after a failure too. */
static tarn_status parse(tarn_str xml, xml_document *document, tarn_error *err)
{
    XML_Parser parser = XML_ParserCreate(NULL);

    *document = (xml_document){0};
    if (!parser)
        return tarn__out_of_memory(err);
    XML_SetUserData(parser, document);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, add_text);
    /* A server may send blanks while it works, even before the declaration. */
    xml = tarn__trim(xml);
    document->is_whole = xml.size <= INT_MAX &&
                         XML_Parse(parser, xml.data, (int)xml.size, XML_TRUE) == XML_STATUS_OK;
    document->is_out_of_memory |= XML_GetErrorCode(parser) == XML_ERROR_NO_MEMORY;
    XML_ParserFree(parser);
    return document->is_out_of_memory ? tarn__out_of_memory(err) : TARN_OK;
}

static void free_document(xml_document *document)
{
    tarn__buf_free(&document->elements);
    tarn__buf_free(&document->text);
    tarn__arena_free(&document->arena);
}

/* The text of the first <name>, or NULL. */
static const char *find_text(const xml_document *document, const char *name)
{
    const xml_element *elements = BUF_ITEMS(&document->elements, xml_element);

    for (size_t i = 0; i < BUF_COUNT(&document->elements, xml_element); i++)
        if (strcmp(elements[i].name, name) == 0)
            return elements[i].text;
    return NULL;
}

static tarn_status fail_reply(const char *name, tarn_error *err)
{
    return tarn__fail(err, TARN_ERR_IO, "the server's reply has no valid <%s>: is it S3?", name);
}

static tarn_status copy_text(const xml_document *document, const char *name, tarn__buf *out,
                             tarn_error *err)
{
    const char *text = find_text(document, name);

    if (!text)
        return fail_reply(name, err);
    tarn__buf_append_text(out, text);
    return tarn__buf_text(out) ? TARN_OK : tarn__out_of_memory(err);
}

tarn_status tarn__xml_text(tarn_str xml, const char *name, tarn__buf *out, tarn_error *err)
{
    xml_document document;
    tarn_status status = parse(xml, &document, err);

    tarn__buf_clear(out);
    if (status == TARN_OK)
        status = copy_text(&document, name, out, err);
    free_document(&document);
    return status;
}

static bool element_is(const xml_document *document, const char *name, const char *word)
{
    const char *text = find_text(document, name);

    return text && tarn__equal_fold(tarn__trim(str_of(text)), word);
}

typedef struct page_reader {
    const char *prefix;
    bool is_encoded; /* some stores ignore encoding-type=url */
    tarn_list_fn visit;
    void *user;
    bool has_entries;
    tarn__buf key;
    const key_listing *listing; /* in place of `visit`, if there is no delimiter */
    const char *size;           /* of the entry at hand, or NULL */
} page_reader;

/* A key may hold what no path can: an empty part, `.` or `..`. */
static bool is_path_part(const char *part, size_t size)
{
    return size > 2 || strspn(part, ".") < size;
}

static tarn_status visit_key(const page_reader *reader, const char *key, tarn_error *err)
{
    int64_t size = 0;

    for (const char *part = key; *part; part += *part == '/') {
        if (!is_path_part(part, strcspn(part, "/")))
            return TARN_OK;
        part += strcspn(part, "/");
    }
    if (reader->size && (!tarn__parse_int64(tarn__trim(str_of(reader->size)), &size) || size < 0))
        return fail_reply("Size", err);
    return reader->listing->visit(reader->listing->user, key, (uint64_t)size, err);
}

/* The <Size> among the elements that have the same parent as the one at `at`, or NULL. */
static const char *find_size(const xml_element *elements, size_t count, size_t at)
{
    while (at > 0 && elements[at - 1].depth >= ENTRY_DEPTH)
        at--;
    for (; at < count && elements[at].depth >= ENTRY_DEPTH; at++)
        if (elements[at].depth == ENTRY_DEPTH && strcmp(elements[at].name, "Size") == 0)
            return elements[at].text;
    return NULL;
}

static tarn_status read_entry(page_reader *reader, const xml_element *entry, tarn_error *err)
{
    tarn__buf_clear(&reader->key);
    for (char *at = entry->text; reader->is_encoded && (at = strchr(at, '+')) != NULL;)
        *at = ' ';
    bool ok = reader->is_encoded ? tarn__percent_decode(&reader->key, str_of(entry->text))
                                 : tarn__buf_append_text(&reader->key, entry->text);
    char *name = tarn__buf_text(&reader->key);

    if (!name)
        return tarn__out_of_memory(err);
    if (!ok || strlen(name) != reader->key.size || !starts_with(name, reader->prefix))
        return fail_reply(entry->name, err);
    reader->has_entries = true;
    name += strlen(reader->prefix);
    if (reader->listing)
        return visit_key(reader, name, err);

    size_t size = strcspn(name, "/");
    tarn_file_kind kind = name[size] ? TARN_FILE_DIRECTORY : TARN_FILE_REGULAR;

    name[size] = '\0';
    if (!is_path_part(name, size) || !reader->visit)
        return TARN_OK;
    return reader->visit(reader->user, name, kind, err);
}

static tarn_status read_page(page_reader *reader, const xml_document *page, tarn__buf *token,
                             tarn_error *err)
{
    const xml_element *elements = BUF_ITEMS(&page->elements, xml_element);
    size_t count = BUF_COUNT(&page->elements, xml_element);

    if (!page->is_whole && page->depth > 0)
        return fail_reply(page->last_started, err);
    if (count == 0 || strcmp(elements[count - 1].name, "ListBucketResult") != 0)
        return fail_reply("ListBucketResult", err);
    reader->is_encoded = element_is(page, "EncodingType", "url");
    for (size_t i = 0, keys = 0; i < count; i++) {
        const char *name = elements[i].name;
        tarn_status status = TARN_OK;

        if (elements[i].depth == ENTRY_DEPTH &&
            (strcmp(name, "Key") == 0 || strcmp(name, "Prefix") == 0)) {
            reader->size = reader->listing ? find_size(elements, count, i) : NULL;
            status = read_entry(reader, &elements[i], err);
            keys++;
        } else if (elements[i].depth < ENTRY_DEPTH) {
            if (keys == 0 && (strcmp(name, "Contents") == 0 || strcmp(name, "CommonPrefixes") == 0))
                status = fail_reply(name, err);
            keys = 0;
        }
        if (status != TARN_OK)
            return status;
    }
    if (!element_is(page, "IsTruncated", "true"))
        return TARN_OK;
    tarn_status status = copy_text(page, "NextContinuationToken", token, err);
    return status == TARN_OK && token->size == 0 ? fail_reply("NextContinuationToken", err)
                                                 : status;
}

static tarn_status parse_page(tarn_str xml, page_reader *reader, tarn__buf *token, tarn_error *err)
{
    xml_document page;
    tarn_status status = parse(xml, &page, err);

    tarn__buf_clear(token);
    if (status == TARN_OK)
        status = read_page(reader, &page, token, err);
    tarn__buf_free(&reader->key);
    free_document(&page);
    return status;
}

tarn_status tarn__s3_read_listing(tarn_str xml, const char *prefix, tarn_list_fn visit, void *user,
                                  tarn__buf *token, bool *has_entries, tarn_error *err)
{
    page_reader reader = {.prefix = prefix, .visit = visit, .user = user};
    tarn_status status = parse_page(xml, &reader, token, err);

    *has_entries |= reader.has_entries;
    return status;
}

tarn_status tarn__s3_read_keys(tarn_str xml, const char *root, const key_listing *listing,
                               tarn__buf *token, tarn_error *err)
{
    return parse_page(xml, &(page_reader){.prefix = root, .listing = listing}, token, err);
}

bool tarn__s3_all_are_removed(tarn_str xml)
{
    xml_document reply;
    bool are_removed = parse(xml, &reply, NULL) == TARN_OK && reply.is_whole &&
                       find_text(&reply, "DeleteResult") && !find_text(&reply, "Error");

    free_document(&reply);
    return are_removed;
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
