/* What the files of Paimon's REST protocol share. Each rest_<resource>.c has a resource's routes.
 */
#ifndef TARN_SERVE_REST_H
#define TARN_SERVE_REST_H

#include <tarn/versions.h>

#include "serve/routes.h"

/* The server has one catalog, so any prefix will do. */
#define REST_ROOT "/v1/{prefix}"
#define REST_DATABASE REST_ROOT "/databases/{database}"
#define REST_TABLE REST_DATABASE "/tables/{table}"

/* What comes between a table's name and a branch's in the name of the branch as a table. */
#define REST_BRANCH_MARK "$branch_"

#define REST_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* ---- Tables and failures (rest_objects.c) ---- */

/*
 * The handler of each route under REST_TABLE: it opens the table or the branch that the path
 * names, and calls the route's `on_table`.
 */
tarn_status rest_on_table(serve_request *request, tarn_error *err);

/* Answer 404 about the table that the path names. */
tarn_status rest_reply_no_table(serve_request *request, const tarn_error *cause);

/* Answer 404 about a snapshot, whose id the client puts in its own message. 0 is the newest. */
tarn_status rest_reply_no_snapshot(serve_request *request, int64_t id, const tarn_error *cause);

/*
 * The result of a call that makes or changes something by name. A client takes 409 to mean that
 * the name is taken, and may ignore it, so a lost race is 503, which it retries.
 */
static inline tarn_status rest_change_status(tarn_status status)
{
    return status == TARN_ERR_CONFLICT ? TARN_ERR_UNAVAILABLE : status;
}

/* Lent from the request. */
typedef struct rest_identifier {
    const char *database;
    const char *name;
} rest_identifier;

/* The body's member `key`. Its database must be the path's, if the path has one. */
tarn_status rest_get_identifier(const serve_request *request, const char *key, rest_identifier *out,
                                tarn_error *err);

typedef tarn_status (*rest_rename_fn)(tarn_catalog *catalog, rest_identifier from,
                                      rest_identifier to, tarn_error *err);

/* Rename the table or the view that the body names. */
tarn_status rest_rename(serve_request *request, rest_rename_fn rename_object, tarn_error *err);

/* The directory of a database, or with a `name` of its table. NULL when out of memory. */
json_t *rest_location(const tarn_catalog *catalog, const char *database, const char *name);

/* ---- JSON and the library's values (rest_json.c) ---- */

/* An optional member that is an object of strings; empty if it is missing. Nulls are left out. */
tarn_status rest_get_options(const json_t *object, const char *key, tarn_options **out,
                             tarn_error *err);

/* Start it zeroed, and free() `items`, whose strings are lent. */
typedef struct rest_strings {
    const char **items;
    size_t count;
} rest_strings;

/* An optional member that is an array of strings. */
tarn_status rest_get_strings(const json_t *object, const char *key, rest_strings *out,
                             tarn_error *err);

tarn_status rest_parse_type(const json_t *json, tarn_type **out, tarn_error *err);

/* The member `fields` as a ROW; NULL if there are none. */
tarn_status rest_get_fields(const json_t *schema, tarn_type **out, tarn_error *err);

/* NULL when out of memory. */
json_t *rest_options_json(const tarn_options *options);

/* Parse JSON that the catalog has stored. */
tarn_status rest_parse_stored(const char *text, json_t **out, tarn_error *err);

/* As tarn_snapshot_json(). */
tarn_status rest_read_snapshot(const tarn_table *table, int64_t id, const char *tag, json_t **out,
                               tarn_error *err);

/* Add the keys that say who made an object and when. Consumes `object`; NULL when out of memory. */
json_t *rest_add_audit(json_t *object, const tarn_options *options, int64_t created_millis,
                       int64_t updated_millis);

/* Whether all of `text` is a decimal number that is not negative. */
bool rest_parse_id(const char *text, int64_t *id);

/* ---- Listings (rest_paging.c) ---- */

/* The most items in a page, and the size of one unless the client asks for fewer. */
#define REST_MAX_PAGE_SIZE 1000

/* A page that is being filled. A full page has a token, even if it turns out to be the last. */
typedef struct rest_page {
    size_t size;
    const char *after; /* the client's token, or NULL */
    json_t *items;
    json_t *token; /* that of the last item */
} rest_page;

/* Read `maxResults` and `pageToken` from the query. Close the page even after a failure. */
tarn_status rest_page_open(const serve_request *request, rest_page *page, tarn_error *err);
bool rest_page_is_full(const rest_page *page);

/* Consumes `item` and `token`, for which NULL is out of memory. */
tarn_status rest_page_add(rest_page *page, json_t *item, json_t *token, tarn_error *err);

/* Free the page, and if `status` is TARN_OK answer with its items under `key`. */
tarn_status rest_page_close(serve_request *request, rest_page *page, const char *key,
                            tarn_status status, tarn_error *err);

/* A whole name, or the start of one. free() `text`, which is NULL if every name matches. */
typedef struct rest_pattern {
    char *text;
    bool is_prefix;
} rest_pattern;

/* The protocol's patterns have `%` only at the end. `_` is plain, and `\` makes anything plain. */
tarn_status rest_pattern_parse(const char *pattern, rest_pattern *out, tarn_error *err);

/* As tarn_list_options has it: `*like`, to free(), matches `text`, or all if that is NULL. */
tarn_status rest_like(const char *text, bool is_prefix, char **like, tarn_error *err);

/* Sets `*item` to NULL to leave the object out of a listing. */
typedef tarn_status (*rest_describe_fn)(const serve_request *request, rest_identifier object,
                                        json_t **item, tarn_error *err);

typedef struct rest_listing {
    const char *key;         /* of the items in the response */
    const char *pattern_key; /* in the query */
    tarn_status (*list)(tarn_catalog *catalog, const char *database,
                        const tarn_list_options *options, tarn_names **out, tarn_error *err);
    rest_describe_fn describe;
} rest_listing;

/* Answer with a page of the tables or views in the path's database, or in all if it names none. */
tarn_status rest_list(serve_request *request, const rest_listing *listing, tarn_error *err);

/* Two ways to describe an object: by its name, and by that with its database. */
tarn_status rest_describe_name(const serve_request *request, rest_identifier object, json_t **item,
                               tarn_error *err);
tarn_status rest_describe_identifier(const serve_request *request, rest_identifier object,
                                     json_t **item, tarn_error *err);

/* The databases that fit the query's pattern. NULL, which is empty, if there is no catalog yet. */
tarn_status rest_list_databases(const serve_request *request, const char *after, size_t most,
                                tarn_names **out, tarn_error *err);

/* ---- What a table may be given (rest_table_options.c) ---- */

/* TARN_ERR_INVALID if the option leads out of the table, unless `table` has that value already. */
tarn_status rest_check_option(const tarn_table *table, const char *key, const char *value,
                              tarn_error *err);

/* ---- Paimon's words (rest_refusals.c) ---- */

/* Answer a refused alter as Paimon's clients know it, or else return TARN_ERR_INVALID. */
tarn_status rest_refuse_alter(serve_request *request, const tarn_error *refusal);

#endif
