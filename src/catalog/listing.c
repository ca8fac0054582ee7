#include "catalog/listing.h"

#include <stdlib.h>

#include <tarn/view.h>

#include "base/sized.h"
#include "base/text.h"
#include "catalog/rows.h"
#include "catalog/warehouse.h"

/* A page that has a pattern is looked for in at least this many names at a time. */
#define MIN_SEARCH_ROWS 256

/* A larger page is no different from all names. */
#define MAX_PAGE_SIZE ((size_t)1 << 30)

struct tarn_names {
    tarn__buf items; /* const char * */
    bool has_next_page;
    tarn__arena arena;
};

typedef struct listing {
    const tarn_catalog *catalog;
    object_kind kind;
    const char *database;
    tarn_list_options options;
    tarn_names *names;
    size_t rows_seen; /* in the current statement */
    tarn__buf last_seen;
} listing;

const char *tarn__stored_name(const tarn_sql_value *value, tarn__arena *arena)
{
    size_t size = strlen(value->data);

    if (size >= value->size)
        return tarn__arena_strndup(arena, value->data, size);
    return tarn__arena_printf(arena, "%s/0%s", value->data, value->data + size + 1);
}

tarn_names *tarn__names_new(void)
{
    return calloc(1, sizeof(tarn_names));
}

tarn_status tarn__names_add(tarn_names *names, const char *name, tarn_error *err)
{
    name = tarn__arena_strdup(&names->arena, name);
    if (!name || !tarn__buf_append(&names->items, (const void *)&name, sizeof name))
        return tarn__out_of_memory(err);
    return TARN_OK;
}

int tarn__compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static tarn_status add_name(void *context, const tarn_sql_value *row, size_t columns,
                            tarn_error *err)
{
    listing *list = context;
    const char *like = list->options.like;
    const char *token = list->options.page_token;
    const char *name;

    (void)columns;
    list->rows_seen++;
    list->last_seen.size = 0;
    if (!tarn__buf_append(&list->last_seen, row[0].data, row[0].size))
        return tarn__out_of_memory(err);
    if (token && strcmp(row[0].data, token) <= 0)
        return TARN_OK;
    if (like && !tarn__like((tarn_str){row[0].data, row[0].size}, str_of(like), '\\'))
        return TARN_OK;
    if (list->kind == KIND_DATABASE && strcmp(row[0].data, SYSTEM_DATABASE) == 0)
        return TARN_OK;
    name = tarn__stored_name(&row[0], &list->names->arena);
    if (!name || !tarn__buf_append(&list->names->items, (const void *)&name, sizeof name))
        return tarn__out_of_memory(err);
    return TARN_OK;
}

static void queue_databases(sql_txn *txn, listing *list)
{
#define DATABASES_IN(needs, table)                                                                 \
    {                                                                                              \
        .tables = (needs),                                                                         \
        .text = "SELECT DISTINCT database_name FROM " table " WHERE catalog_key = ?1",             \
        .mysql = "SELECT DISTINCT " MYSQL_BYTES("database_name") " FROM " table                    \
                                                                 " WHERE catalog_key = ?1"         \
    }
    static const sql_query queries[] = {
        DATABASES_IN(SQL_TABLES, "paimon_database_properties"),
        DATABASES_IN(SQL_TABLES, "paimon_tables"),
        DATABASES_IN(SQL_VIEWS, "paimon_views"),
    };

    for (size_t i = 0; i < COUNT_OF(queries); i++)
        tarn__sql_rows(txn, &queries[i], SQL_ARGS(sql_text(list->catalog->key)), add_name, list);
}

/* Read names in order until there is one more than a page of them, or no more. */
static tarn_status read_page(sql_txn *txn, listing *list, tarn_error *err)
{
#define AFTER(key, token) " AND " key " > " token " ORDER BY " key " LIMIT ?4"
#define PAGE_OF(needs, column, table)                                                              \
    {                                                                                              \
        (needs), "SELECT " column " FROM " table OF_DATABASE(SQL_IS) AFTER(column, "?3"),          \
            "SELECT " column " FROM " table OF_DATABASE(SQL_IS)                                    \
                AFTER(column " COLLATE \"C\"", "?3"),                                              \
            "SELECT " column " FROM " table OF_DATABASE(MYSQL_IS)                                  \
                AFTER(MYSQL_BYTES(column), MYSQL_BYTES("?3"))                                      \
    }
    static const sql_query tables = PAGE_OF(SQL_TABLES, "table_name", "paimon_tables");
    static const sql_query views = PAGE_OF(SQL_VIEWS, "view_name", "paimon_views");
    size_t wanted = list->options.page_size + 1;
    size_t limit = list->options.like && wanted < MIN_SEARCH_ROWS ? MIN_SEARCH_ROWS : wanted;
    tarn_sql_value after = sql_text(list->options.page_token ? list->options.page_token : "");

    for (;; limit *= 2) {
        tarn_status status;

        list->rows_seen = 0;
        tarn__sql_rows(txn, list->kind == KIND_TABLE ? &tables : &views,
                       SQL_ARGS(DATABASE_VALUES(list->catalog, list->database), after,
                                sql_int((int64_t)limit)),
                       add_name, list);
        status = tarn__sql_flush(txn, err);
        if (status != TARN_OK || list->rows_seen < limit || tarn_names_count(list->names) >= wanted)
            return status;
        after = sql_textn((const char *)list->last_seen.data, list->last_seen.size);
    }
}

static tarn_status read_names(sql_txn *txn, void *context, tarn_error *err)
{
    static const sql_query tables =
        EXACT_QUERY(SQL_TABLES, "SELECT table_name FROM paimon_tables", OF_DATABASE, "");
    static const sql_query views =
        EXACT_QUERY(SQL_VIEWS, "SELECT view_name FROM paimon_views", OF_DATABASE, "");
    listing *list = context;
    tarn_status status;

    tarn__buf_clear(&list->names->items);
    list->rows_seen = 0;
    if (list->kind == KIND_DATABASE) {
        queue_databases(txn, list);
        return TARN_OK;
    }
    if (list->options.page_size > 0) {
        status = read_page(txn, list, err);
    } else {
        tarn__sql_rows(txn, list->kind == KIND_TABLE ? &tables : &views,
                       SQL_ARGS(DATABASE_VALUES(list->catalog, list->database)), add_name, list);
        status = tarn__sql_flush(txn, err);
    }
    if (status != TARN_OK || list->rows_seen > 0 || strcmp(list->database, SYSTEM_DATABASE) == 0)
        return status;
    return tarn__need_database(txn, list->catalog, list->database, err);
}

static tarn_status read_warehouse(listing *list, tarn_error *err)
{
    tarn__arena arena = {0};
    tarn__buf found = {0};
    bool exists = true;
    tarn_status status =
        list->kind == KIND_DATABASE
            ? tarn__warehouse_databases(list->catalog, &arena, &found, err)
            : tarn__warehouse_tables(list->catalog, list->database, &arena, &found, err);

    for (size_t i = 0; status == TARN_OK && i < BUF_COUNT(&found, const char *); i++) {
        const char *name = BUF_ITEMS(&found, const char *)[i];
        tarn_sql_value row = sql_textn(name, strlen(name));

        if (tarn__check_name(list->kind, name, NULL) == TARN_OK)
            status = add_name(list, &row, 1, err);
    }
    if (status == TARN_OK && list->kind == KIND_TABLE && found.size == 0 &&
        strcmp(list->database, SYSTEM_DATABASE) != 0)
        status = tarn__warehouse_has_database(list->catalog, list->database, &exists, err);
    tarn__buf_free(&found);
    tarn__arena_free(&arena);
    return status == TARN_OK && !exists ? tarn__no_database(list->database, err) : status;
}

static void sort_and_cut(tarn_names *names, size_t page_size)
{
    const char **items = BUF_ITEMS(&names->items, const char *);
    size_t count = tarn_names_count(names);
    size_t kept = 0;

    if (count > 1)
        qsort((void *)items, count, sizeof *items, tarn__compare_names);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || strcmp(items[kept - 1], items[i]) != 0)
            items[kept++] = items[i];
    names->has_next_page = page_size > 0 && kept > page_size;
    names->items.size = (names->has_next_page ? page_size : kept) * sizeof *items;
}

static tarn_status read_options(const tarn_list_options *given, tarn_list_options *out,
                                tarn_error *err)
{
    tarn_status status = tarn__copy_sized(out, sizeof *out, given, err);

    if (status != TARN_OK)
        return status;
    if (out->like && !*out->like)
        out->like = NULL;
    if (out->page_size > MAX_PAGE_SIZE)
        out->page_size = 0;
    if ((out->like && !tarn__fits_column(out->like, SIZE_MAX)) ||
        (out->page_token && !tarn__fits_column(out->page_token, SIZE_MAX)))
        return tarn__fail(err, TARN_ERR_INVALID, "the pattern or the page token is not UTF-8");
    return TARN_OK;
}

static tarn_status list_names(tarn_catalog *catalog, object_kind kind, const char *database,
                              const tarn_list_options *options, tarn_names **out, tarn_error *err)
{
    listing list = {.catalog = catalog, .kind = kind, .database = database};
    tarn_status status;

    if (out)
        *out = NULL;
    if (!catalog || !out)
        return tarn__fail(err, TARN_ERR_INVALID, "list: catalog or out is NULL");
    status = read_options(options, &list.options, err);
    if (status == TARN_OK && kind != KIND_DATABASE)
        status = tarn__check_name(KIND_DATABASE, database, err);
    if (status != TARN_OK)
        return status;
    list.names = calloc(1, sizeof *list.names);
    if (!list.names)
        return tarn__out_of_memory(err);
    if (catalog->is_filesystem && kind != KIND_VIEW)
        status = read_warehouse(&list, err);
    else
        status = tarn__sql_read(catalog->sql, 0, read_names, &list, err);
    tarn__buf_free(&list.last_seen);
    if (status != TARN_OK) {
        tarn_names_free(list.names);
        return status;
    }
    sort_and_cut(list.names, list.options.page_size);
    *out = list.names;
    return TARN_OK;
}

tarn_status tarn_database_list(tarn_catalog *catalog, const tarn_list_options *options,
                               tarn_names **out, tarn_error *err)
{
    return list_names(catalog, KIND_DATABASE, NULL, options, out, err);
}

tarn_status tarn_table_list(tarn_catalog *catalog, const char *database,
                            const tarn_list_options *options, tarn_names **out, tarn_error *err)
{
    return list_names(catalog, KIND_TABLE, database, options, out, err);
}

tarn_status tarn_view_list(tarn_catalog *catalog, const char *database,
                           const tarn_list_options *options, tarn_names **out, tarn_error *err)
{
    return list_names(catalog, KIND_VIEW, database, options, out, err);
}

size_t tarn_names_count(const tarn_names *names)
{
    return names ? BUF_COUNT(&names->items, const char *) : 0;
}

const char *tarn_names_get(const tarn_names *names, size_t index)
{
    return index < tarn_names_count(names) ? BUF_ITEMS(&names->items, const char *)[index] : NULL;
}

const char *tarn_names_next_token(const tarn_names *names)
{
    if (!names || !names->has_next_page)
        return NULL;
    return tarn_names_get(names, tarn_names_count(names) - 1);
}

void tarn_names_free(tarn_names *names)
{
    if (!names)
        return;
    tarn__buf_free(&names->items);
    tarn__arena_free(&names->arena);
    free(names);
}
