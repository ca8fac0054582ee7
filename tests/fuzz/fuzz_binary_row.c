/* A BinaryRow as a partition of every type: it must have a path, and encode to equal values. */
#include <stdlib.h>

#include "paimon/binary_row.h"
#include "paimon/layout.h"
#include "types/value.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *const keys[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m"};

static const tarn_schema *schema_of(bool has_legacy_names)
{
    static tarn_schema *schemas[2];
    tarn_table_def def = TARN_INIT(tarn_table_def);
    tarn_options *options = NULL;

    if (schemas[has_legacy_names])
        return schemas[has_legacy_names];
    if (tarn_options_new(&options, NULL) != TARN_OK ||
        tarn_options_set(options, "partition.legacy-name", has_legacy_names ? "true" : "false",
                         NULL) != TARN_OK)
        abort();
    def.columns = "a BOOLEAN, b TINYINT, c INT, d BIGINT, e FLOAT, f DOUBLE, g DECIMAL(9, 2), "
                  "h DECIMAL(38, 5), i STRING, j DATE, k TIME(3), l TIMESTAMP(3), "
                  "m TIMESTAMP_LTZ(9), value INT";
    def.partition_keys = keys;
    def.partition_key_count = COUNT_OF(keys);
    def.options = options;
    if (tarn__schema_create(&def, NULL, 0, &schemas[has_legacy_names], NULL) != TARN_OK)
        abort();
    tarn_options_free(options);
    return schemas[has_legacy_names];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tarn_value values[COUNT_OF(keys)];
    tarn_value again[COUNT_OF(keys)];
    table_layout *layout = NULL;
    const tarn_type *type;
    tarn__buf row = {0};
    tarn__buf path = {0};

    if (tarn__layout_new("table", schema_of(size % 2), &layout, NULL) != TARN_OK)
        abort();
    type = tarn__layout_partition_type(layout);
    if (tarn__binary_row_decode((tarn_bytes){data, size}, type, values, NULL) == TARN_OK) {
        if (!tarn__binary_row_encode(type, values, &row) ||
            tarn__binary_row_decode((tarn_bytes){row.data, row.size}, type, again, NULL) !=
                TARN_OK ||
            tarn__layout_bucket_directory(layout, (tarn_bytes){data, size}, 0, &path, NULL) !=
                TARN_OK)
            abort();
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (values[i].kind != again[i].kind ||
                (values[i].kind != TARN_VALUE_NULL && tarn__value_compare(&values[i], &again[i])))
                abort();
    }
    tarn__buf_free(&row);
    tarn__buf_free(&path);
    tarn__layout_free(layout);
    return 0;
}
