#include "migrate/selection.h"

#include "base/map.h"
#include "base/progress.h"
#include "base/sized.h"
#include "base/text.h"
#include "base/token.h"
#include "catalog/catalog.h"

#define ROWS_PER_REPORT 1024

typedef struct like_pattern {
    tarn_str text; /* for tarn__like() */
    bool has_matched;
} like_pattern;

typedef struct selection {
    like_pattern *patterns; /* the includes, then the excludes */
    size_t include_count;
    size_t count;
    tarn__map databases; /* that hold something selected */
    tarn__buf name;
    tarn__arena arena;
    progress_meter meter;
    uint64_t rows;
    record_sink sink;
    void *context;
} selection;

static tarn_status check_patterns(const char *const *patterns, size_t count, tarn_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (!patterns || !patterns[i])
            return tarn__fail(err, TARN_ERR_INVALID, "an include or exclude pattern is NULL");
        for (const char *at = strchr(patterns[i], '`'); at; at = strchr(at, '`')) {
            size_t size = tarn__token_quoted(at, at + strlen(at)).size;

            if (size == 0)
                return tarn__fail(err, TARN_ERR_INVALID,
                                  "the pattern '%s' has a backtick that is not closed",
                                  patterns[i]);
            at += size;
        }
    }
    return TARN_OK;
}

tarn_status tarn__read_migrate_options(const tarn_migrate_options *theirs,
                                       tarn_migrate_options *ours, tarn_error *err)
{
    tarn_status status = tarn__copy_sized(ours, sizeof *ours, theirs, err);

    if (status == TARN_OK)
        status = check_patterns(ours->include, ours->include_count, err);
    if (status == TARN_OK)
        status = check_patterns(ours->exclude, ours->exclude_count, err);
    if (status == TARN_OK && (unsigned)ours->on_conflict > TARN_ON_CONFLICT_REPLACE)
        return tarn__fail(err, TARN_ERR_INVALID, "on_conflict is not fail, skip or replace");
    return status;
}

/* Turn a glob, whose backticks are all closed, into a LIKE pattern. */
static bool compile(const char *glob, tarn__arena *arena, like_pattern *out)
{
    const char *end = glob + strlen(glob);
    char *like = tarn__arena_alloc(arena, 2 * strlen(glob) + 1);
    size_t size = 0;

    while (like && glob < end) {
        tarn_str token = *glob == '`' ? tarn__token_quoted(glob, end) : (tarn_str){glob, 1};
        tarn_str plain = *glob == '`' ? tarn__token_unquote(arena, token) : token;

        if (!plain.data)
            return false;
        if (strchr("*%?", *glob)) {
            like[size++] = *glob == '?' ? '_' : '%';
            plain.size = 0;
        }
        for (size_t i = 0; i < plain.size; i++) {
            if (strchr("%_\\", plain.data[i]))
                like[size++] = '\\';
            like[size++] = plain.data[i];
        }
        glob += token.size;
    }
    out->text = (tarn_str){like, size};
    return like != NULL;
}

static bool any_matches(like_pattern *patterns, size_t count, tarn_str database, tarn_str full)
{
    bool found = false;

    for (size_t i = 0; i < count; i++) {
        if (tarn__like(database, patterns[i].text, '\\') ||
            tarn__like(full, patterns[i].text, '\\')) {
            patterns[i].has_matched = true;
            found = true;
        }
    }
    return found;
}

/* A database's full name is "db.", so that "db.*" covers it too. */
static tarn_status is_selected(selection *picked, const catalog_record *record, bool *selected,
                               tarn_error *err)
{
    tarn_str database = record->fields[FIELD_DATABASE];
    tarn_str name = record->fields[FIELD_NAME];
    size_t includes = picked->include_count;

    tarn__buf_clear(&picked->name);
    tarn__buf_append(&picked->name, database.data, database.size);
    tarn__buf_append_byte(&picked->name, '.');
    tarn__buf_append(&picked->name, name.data, name.size);
    tarn_str full = {tarn__buf_text(&picked->name), picked->name.size};
    if (!full.data)
        return tarn__out_of_memory(err);

    *selected = (includes == 0 || any_matches(picked->patterns, includes, database, full)) &&
                !any_matches(picked->patterns + includes, picked->count - includes, database, full);
    if (!name.data)
        *selected |= tarn__map_find(&picked->databases, database.data, database.size) >= 0;
    else if (*selected && tarn__map_add(&picked->databases, database.data, database.size, NULL) < 0)
        return tarn__out_of_memory(err);
    return TARN_OK;
}

static tarn_status select_record(void *context, const catalog_record *record, tarn_error *err)
{
    selection *picked = context;
    bool selected = true;
    tarn_status status = picked->count > 0 ? is_selected(picked, record, &selected, err) : TARN_OK;

    if (status == TARN_OK && ++picked->rows % ROWS_PER_REPORT == 0)
        status = tarn__progress_add(&picked->meter, ROWS_PER_REPORT, err);
    return status == TARN_OK && selected ? picked->sink(picked->context, record, err) : status;
}

tarn_status tarn__scan_selection(const record_source *source, const tarn_migrate_options *options,
                                 const char *stage, record_sink sink, void *context,
                                 tarn_error *err)
{
    size_t includes = options->include_count;
    selection picked = {.include_count = includes,
                        .count = includes + options->exclude_count,
                        .sink = sink,
                        .context = context};

    picked.patterns = tarn__arena_calloc(&picked.arena, picked.count, sizeof *picked.patterns);
    bool ok = picked.patterns != NULL;
    for (size_t i = 0; ok && i < picked.count; i++)
        ok = compile(i < includes ? options->include[i] : options->exclude[i - includes],
                     &picked.arena, &picked.patterns[i]);

    tarn__progress_start(&picked.meter, options->progress, stage, "rows", 0);
    tarn_status status =
        ok ? tarn__scan_records(source, select_record, &picked, err) : tarn__out_of_memory(err);
    if (status == TARN_OK)
        status = tarn__progress_add(&picked.meter, picked.rows % ROWS_PER_REPORT, err);
    for (size_t i = 0; status == TARN_OK && i < includes; i++)
        if (!picked.patterns[i].has_matched)
            status = tarn__fail(err, TARN_ERR_NOT_FOUND, "no database, table or view matches '%s'",
                                options->include[i]);
    tarn__map_free(&picked.databases);
    tarn__buf_free(&picked.name);
    tarn__arena_free(&picked.arena);
    return status;
}

void tarn__warn_of_empty_source(const tarn_catalog *source, const tarn_migrate_options *options,
                                const tarn_catalog *listener)
{
    if (options->exclude_count == 0)
        tarn__warn(listener, "catalog %s has nothing under the catalog-key '%s'",
                   tarn__sql_settings(source->sql)->display_uri, source->key);
}
