/*
 * The protocol has no code for why an alter was refused, so Paimon's suite for catalogs tells five
 * refusals by their words. The answer has those words.
 */
#include "serve/rest.h"

#include <string.h>

#define COLUMN_MARK "column '"
#define TYPE_CHANGE_MARK "' cannot change from "

static const struct {
    const char *ours;
    const char *theirs;
} PLAIN_REFUSALS[] = {
    {"option changelog-producer needs a primary key",
     "Can not set changelog-producer on table without primary keys"},
    {"' is the last one, so it cannot be dropped", "Cannot drop all fields in table"},
    {"' is part of the primary key, so it cannot be nullable",
     "Cannot change nullability of primary key"},
};

/* The text between two marks of a message; its data is NULL if either is missing. */
static tarn_str between(const char *message, const char *before, const char *after)
{
    const char *start = strstr(message, before);

    if (!start)
        return (tarn_str){0};
    start += strlen(before);
    const char *end = strstr(start, after);

    return end ? (tarn_str){start, (size_t)(end - start)} : (tarn_str){0};
}

tarn_status rest_refuse_alter(serve_request *request, const tarn_error *refusal)
{
    const char *message = refusal->message;
    tarn_str column =
        between(message, COLUMN_MARK, "' is part of the partition key, so it cannot be given");

    for (size_t i = 0; i < REST_COUNT(PLAIN_REFUSALS); i++)
        if (strstr(message, PLAIN_REFUSALS[i].ours))
            return serve_reply_error(request, 400, NULL, NULL, "%s: %s", PLAIN_REFUSALS[i].theirs,
                                     message);
    if (column.data)
        return serve_reply_error(request, 400, NULL, NULL,
                                 "Cannot update partition column: [%.*s]: %s", (int)column.size,
                                 column.data, message);
    column = between(message, COLUMN_MARK, TYPE_CHANGE_MARK);
    tarn_str from = between(message, TYPE_CHANGE_MARK, " to ");

    if (!column.data || !from.data || strstr(message, "disable-explicit-type-casting"))
        return TARN_ERR_INVALID;
    /* Java's catalogs throw IllegalStateException for this, which its client makes only of 500. */
    return serve_reply_error(
        request, 500, NULL, NULL,
        "Column type %.*s[%.*s] cannot be converted to %s without losing information.",
        (int)column.size, column.data, (int)from.size, from.data,
        from.data + from.size + strlen(" to "));
}
