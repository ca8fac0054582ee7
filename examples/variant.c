/* Parse JSON into a Variant, read from it, and build another. No catalog is needed. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <tarn/variant.h>

static tarn_status print_quantity(const tarn_variant *order, tarn_error *err)
{
    tarn_variant_path *path = NULL;
    tarn_type *type = NULL;
    void *storage = NULL;
    tarn_value quantity;
    tarn_status status = tarn_variant_path_parse("$.items[0].quantity", &path, err);

    if (status == TARN_OK)
        status = tarn_variant_cast_type_parse("bigint", &type, err);
    if (status == TARN_OK)
        status = tarn_variant_get(order, path, type, 0, &quantity, &storage, err);
    if (status == TARN_OK && quantity.kind != TARN_VALUE_NULL)
        printf("quantity %" PRId64 "\n", quantity.as.integer);
    tarn_free(storage);
    tarn_type_free(type);
    tarn_variant_path_free(path);
    return status;
}

static tarn_status print_receipt(tarn_variant_builder *builder, int64_t id, tarn_error *err)
{
    tarn_variant receipt;
    tarn_status status;
    char *json = NULL;

    /* A failure sticks, so only the last call needs checking. */
    tarn_variant_begin_object(builder);
    tarn_variant_add_key(builder, "order", strlen("order"));
    tarn_variant_add_int64(builder, id);
    tarn_variant_add_key(builder, "day", strlen("day"));
    tarn_variant_add_date(builder, 20089);
    tarn_variant_end(builder);
    status = tarn_variant_builder_finish(builder, &receipt, err);
    if (status == TARN_OK)
        status = tarn_variant_to_json(&receipt, 0, &json, NULL, err);
    if (status == TARN_OK)
        puts(json);
    tarn_free(json);
    return status;
}

int main(void)
{
    const char *json = "{\"id\": 42, \"items\": [{\"sku\": \"A-1\", \"quantity\": \"3\"}]}";
    tarn_variant_builder *builder = NULL;
    tarn_variant order;
    tarn_error err;
    int64_t id = 0;
    tarn_status status = tarn_variant_builder_new(0, &builder, &err);

    if (status == TARN_OK)
        status = tarn_variant_parse_json(builder, json, strlen(json), &order, &err);
    if (status == TARN_OK)
        status = tarn_variant_field_int64(&order, "id", &id, &err);
    if (status == TARN_OK)
        status = print_quantity(&order, &err);
    if (status == TARN_OK)
        status = print_receipt(builder, id, &err);
    if (status != TARN_OK)
        fprintf(stderr, "%s\n", err.message);
    tarn_variant_builder_free(builder);
    return status != TARN_OK;
}
