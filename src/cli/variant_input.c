#include "cli/variant_input.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"

#define FIRST_CAPACITY ((size_t)64 << 10)

/* Room for the largest metadata and value together. Files are mapped, so they may be larger. */
#define MAX_PIPED_SIZE (4 * TARN_VARIANT_MAX_SIZE)

static tarn_status cannot_read(const variant_input *input, int code, tarn_error *err)
{
    tarn_status status = TARN_ERR_IO;

    if (code == ENOENT || code == ENOTDIR)
        status = TARN_ERR_NOT_FOUND;
    else if (code == EISDIR)
        status = TARN_ERR_INVALID;
    return cli_fail(err, status, "cannot read %s: %s", input->name, strerror(code));
}

static tarn_status read_stream(variant_input *input, int file, tarn_error *err)
{
    size_t capacity = 0;

    for (;;) {
        ssize_t got;

        if (input->size == MAX_PIPED_SIZE)
            return cli_fail(err, TARN_ERR_LIMIT, "%s is past the limit of %s; name a file instead",
                            input->name, cli_bytes(MAX_PIPED_SIZE).text);
        if (input->size == capacity) {
            char *larger;

            capacity = capacity ? 2 * capacity : FIRST_CAPACITY;
            larger = realloc(input->data, capacity);
            if (!larger)
                return cli_out_of_memory(err);
            input->data = larger;
        }
        got = read(file, input->data + input->size, capacity - input->size);
        if (got == 0)
            return TARN_OK;
        if (got > 0)
            input->size += (size_t)got;
        else if (errno != EINTR)
            return cannot_read(input, errno, err);
    }
}

/* Inference reads just the start of a file, however large it is. */
static bool map_file(variant_input *input, int file)
{
    struct stat about;
    void *memory;

    if (fstat(file, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size == 0)
        return false;
    memory = mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (memory == MAP_FAILED)
        return false;
    *input = (variant_input){input->name, memory, (size_t)about.st_size, true};
    return true;
}

tarn_status variant_input_open(variant_input *input, const char *path, tarn_error *err)
{
    tarn_status status;
    int file;

    if (!path || strcmp(path, "-") == 0) {
        *input = (variant_input){.name = "standard input"};
        return read_stream(input, STDIN_FILENO, err);
    }
    *input = (variant_input){.name = path};
    file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return cannot_read(input, errno, err);
    status = map_file(input, file) ? TARN_OK : read_stream(input, file, err);
    close(file);
    return status;
}

void variant_input_close(variant_input *input)
{
    if (input->is_mapped)
        munmap(input->data, input->size);
    else
        free(input->data);
    *input = (variant_input){.name = input->name};
}

/* By the byte-order mark, or else by the NUL beside JSON's first character. NULL for UTF-8. */
static const char *utf16_form(const variant_input *input)
{
    const char *start = input->data;

    /* UTF-32 is left for the parser to name. */
    if (input->size < 2 || (input->size >= 4 && !start[2] && !start[3]))
        return NULL;
    if (memcmp(start, "\xFF\xFE", 2) == 0 || (start[0] && !start[1]))
        return "UTF-16LE";
    return memcmp(start, "\xFE\xFF", 2) == 0 || (!start[0] && start[1]) ? "UTF-16BE" : NULL;
}

tarn_status variant_input_decode_text(variant_input *input, tarn_error *err)
{
    const char *form = utf16_form(input);
    size_t room = input->size / 2 * 3;
    size_t left = input->size;
    char *from = input->data;
    iconv_t converter;
    bool is_decoded;
    char *text;
    char *to;

    if (!form)
        return TARN_OK;
    converter = iconv_open("UTF-8", form);
    if ((intptr_t)converter == -1)
        return cli_fail(err, TARN_ERR_INVALID, "%s is UTF-16; convert it to UTF-8", input->name);
    text = to = malloc(room);
    is_decoded = text && iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    if (!text)
        return cli_out_of_memory(err);
    variant_input_close(input);
    *input = (variant_input){input->name, text, (size_t)(to - text), false};
    if (!is_decoded)
        return cli_fail(err, TARN_ERR_INVALID, "%s is neither UTF-8 nor valid UTF-16", input->name);
    return TARN_OK;
}

tarn_status variant_input_blame(const variant_input *input, tarn_status status, tarn_error *err)
{
    tarn_error cause;

    if (status == TARN_OK)
        return status;
    cause = *err;
    /* Damaged bytes here are what the user passed in, not something that tarn has stored. */
    if (status == TARN_ERR_CORRUPT || status == TARN_ERR_UNSUPPORTED)
        status = TARN_ERR_INVALID;
    return cli_fail(err, status, "%s: %s", input->name, cause.message);
}
