/*
 * bench_variant FILE REPEATS: turn each line of a JSON Lines file into a Variant.
 *
 * Prints the CRC-32 of all the Variants' bytes, then the seconds that each pass took.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <zlib.h>

#include <tarn/variant.h>

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static char *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *text = length > 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)length) : NULL;

    if (text)
        *size = fread(text, 1, (size_t)length, file);
    if (file)
        fclose(file);
    return text;
}

/* Done before the timing, as it is in Java. The last line has NULL data. */
static tarn_str *split_lines(const char *text, size_t size)
{
    size_t count = 0;
    tarn_str *lines;

    for (size_t i = 0; i < size; i++)
        count += text[i] == '\n';
    lines = calloc(count + 1, sizeof *lines);
    for (size_t i = 0, start = 0, line = 0; lines && i < size; i++) {
        if (text[i] == '\n') {
            lines[line++] = (tarn_str){text + start, i - start};
            start = i + 1;
        }
    }
    return lines;
}

/* `checksum` may be NULL. */
static tarn_status parse_lines(tarn_variant_builder *builder, const tarn_str *lines,
                               uLong *checksum, tarn_error *err)
{
    for (; lines->data; lines++) {
        tarn_variant variant;
        tarn_status status =
            tarn_variant_parse_json(builder, lines->data, lines->size, &variant, err);

        if (status != TARN_OK)
            return status;
        if (checksum)
            *checksum = crc32_z(crc32_z(*checksum, variant.metadata, variant.metadata_size),
                                variant.value, variant.value_size);
    }
    return TARN_OK;
}

int main(int argc, char **argv)
{
    tarn_variant_builder *builder = NULL;
    size_t size = 0;
    char *text = argc == 3 ? read_file(argv[1], &size) : NULL;
    tarn_str *lines = text ? split_lines(text, size) : NULL;
    uLong checksum = 0;
    tarn_status status;
    tarn_error err;

    if (!lines) {
        free(text);
        fprintf(stderr, "usage: bench_variant FILE REPEATS\n");
        return 2;
    }
    status = tarn_variant_builder_new(0, &builder, &err);
    if (status == TARN_OK)
        status = parse_lines(builder, lines, &checksum, &err);
    printf("%lu\n", checksum);
    for (long left = strtol(argv[2], NULL, 10); left > 0 && status == TARN_OK; left--) {
        double start = now();

        status = parse_lines(builder, lines, NULL, &err);
        printf("%.9f\n", now() - start);
    }
    if (status != TARN_OK)
        fprintf(stderr, "%s\n", err.message);
    tarn_variant_builder_free(builder);
    free(lines);
    free(text);
    return status != TARN_OK;
}
