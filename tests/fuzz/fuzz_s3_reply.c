#include <stdlib.h>

#include "io/s3_reply.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* No reply may give a name that leads out of the directory. */
static tarn_status check_name(void *user, const char *name, tarn_file_kind kind, tarn_error *err)
{
    (void)user;
    (void)kind;
    (void)err;
    if (!*name || strchr(name, '/') || strcmp(name, "..") == 0)
        abort();
    return TARN_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tarn_str xml = {(const char *)data, size};
    tarn__buf text = {0};
    bool has_entries = false;
    int64_t range[3];

    (void)tarn__s3_read_listing(xml, "p/", check_name, NULL, &text, &has_entries, NULL);
    (void)tarn__xml_text(xml, "Code", &text, NULL);
    tarn__buf_clear(&text);
    if (tarn__buf_append(&text, data, size) && tarn__buf_text(&text) &&
        tarn__s3_read_range((char *)text.data, &range[0], &range[1], &range[2]) &&
        range[0] + range[1] > range[2])
        abort();
    tarn__buf_free(&text);
    return 0;
}
