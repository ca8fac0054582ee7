#include "load/text_source.h"

#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/bytes.h"
#include "base/encoding.h"

#define READ_SIZE ((size_t)128 << 10)
#define SIGNATURE_SIZE 4
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

struct text_source {
    tarn_read_fn read;
    void *user;
    bool is_started;
    bool has_read_all;
    bool has_ended; /* nothing more comes of unpacking */

    bool is_gzip;
    bool is_in_member; /* or in a frame of zstd */
    z_stream gzip;
    ZSTD_DStream *zstd;
    ZSTD_inBuffer zstd_input;
    tarn__buf packed;

    text_encoding encoding;
    tarn__buf undecoded;
};

static const struct {
    const char *signature;
    const char *advice;
} other_formats[] = {
    {"PAR1",
     "it is Parquet, which is loaded only from a plain file, not from a pipe or an archive"},
    {"PK\3\4", "it is a zip archive; unpack it first"},
    {"ORC", "it is an ORC file; convert it to Parquet first"},
    {"Obj\1", "it is an Avro file; convert it to Parquet or JSON first"},
    {"\xFD\x37zX", "it is compressed with xz; pipe it through `xz -dc`"},
    {"BZh", "it is compressed with bzip2; pipe it through `bzip2 -dc`"},
};

tarn_status tarn__text_source_new(tarn_read_fn read, void *user, text_source **out, tarn_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return tarn__out_of_memory(err);
    **out = (text_source){.read = read, .user = user};
    return TARN_OK;
}

void tarn__text_source_free(text_source *source)
{
    if (!source)
        return;
    if (source->is_gzip)
        inflateEnd(&source->gzip);
    ZSTD_freeDStream(source->zstd);
    tarn__buf_free(&source->packed);
    tarn__buf_free(&source->undecoded);
    free(source);
}

/* These append at most `limit` bytes, and perhaps none. */

static tarn_status read_raw(text_source *source, tarn__buf *out, size_t limit, tarn_error *err)
{
    size_t size = 0;
    tarn_status status;

    if (source->has_read_all)
        return TARN_OK;
    if (!tarn__buf_reserve(out, limit))
        return tarn__out_of_memory(err);
    status = source->read(source->user, out->data + out->size, limit, &size, err);
    if (status == TARN_OK)
        out->size += MIN_OF(size, limit);
    source->has_read_all = size == 0;
    return status;
}

static tarn_status unpack_gzip(text_source *source, tarn__buf *out, size_t limit, tarn_error *err)
{
    z_stream *gzip = &source->gzip;
    tarn_status status = TARN_OK;
    int code;

    if (gzip->avail_in == 0) {
        tarn__buf_clear(&source->packed);
        status = read_raw(source, &source->packed, READ_SIZE, err);
        gzip->next_in = source->packed.data;
        gzip->avail_in = (uInt)source->packed.size;
    }
    /* Some tools pad a file with zeros to a whole block. */
    for (; !source->is_in_member && gzip->avail_in > 0 && *gzip->next_in == 0; gzip->avail_in--)
        gzip->next_in++;
    if (status != TARN_OK || (gzip->avail_in == 0 && !source->is_in_member)) {
        source->has_ended = source->has_read_all;
        return status;
    }
    if (!tarn__buf_reserve(out, limit))
        return tarn__out_of_memory(err);
    gzip->next_out = out->data + out->size;
    gzip->avail_out = (uInt)limit;
    code = inflate(gzip, Z_NO_FLUSH);
    out->size += limit - gzip->avail_out;
    source->is_in_member = code != Z_STREAM_END;
    if (code == Z_STREAM_END) /* another member may follow */
        code = inflateReset(gzip);
    if (code == Z_MEM_ERROR)
        return tarn__out_of_memory(err);
    if (code != Z_OK)
        return tarn__fail(err, TARN_ERR_INVALID, "the gzip data is %s",
                          code == Z_BUF_ERROR ? "cut short" : "damaged");
    return TARN_OK;
}

static tarn_status unpack_zstd(text_source *source, tarn__buf *out, size_t limit, tarn_error *err)
{
    ZSTD_inBuffer *input = &source->zstd_input;
    ZSTD_outBuffer output;
    size_t code;

    if (input->pos == input->size) {
        tarn_status status;

        tarn__buf_clear(&source->packed);
        status = read_raw(source, &source->packed, READ_SIZE, err);
        *input = (ZSTD_inBuffer){source->packed.data, source->packed.size, 0};
        source->has_ended = input->size == 0 && !source->is_in_member;
        if (status != TARN_OK || source->has_ended)
            return status;
    }
    if (!tarn__buf_reserve(out, limit))
        return tarn__out_of_memory(err);
    output = (ZSTD_outBuffer){out->data + out->size, limit, 0};
    code = ZSTD_decompressStream(source->zstd, &output, input);
    if (ZSTD_getErrorCode(code) == ZSTD_error_memory_allocation)
        return tarn__out_of_memory(err);
    if (ZSTD_isError(code))
        return tarn__fail(err, TARN_ERR_INVALID, "the zstd data cannot be read: %s",
                          ZSTD_getErrorName(code));
    out->size += output.pos;
    source->is_in_member = code != 0;
    if (source->is_in_member && input->size == 0 && output.pos == 0)
        return tarn__fail(err, TARN_ERR_INVALID, "the zstd data is cut short");
    return TARN_OK;
}

static tarn_status unpack(text_source *source, tarn__buf *out, size_t limit, tarn_error *err)
{
    tarn_status status;

    if (source->is_gzip)
        return unpack_gzip(source, out, limit, err);
    if (source->zstd)
        return unpack_zstd(source, out, limit, err);
    status = read_raw(source, out, limit, err);
    source->has_ended = source->has_read_all;
    return status;
}

static tarn_status read_signature(text_source *source, tarn_error *err)
{
    tarn_status status = TARN_OK;

    while (status == TARN_OK && source->undecoded.size < SIGNATURE_SIZE && !source->has_ended)
        status = unpack(source, &source->undecoded, READ_SIZE, err);
    return status;
}

static bool starts_with_bytes(const tarn__buf *buf, const char *signature)
{
    return buf->size >= strlen(signature) && memcmp(buf->data, signature, strlen(signature)) == 0;
}

static void drop_start(tarn__buf *buf, size_t size)
{
    buf->size -= size;
    if (size)
        memmove(buf->data, buf->data + size, buf->size);
}

/* pzstd starts with a frame that is to be skipped. */
static bool starts_with_zstd(const tarn__buf *buf)
{
    uint32_t magic = buf->size >= SIGNATURE_SIZE ? load_u32(buf->data) : 0;

    return magic == ZSTD_MAGICNUMBER ||
           (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

/* If what has been read is compressed, read the signature of what it holds. */
static tarn_status start_unpacking(text_source *source, tarn_error *err)
{
    bool is_zstd = starts_with_zstd(&source->undecoded);

    if (!is_zstd && !starts_with_bytes(&source->undecoded, "\x1F\x8B"))
        return TARN_OK;
    source->packed = source->undecoded;
    source->undecoded = (tarn__buf){0};
    source->has_ended = false;
    if (is_zstd) {
        source->zstd_input = (ZSTD_inBuffer){source->packed.data, source->packed.size, 0};
        source->zstd = ZSTD_createDStream();
    } else {
        source->gzip.next_in = source->packed.data;
        source->gzip.avail_in = (uInt)source->packed.size;
        source->is_gzip = inflateInit2(&source->gzip, GZIP_WINDOW_BITS) == Z_OK;
    }
    return source->zstd || source->is_gzip ? read_signature(source, err) : tarn__out_of_memory(err);
}

static tarn_status start(text_source *source, tarn_error *err)
{
    size_t mark_size = 0;
    tarn_status status = read_signature(source, err);

    source->is_started = true;
    if (status == TARN_OK)
        status = start_unpacking(source, err);
    if (status != TARN_OK)
        return status;
    for (size_t i = 0; i < COUNT_OF(other_formats); i++)
        if (starts_with_bytes(&source->undecoded, other_formats[i].signature))
            return tarn__fail(err, TARN_ERR_INVALID, "%s", other_formats[i].advice);
    source->encoding =
        tarn__detect_encoding(source->undecoded.data, source->undecoded.size, &mark_size);
    if (source->encoding == ENCODING_UTF32)
        return tarn__fail(err, TARN_ERR_INVALID, "it is in UTF-32; save it as UTF-8");
    drop_start(&source->undecoded, mark_size);
    return TARN_OK;
}

static tarn_status decode(text_source *source, tarn__buf *text, tarn_error *err)
{
    tarn__buf *undecoded = &source->undecoded;
    size_t used = undecoded->size;
    tarn_status status = TARN_OK;

    if (source->encoding != ENCODING_UTF8)
        status = tarn__utf16_to_utf8(undecoded->data, undecoded->size, source->encoding, text,
                                     &used, err);
    else if (!tarn__buf_append(text, undecoded->data, used))
        status = tarn__out_of_memory(err);
    if (status != TARN_OK)
        return status;
    drop_start(undecoded, used);
    if (source->has_ended && undecoded->size > 0)
        return tarn__fail(err, TARN_ERR_INVALID, "the UTF-16 text ends in half a character");
    return TARN_OK;
}

tarn_status tarn__text_source_fill(text_source *source, tarn__buf *text, size_t size,
                                   bool *has_ended, tarn_error *err)
{
    tarn_status status = source->is_started ? TARN_OK : start(source, err);

    if (status == TARN_OK)
        status = decode(source, text, err);
    while (status == TARN_OK && text->size < size && !source->has_ended) {
        if (source->encoding == ENCODING_UTF8) {
            status = unpack(source, text, size - text->size, err);
        } else {
            status = unpack(source, &source->undecoded, READ_SIZE, err);
            if (status == TARN_OK)
                status = decode(source, text, err);
        }
    }
    *has_ended = source->has_ended;
    return status;
}
