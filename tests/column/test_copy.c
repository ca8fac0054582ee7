#include "column/column.h"
#include "support/test.h"

TEST(copies_keep_every_null_at_every_alignment)
{
    const tarn_type *type = tarn__type_of(TARN_TYPE_INT, true);
    test_random random = {1};
    uint32_t rows[300];
    tarn_column from;

    assert_ok(tarn__column_init(&from, type, &test_error));
    for (uint32_t row = 0; row < COUNT_OF(rows); row++) {
        tarn_value value = {.kind = test_below(&random, 3) ? TARN_VALUE_INTEGER : TARN_VALUE_NULL,
                            .as.integer = row};

        rows[row] = row;
        assert_ok(tarn__column_append_value(&from, &value, &test_error));
    }
    for (int round = 0; round < 200; round++) {
        size_t first = test_below(&random, COUNT_OF(rows));
        size_t middle = first + test_below(&random, COUNT_OF(rows) - first);
        size_t end = middle + test_below(&random, COUNT_OF(rows) - middle + 1);
        size_t nulls = 0;
        tarn_column copy;

        assert_ok(tarn__column_init(&copy, type, &test_error));
        assert_ok(
            tarn__column_append_rows(&copy, &from, rows + first, middle - first, &test_error));
        assert_ok(tarn__column_append_range(&copy, &from, middle, end - middle, &test_error));
        for (size_t row = first; row < end; row++) {
            nulls += tarn__column_is_null(&from, row);
            assert_int_equal(tarn__column_value(&copy, row - first).as.integer,
                             tarn__column_value(&from, row).as.integer);
            assert_int_equal(tarn__column_is_null(&copy, row - first),
                             tarn__column_is_null(&from, row));
        }
        assert_int_equal(copy.null_count, nulls);
        tarn__column_free(&copy);
    }
    tarn__column_free(&from);
}
