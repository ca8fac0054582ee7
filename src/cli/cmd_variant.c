/* tarn variant encode, decode, get and infer. None of them opens a catalog. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/variant_input.h"

#define OPTION_PREFIX "variant.shredding."

static const char *operand(const cli_call *call, size_t index)
{
    return index < call->operand_count ? call->operands[index] : NULL;
}

static tarn_status new_builder(const cli_call *call, tarn_variant_builder **out, tarn_error *err)
{
    return tarn_variant_builder_new(cli_has(call, "keep-last-key") ? TARN_VARIANT_KEEP_LAST_KEY : 0,
                                    out, err);
}

static tarn_status print_json(const cli_call *call, const tarn_variant *variant, tarn_error *err)
{
    uint32_t flags = cli_has(call, "pretty") ? TARN_VARIANT_PRETTY : 0;
    char *json = NULL;
    tarn_status status = tarn_variant_to_json(variant, flags, &json, NULL, err);

    if (status == TARN_OK)
        cli_print_json_line(json);
    tarn_free(json);
    return status;
}

static void print_hex(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        printf("%02x", bytes[i]);
}

static void print_bytes(const cli_call *call, const tarn_variant *variant)
{
    if (!call->json && !isatty(STDOUT_FILENO)) {
        fwrite(variant->metadata, 1, variant->metadata_size, stdout);
        fwrite(variant->value, 1, variant->value_size, stdout);
        return;
    }
    printf("{\"metadata\":\"");
    print_hex(variant->metadata, variant->metadata_size);
    printf("\",\"value\":\"");
    print_hex(variant->value, variant->value_size);
    puts("\"}");
}

static tarn_status run_encode(cli_call *call, tarn_error *err)
{
    tarn_variant_builder *builder = NULL;
    variant_input input;
    tarn_variant variant;
    tarn_status status = variant_input_open(&input, operand(call, 0), err);

    if (status == TARN_OK)
        status = variant_input_decode_text(&input, err);
    if (status == TARN_OK)
        status = new_builder(call, &builder, err);
    if (status == TARN_OK)
        status = variant_input_blame(
            &input, tarn_variant_parse_json(builder, input.data, input.size, &variant, err), err);
    if (status == TARN_OK && cli_has(call, "canonical"))
        status = tarn_variant_canonicalize(builder, &variant, &variant, err);
    if (status == TARN_OK)
        print_bytes(call, &variant);
    tarn_variant_builder_free(builder);
    variant_input_close(&input);
    return status;
}

/* `value` is NULL if it follows the metadata. Every byte must belong to the Variant. */
static tarn_status open_variant(const variant_input *metadata, const variant_input *value,
                                tarn_variant *out, tarn_error *err)
{
    size_t size = metadata->size + (value ? value->size : 0);
    tarn_status status = value ? tarn_variant_open(metadata->data, metadata->size, value->data,
                                                   value->size, out, err)
                               : tarn_variant_open_joined(metadata->data, metadata->size, out, err);

    if (status == TARN_OK && out->metadata_size + out->value_size < size)
        status = cli_fail(err, TARN_ERR_INVALID, "the Variant takes only %zu of the %zu bytes",
                          out->metadata_size + out->value_size, size);
    return variant_input_blame(value ? &(variant_input){.name = "METADATA and VALUE"} : metadata,
                               status, err);
}

static tarn_status run_decode(cli_call *call, tarn_error *err)
{
    bool is_apart = call->operand_count == 2;
    variant_input metadata;
    variant_input value = {0};
    tarn_variant variant;
    tarn_status status = variant_input_open(&metadata, operand(call, 0), err);

    if (status == TARN_OK && is_apart)
        status = variant_input_open(&value, operand(call, 1), err);
    if (status == TARN_OK)
        status = open_variant(&metadata, is_apart ? &value : NULL, &variant, err);
    if (status == TARN_OK)
        status = print_json(call, &variant, err);
    variant_input_close(&value);
    variant_input_close(&metadata);
    return status;
}

typedef tarn_status visitor(void *context, const tarn_variant *variant, tarn_error *err);

/* Visit up to `most` JSON documents, of which there must be at least one. */
static tarn_status visit_documents(const cli_call *call, variant_input *input, size_t most,
                                   visitor *visit, void *context, tarn_error *err)
{
    tarn_variant_builder *builder = NULL;
    tarn_status status = variant_input_decode_text(input, err);
    size_t offset = 0;

    if (status == TARN_OK)
        status = new_builder(call, &builder, err);
    for (size_t count = 0; count < most && status == TARN_OK; count++) {
        tarn_variant variant;

        status =
            tarn_variant_parse_json_next(builder, input->data, input->size, &offset, &variant, err);
        if (status == TARN_ERR_NOT_FOUND) {
            status = count ? TARN_OK : variant_input_blame(input, TARN_ERR_INVALID, err);
            break;
        }
        status = status == TARN_OK ? visit(context, &variant, err)
                                   : variant_input_blame(input, status, err);
    }
    tarn_variant_builder_free(builder);
    return status;
}

typedef struct getter {
    const cli_call *call;
    tarn_variant_path *path;
    tarn_type *type;
    tarn_variant_builder *result;
} getter;

static tarn_status print_part(void *context, const tarn_variant *variant, tarn_error *err)
{
    static const uint8_t null_value[] = {TARN_VARIANT_NULL};
    const getter *get = context;
    tarn_variant part = {variant->metadata, variant->metadata_size, null_value, 1, 0};
    tarn_status status;

    tarn_variant_find_path(variant, get->path, &part);
    tarn_variant_add_cast(get->result, &part, get->type,
                          cli_has(get->call, "try") ? TARN_VARIANT_TRY : 0);
    status = tarn_variant_builder_finish(get->result, &part, err);
    return status == TARN_OK ? print_json(get->call, &part, err) : status;
}

/* Metadata starts with version 1 in its low four bits. Of JSON's first bytes, only `1` does. */
static bool holds_variant_bytes(const variant_input *input)
{
    return input->size > 0 && (input->data[0] & 0x0F) == 1 && input->data[0] != '1';
}

static tarn_status run_get(cli_call *call, tarn_error *err)
{
    const char *type = operand(call, 1);
    getter get = {.call = call};
    variant_input input = {0};
    tarn_variant variant;
    tarn_status status = tarn_variant_path_parse(operand(call, 0), &get.path, err);

    if (status == TARN_OK)
        status = tarn_variant_cast_type_parse(type ? type : "VARIANT", &get.type, err);
    if (status == TARN_OK)
        status = tarn_variant_builder_new(0, &get.result, err);
    if (status == TARN_OK)
        status = variant_input_open(&input, NULL, err);
    if (status == TARN_OK && holds_variant_bytes(&input)) {
        status = open_variant(&input, NULL, &variant, err);
        if (status == TARN_OK)
            status = print_part(&get, &variant, err);
    } else if (status == TARN_OK) {
        status = visit_documents(call, &input, SIZE_MAX, print_part, &get, err);
    }
    variant_input_close(&input);
    tarn_variant_builder_free(get.result);
    tarn_type_free(get.type);
    tarn_variant_path_free(get.path);
    return status;
}

/* An option's full name, given that or its end. NULL if inference has no such option. */
static const char *full_option_name(const char *key)
{
    static const char *const names[] = {
        OPTION_PREFIX "maxSchemaWidth",
        OPTION_PREFIX "maxSchemaDepth",
        OPTION_PREFIX "minFieldCardinalityRatio",
        OPTION_PREFIX "maxInferBufferRow",
        OPTION_PREFIX "strategy",
        OPTION_PREFIX "inferenceMode",
        OPTION_PREFIX "adaptive.maxInferBufferRow",
        OPTION_PREFIX "adaptive.retentionRatio",
    };

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(key, names[i]) == 0 || strcmp(key, names[i] + strlen(OPTION_PREFIX)) == 0)
            return names[i];
    return strcmp(key, "variant.inferShreddingSchema") == 0 ? key : NULL;
}

static tarn_status new_inferrer(const cli_call *call, tarn_variant_inferrer **out, tarn_error *err)
{
    tarn_options *typed = NULL;
    tarn_options *options = NULL;
    tarn_status status = cli_pairs(call, "option", &typed, err);

    if (status == TARN_OK)
        status = tarn_options_new(&options, err);
    for (size_t i = 0; status == TARN_OK && i < tarn_options_count(typed); i++) {
        const char *name = full_option_name(tarn_options_key(typed, i));

        status = name ? tarn_options_set(options, name, tarn_options_value(typed, i), err)
                      : cli_fail(err, TARN_ERR_INVALID,
                                 "inference has no option '%s'; see tarn variant infer --help",
                                 tarn_options_key(typed, i));
    }
    if (status == TARN_OK)
        status = tarn_variant_inferrer_new(options, 1, out, err);
    tarn_options_free(options);
    tarn_options_free(typed);
    return status;
}

static tarn_status add_to_sample(void *inferrer, const tarn_variant *variant, tarn_error *err)
{
    return tarn_variant_inferrer_add(inferrer, 0, variant, err);
}

static tarn_status print_type(const cli_call *call, const tarn_type *type, tarn_error *err)
{
    char *text = NULL;
    tarn_status status =
        call->json ? tarn_type_to_json(type, &text, err) : tarn_type_to_sql(type, &text, err);

    if (status == TARN_OK && call->json)
        cli_print_json_line(text);
    else if (status == TARN_OK)
        cli_say("%s", text);
    tarn_free(text);
    return status;
}

static tarn_status run_infer(cli_call *call, tarn_error *err)
{
    tarn_variant_inferrer *inferrer = NULL;
    variant_input input = {0};
    tarn_status status = new_inferrer(call, &inferrer, err);

    if (status == TARN_OK)
        status = variant_input_open(&input, operand(call, 0), err);
    if (status == TARN_OK)
        status = visit_documents(call, &input, tarn_variant_inferrer_sample_rows(inferrer),
                                 add_to_sample, inferrer, err);
    if (status == TARN_OK)
        status = tarn_variant_inferrer_finish(inferrer, err);
    if (status == TARN_OK)
        status = print_type(call, tarn_variant_inferrer_type(inferrer, 0), err);
    variant_input_close(&input);
    tarn_variant_inferrer_free(inferrer);
    return status;
}

#define KEEP_LAST_KEY_FLAG                                                                         \
    {                                                                                              \
        "keep-last-key", NULL, "of an object's repeated keys, keep the last"                       \
    }
#define PRETTY_FLAG                                                                                \
    {                                                                                              \
        "pretty", NULL, "indent the JSON"                                                          \
    }

const cli_command cli_variant_commands[] = {
    {
        .name = "variant encode",
        .operands = "[FILE]",
        .max_operands = 1,
        .summary = "turn a JSON document into Variant bytes",
        .details = "Reads FILE or standard input, and writes the metadata followed by the value. "
                   "With --json, or to a terminal, it prints the two in hexadecimal.",
        .example = "echo '{\"id\": 42}' | tarn variant encode > id.variant",
        .flags = (const cli_flag[]){KEEP_LAST_KEY_FLAG,
                                    {"canonical", NULL, "give equal values equal bytes"},
                                    {0}},
        .run = run_encode,
    },
    {
        .name = "variant decode",
        .operands = "[FILE | METADATA VALUE]",
        .max_operands = 2,
        .summary = "turn Variant bytes into JSON",
        .details = "Reads the metadata followed by the value from FILE or standard input, or the "
                   "two from a file each.",
        .example = "tarn variant decode id.variant",
        .flags = (const cli_flag[]){PRETTY_FLAG, {0}},
        .run = run_decode,
    },
    {
        .name = "variant get",
        .operands = "PATH [TYPE]",
        .min_operands = 1,
        .max_operands = 2,
        .summary = "print the value at a path, cast to a type",
        .details = "Standard input holds Variant bytes, or JSON documents. Prints a line of JSON "
                   "for each, which is null if the path is missing. The casts are Spark's.",
        .example = "tarn variant get '$.user.id' bigint < events.jsonl",
        .flags = (const cli_flag[]){{"try", NULL, "print null where the cast fails"},
                                    PRETTY_FLAG,
                                    KEEP_LAST_KEY_FLAG,
                                    {0}},
        .run = run_get,
    },
    {
        .name = "variant infer",
        .operands = "FILE",
        .min_operands = 1,
        .max_operands = 1,
        .summary = "print the shredding type that JSON documents would get",
        .details = "FILE holds JSON Lines, or is - for standard input. The options are a table's, "
                   "with or without 'variant.shredding.' before them: maxSchemaWidth (300), "
                   "maxSchemaDepth (50), minFieldCardinalityRatio (0.1), maxInferBufferRow (4096) "
                   "and strategy (paimon, or frequency).",
        .example = "tarn variant infer events.jsonl --option strategy=frequency",
        .flags = (const cli_flag[]){{"option", "KEY=VALUE", "set an option of inference", true},
                                    KEEP_LAST_KEY_FLAG,
                                    {0}},
        .run = run_infer,
    },
    {0},
};
