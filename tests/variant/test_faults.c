/* Each allocation fails in turn. The sanitizer finds what is then leaked or misused. */
#include "support/faults.h"
#include "variant/helpers.h"
#include "variant/shredding.h"

static const char document[] =
    "{\"z\":[1,2.5,{\"y\":\"é\\n\"}],\"id\":7,\"s\":\"text\",\"id\":8,\"ok\":true,"
    "\"u\":{\"n\":1,\"m\":[]},\"a\":0,\"b\":0,\"c\":0,\"d\":0,\"e\":0,\"f\":0,\"g\":0,\"h\":0,"
    "\"i\":0,\"j\":0,\"k\":0,\"l\":0}";

static tarn_variant sample_value(void)
{
    tarn_variant v;

    assert_ok(tarn_variant_parse_json(new_builder(TARN_VARIANT_KEEP_LAST_KEY), document,
                                      sizeof document - 1, &v, &test_error));
    return keep(&v);
}

static void sweep(tarn_status (*operation)(const void *), const void *input)
{
    size_t n = 0;

    for (;; n++) {
        tarn_status status;

        fail_allocation(n);
        status = operation(input);
        if (!stop_failing_allocations()) {
            assert_ok(status);
            break;
        }
        assert_fails(status, TARN_ERR_NOMEM, "out of memory");
    }
    assert_true(n > 0);
}

TEST(faults_leave_a_builder_usable)
{
    tarn_variant expected = sample_value();
    bool was_hit = true;

    for (size_t n = 0; was_hit; n++) {
        tarn_variant_builder *builder = new_builder(TARN_VARIANT_KEEP_LAST_KEY);
        tarn_status status = TARN_OK;
        tarn_variant v;

        fail_allocation(n);
        for (int i = 0; i < 5 && status == TARN_OK; i++)
            status = tarn_variant_parse_json(builder, document, sizeof document - 1, &v, NULL);
        was_hit = stop_failing_allocations();
        assert_int_equal(status, was_hit ? TARN_ERR_NOMEM : TARN_OK);
        assert_ok(tarn_variant_parse_json(builder, document, sizeof document - 1, &v, &test_error));
        assert_string_equal(json_of(&v), json_of(&expected));
    }
}

typedef struct typed_input {
    tarn_variant variant;
    const tarn_type *type;
    const tarn_options *options;
} typed_input;

static tarn_status convert(const void *argument)
{
    const typed_input *input = argument;
    tarn_variant_builder *builder = NULL;
    tarn_variant_path *path = NULL;
    void *storage = NULL;
    char *json = NULL;
    tarn_variant v;
    tarn_value value;
    tarn_status status = tarn_variant_builder_new(0, &builder, &test_error);

    if (status == TARN_OK) {
        tarn_variant_add_cast(builder, &input->variant, input->type, TARN_VARIANT_TRY);
        status = tarn_variant_builder_finish(builder, &v, &test_error);
    }
    if (status == TARN_OK)
        status = tarn_variant_canonicalize(builder, &v, &v, &test_error);
    if (status == TARN_OK)
        status = tarn_variant_to_json(&v, TARN_VARIANT_PRETTY, &json, NULL, &test_error);
    if (status == TARN_OK)
        status = tarn_variant_path_parse("$.z[2]", &path, &test_error);
    if (status == TARN_OK)
        status = tarn_variant_get(&input->variant, path, tarn__type_of(TARN_TYPE_VARCHAR, true), 0,
                                  &value, &storage, &test_error);
    tarn_free(storage);
    tarn_free(json);
    tarn_variant_path_free(path);
    tarn_variant_builder_free(builder);
    return status;
}

TEST(faults_in_casts_paths_and_json)
{
    sweep(convert,
          &(typed_input){sample_value(), type_of("ROW<z ARRAY<STRING>, u VARIANT, s INT>")});
}

static tarn_status open_again(const void *argument)
{
    const tarn_variant *input = argument;
    tarn_variant v;

    return tarn_variant_open(input->metadata, input->metadata_size, input->value, input->value_size,
                             &v, &test_error);
}

TEST(faults_in_validating_long_keys)
{
    tarn_variant v = parse(test_format("{\"%s\":1,\"b\":2}", repeat("a", 300)));

    sweep(open_again, &v);
}

static tarn_status shred_and_assemble(const void *argument)
{
    const typed_input *input = argument;
    const tarn_variant rows[] = {input->variant, {0}, tarn__variant_null};
    tarn__arena arena = {0};
    const tarn_type *physical = NULL;
    const tarn_type *logical = NULL;
    variant_shredder *shredder = NULL;
    variant_assembler *assembler = NULL;
    tarn_column shredded = {0};
    tarn_column back = {0};
    tarn_status status = tarn__shredding_physical(&arena, input->type, &physical, &test_error);

    if (status == TARN_OK)
        status = tarn__shredding_logical(&arena, physical, &logical, &test_error);
    if (status == TARN_OK)
        status = tarn__shredder_new(physical, &shredder, &test_error);
    if (status == TARN_OK)
        status = tarn__column_init(&shredded, physical, &test_error);
    if (status == TARN_OK)
        status = tarn__shred(shredder, rows, COUNT_OF(rows), &shredded, &test_error);
    if (status == TARN_OK)
        status = tarn__assembler_new(physical, &assembler, &test_error);
    if (status == TARN_OK)
        status = tarn__column_init(&back, tarn__type_of(TARN_TYPE_VARIANT, true), &test_error);
    if (status == TARN_OK)
        status = tarn__assemble(assembler, &shredded, NULL, COUNT_OF(rows), &back, &test_error);
    if (status == TARN_OK)
        status = tarn__assemble_batch(assembler, &shredded, &back, &test_error);
    tarn__column_free(&back);
    tarn__column_free(&shredded);
    tarn__assembler_free(assembler);
    tarn__shredder_free(shredder);
    tarn__arena_free(&arena);
    return status;
}

TEST(faults_in_shredding_and_reassembly)
{
    sweep(shred_and_assemble,
          &(typed_input){sample_value(), type_of("ROW<z ARRAY<ROW<y STRING>>, id INT, ok BOOLEAN, "
                                                 "s DATE, u ROW<n VARIANT>>")});
}

static tarn_status infer_twice(const void *argument)
{
    const typed_input *input = argument;
    tarn_variant_inferrer *inferrer;
    tarn_status status = tarn_variant_inferrer_new(input->options, 2, &inferrer, &test_error);

    for (int file = 0; file < 2 && status == TARN_OK; file++) {
        status = tarn_variant_inferrer_add(inferrer, 0, &input->variant, &test_error);
        if (status == TARN_OK)
            status = tarn_variant_inferrer_finish(inferrer, &test_error);
        if (status == TARN_OK)
            assert_int_equal(tarn_type_field_count(tarn_variant_inferrer_type(inferrer, 0)) > 15,
                             1);
    }
    tarn_variant_inferrer_free(inferrer);
    return status;
}

static void free_options(void *options)
{
    tarn_options_free(options);
}

TEST(faults_in_inference)
{
    tarn_options *options;

    assert_ok(tarn_options_new(&options, &test_error));
    test_defer(free_options, options);
    assert_ok(tarn_options_set(options, "variant.shredding.inferenceMode", "adaptive", NULL));
    sweep(infer_twice, &(typed_input){.variant = sample_value(), .options = options});
    assert_ok(tarn_options_set(options, "variant.shredding.strategy", "frequency", NULL));
    sweep(infer_twice, &(typed_input){.variant = sample_value(), .options = options});
}
