/* Finding a snapshot by its id or its time. */
#include <stdlib.h>

#include <tarn/versions.h>

#include "base/calendar.h"
#include "base/options.h"
#include "base/remedy.h"
#include "base/text.h"
#include "catalog/directory.h"
#include "index/table_state.h"
#include "paimon/tag.h"

/* Each is a snapshot that expired between a listing and its reading. */
#define MAX_SEARCHES 8

tarn_status tarn_duration_parse(const char *text, int64_t *millis, tarn_error *err)
{
    tarn_options *options = NULL;
    tarn_status status;

    if (!text || !millis)
        return tarn__fail(err, TARN_ERR_INVALID, "parse duration: text or millis is NULL");
    *millis = 0;
    status = tarn_options_new(&options, err);
    if (status == TARN_OK)
        status = tarn_options_set(options, "duration", text, err);
    if (status == TARN_OK)
        status = tarn__option_millis(options, "duration", millis, err);
    tarn_options_free(options);
    if (status != TARN_ERR_INVALID)
        return status;
    return tarn__fail(err, status, "'%.100s' is not a duration such as 30s, 90min, 12h or 7d",
                      text);
}

tarn_status tarn_time_parse(const char *text, int64_t *millis, tarn_error *err)
{
    tarn_timestamp time;
    bool has_zone;

    if (!text || !millis)
        return tarn__fail(err, TARN_ERR_INVALID, "parse time: text or millis is NULL");
    if (tarn__parse_timestamp(tarn__trim(str_of(text)), &time, &has_zone) &&
        tarn__timestamp_to_ticks(time, 1000, millis))
        return TARN_OK;
    return tarn__fail(err, TARN_ERR_INVALID,
                      "'%.100s' is not a time such as 2025-01-31 or '2025-01-31 12:00:00+01:00'",
                      text);
}

tarn_status tarn_snapshot_range(const tarn_table *table, int64_t *oldest, int64_t *newest,
                                tarn_error *err)
{
    int64_t *ids = NULL;
    size_t count = 0;
    tarn_status status;

    if (!table || !oldest || !newest)
        return tarn__fail(err, TARN_ERR_INVALID, "snapshot range: an argument is NULL");
    status = tarn__snapshot_list(table->io, branch_path_of(table), &ids, &count, err);
    *oldest = count ? ids[0] : 0;
    *newest = count ? ids[count - 1] : 0;
    free(ids);
    return tarn__about_table(table, status, err);
}

/* `*id` is 0 if every snapshot is later, and `*later_millis` then the time of the oldest. */
static tarn_status search(const tarn_table *table, int64_t millis, int64_t *id,
                          int64_t *later_millis, tarn_error *err)
{
    tarn__arena arena = {0};
    int64_t *ids = NULL;
    size_t low = 0, high = 0;
    tarn_status status = tarn__snapshot_list(table->io, branch_path_of(table), &ids, &high, err);

    *later_millis = PAIMON_NULL;
    while (status == TARN_OK && low < high) {
        size_t middle = low + (high - low) / 2;
        paimon_snapshot snapshot;

        status = tarn__snapshot_read(table->io, branch_path_of(table), ids[middle], &arena,
                                     &snapshot, err);
        if (status != TARN_OK)
            break;
        if (snapshot.time_millis <= millis) {
            low = middle + 1;
        } else {
            high = middle;
            *later_millis = snapshot.time_millis;
        }
    }
    *id = status == TARN_OK && low ? ids[low - 1] : 0;
    free(ids);
    tarn__arena_free(&arena);
    return status;
}

static tarn_status no_snapshot(tarn_error *err)
{
    return tarn__fail_about(err, TARN_ERR_NOT_FOUND, TARN_OBJECT_SNAPSHOT, NULL,
                            "it has no snapshot");
}

static tarn_status too_early(int64_t millis, int64_t oldest_millis, tarn_error *err)
{
    char wanted[TIME_TEXT_SIZE], oldest[TIME_TEXT_SIZE];

    if (oldest_millis == PAIMON_NULL)
        return no_snapshot(err);
    tarn__format_timestamp(timestamp_from_ticks(millis, 1000), true, wanted);
    tarn__format_timestamp(timestamp_from_ticks(oldest_millis, 1000), true, oldest);
    return tarn__fail_about(err, TARN_ERR_NOT_FOUND, TARN_OBJECT_SNAPSHOT, NULL,
                            "it has no snapshot as of %s; its oldest is of %s", wanted, oldest);
}

tarn_status tarn_snapshot_as_of(const tarn_table *table, int64_t millis, int64_t *id,
                                tarn_error *err)
{
    tarn_status status = TARN_ERR_NOT_FOUND;
    int64_t later_millis = PAIMON_NULL;

    if (!table || !id)
        return tarn__fail(err, TARN_ERR_INVALID, "snapshot as of: table or id is NULL");
    for (int tries = 0; status == TARN_ERR_NOT_FOUND && tries < MAX_SEARCHES; tries++)
        status = search(table, millis, id, &later_millis, err);
    if (status == TARN_OK && *id == 0)
        status = too_early(millis, later_millis, err);
    return tarn__about_table(table, status, err);
}

/* A table that has left its directory must not pass for an empty one. */
static tarn_status explain_no_snapshot(const tarn_table *table, tarn_error *err)
{
    const tarn_table *owner = table->main ? table->main : table;
    tarn_status status = tarn__directory_check_unmoved(owner->io, owner->path,
                                                       tarn__schema_identity(owner->schema), err);

    return status == TARN_OK ? no_snapshot(err) : status;
}

static tarn_status read_json(const tarn_table *table, int64_t id, const char *tag, tarn__buf *json,
                             tarn_error *err)
{
    tarn__arena arena = {0};
    paimon_snapshot snapshot;
    tarn_status status;
    int tries = 0;

    do
        status = tarn__snapshot_read_json(table->io, branch_path_of(table), id, tag, &arena,
                                          &snapshot, json, err);
    while (status == TARN_ERR_NOT_FOUND && !id && !tag && ++tries < MAX_SEARCHES);
    tarn__arena_free(&arena);
    if (status != TARN_OK)
        return status;
    if (snapshot.id == 0)
        return explain_no_snapshot(table, err);
    return tag ? tarn__tag_set_lifetime(json, (tag_lifetime){0}, err) : TARN_OK;
}

tarn_status tarn_snapshot_json(const tarn_table *table, int64_t id, const char *tag, char **json,
                               tarn_error *err)
{
    tarn__buf text = {0};
    tarn_status status;

    if (json)
        *json = NULL;
    if (!table || !json)
        return tarn__fail(err, TARN_ERR_INVALID, "snapshot JSON: table or json is NULL");
    if (id < 0 || (id && tag))
        return tarn__fail(err, TARN_ERR_INVALID, "give a snapshot's id, from 1, or a tag");
    status = read_json(table, id, tag, &text, err);
    if (status == TARN_OK) {
        *json = tarn__buf_take(&text);
        status = *json ? TARN_OK : tarn__out_of_memory(err);
    }
    tarn__buf_free(&text);
    return tarn__about_table(table, status, err);
}
