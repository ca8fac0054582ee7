#include "io/s3_bulk.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/utf8.h"
#include "io/s3_reply.h"

/* ---- Listing ---- */

static const char *listing_query(const key_listing *listing, const char *root,
                                 const tarn__buf *token, tarn__buf *query)
{
    tarn__buf_clear(query);
    if (token->size) {
        tarn__buf_append_text(query, "continuation-token=");
        tarn__percent_encode(query, xml_of(token), "");
        tarn__buf_append_byte(query, '&');
    }
    tarn__buf_printf(query, "encoding-type=url&list-type=2&max-keys=%zu&prefix=",
                     listing->limit ? listing->limit : S3_MAX_KEYS);
    tarn__percent_encode(query, str_of(root), "");
    tarn__percent_encode(query, str_of(listing->prefix), "");
    return tarn__buf_text(query);
}

tarn_status tarn__s3_list_keys(s3_client *client, key_listing *listing, tarn_error *err)
{
    s3_request request = {"list", "GET", listing->directory, .is_for_bucket = true};
    s3_reply reply = {0};
    tarn__buf query = {0};
    tarn__buf tokens[2] = {{0}};
    tarn_status status = TARN_OK;
    const char *key;
    tarn_str bucket;

    tarn__s3_split(listing->directory, &bucket, &key);
    char *root = tarn__format("%s%s", key, !*key || tarn__ends_with(key, "/") ? "" : "/");

    for (size_t page = 0; status == TARN_OK; page++) {
        tarn__buf *next = &tokens[(page + 1) % 2];

        request.query = root ? listing_query(listing, root, &tokens[page % 2], &query) : NULL;
        status = request.query ? tarn__s3_request(client, &request, &reply, err)
                               : tarn__out_of_memory(err);
        if (status == TARN_OK)
            status = tarn__s3_read_keys(xml_of(&reply.body), root, listing, next, err);
        listing->is_truncated = next->size > 0;
        if (status != TARN_OK || !listing->is_truncated || listing->limit)
            break;
        if (str_equal(xml_of(&tokens[0]), xml_of(&tokens[1])))
            status = tarn__fail(err, TARN_ERR_IO, "cannot list %s: the server repeats a page",
                                listing->directory);
    }
    free(root);
    tarn__buf_free(&query);
    tarn__buf_free(&tokens[0]);
    tarn__buf_free(&tokens[1]);
    tarn__buf_free(&reply.body);
    return status;
}

/* ---- Removing ---- */

/* False for a key that XML cannot carry, or that a server's parser might trim into another. */
static bool append_key(tarn__buf *xml, const char *key)
{
    size_t size = strlen(key);

    if (size == 0 || key[0] == ' ' || key[size - 1] == ' ' || !tarn__utf8_is_valid(key, size))
        return false;
    tarn__buf_append_text(xml, "<Object><Key>");
    for (const char *at = key; *at; at++) {
        if ((uint8_t)*at < ' ')
            return false;
        if (strchr("<>&\"'", *at))
            tarn__buf_printf(xml, "&#%d;", *at);
        else
            tarn__buf_append_byte(xml, (uint8_t)*at);
    }
    tarn__buf_append_text(xml, "</Key></Object>");
    return true;
}

static bool write_removal(const char *const *paths, size_t count, tarn__buf *xml)
{
    tarn_str first_bucket, bucket;
    const char *key;

    tarn__s3_split(paths[0], &first_bucket, &key);
    tarn__buf_append_text(xml, "<Delete><Quiet>true</Quiet>");
    for (size_t i = 0; i < count; i++) {
        tarn__s3_split(paths[i], &bucket, &key);
        if (!str_equal(bucket, first_bucket) || !append_key(xml, key))
            return false;
    }
    return tarn__buf_append_text(xml, "</Delete>") && !xml->failed;
}

tarn_status tarn__s3_remove_batch(s3_client *client, const char *const *paths, size_t count,
                                  bool *is_done, tarn_error *err)
{
    s3_request request = {"remove", "POST", paths[0], .is_for_bucket = true, .query = "delete="};
    s3_reply reply = {0};
    tarn__buf xml = {0};
    tarn_status status = TARN_OK;

    *is_done = false;
    if (!write_removal(paths, count, &xml))
        goto done;
    request.body = (tarn_bytes){xml.data, xml.size};
    status = tarn__s3_request(client, &request, &reply, err);
    *is_done = status == TARN_OK && tarn__s3_all_are_removed(xml_of(&reply.body));
    /* A server that does not answer would not answer a thousand requests either. */
    if (status != TARN_ERR_CANCELLED && (status != TARN_ERR_UNAVAILABLE || reply.code != 0))
        status = TARN_OK;
done:
    tarn__buf_free(&xml);
    tarn__buf_free(&reply.body);
    return status;
}
