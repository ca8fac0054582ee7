#include "filter/helpers.h"

static void free_arena(void *arena)
{
    tarn__arena_free(arena);
    free(arena);
}

tarn__arena *test_arena(void)
{
    tarn__arena *arena = calloc(1, sizeof *arena);

    assert_non_null(arena);
    test_defer(free_arena, arena);
    return arena;
}

const tarn_type *columns_of(const char *sql)
{
    const tarn_type *row;

    assert_ok(tarn__type_parse_columns(test_arena(), sql, strlen(sql), &row, &test_error));
    return row;
}

static void free_filter(void *filter)
{
    tarn_filter_free(filter);
}

const tarn_filter *filter_of(const char *text)
{
    tarn_filter *filter;

    assert_ok(tarn_filter_parse(text, &filter, &test_error));
    test_defer(free_filter, filter);
    return filter;
}

tarn_status try_bind(const char *text, const bound_filter **out)
{
    const tarn_type *row =
        columns_of("v VARIANT, n BIGINT, x DOUBLE, s STRING, b BOOLEAN, day DATE, at TIMESTAMP, "
                   "r ROW<a INT, w VARIANT>, xs ARRAY<ROW<a INT>>, m MAP<STRING, INT>");

    return tarn__filter_bind(test_arena(), filter_of(text), row, out, &test_error);
}

const bound_filter *bound(const char *text)
{
    const bound_filter *filter;

    assert_ok(try_bind(text, &filter));
    return filter;
}
