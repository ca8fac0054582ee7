/* Bytes spelled as text: hexadecimal, base64, percent escapes and JSON strings. */
#include "base/text.h"

#include "base/utf8.h"

static const char hex_digits[] = "0123456789abcdef";
static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

bool tarn__write_hex(tarn__buf *out, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    char *text = tarn__buf_extend(out, size * 2);

    for (size_t i = 0; text && i < size; i++) {
        text[2 * i] = hex_digits[bytes[i] >> 4];
        text[2 * i + 1] = hex_digits[bytes[i] & 15];
    }
    return text != NULL;
}

static bool read_hex_byte(tarn__buf *out, const char *pair)
{
    int high = hex_digit_value(pair[0]);
    int low = hex_digit_value(pair[1]);

    return high >= 0 && low >= 0 && tarn__buf_append_byte(out, (uint8_t)(high * 16 + low));
}

bool tarn__read_hex(tarn__buf *out, tarn_str text)
{
    if (text.size % 2)
        return false;
    for (size_t i = 0; i < text.size; i += 2)
        if (!read_hex_byte(out, text.data + i))
            return false;
    return true;
}

bool tarn__write_base64(tarn__buf *out, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    char *text = tarn__buf_extend(out, (size + 2) / 3 * 4);

    if (!text)
        return false;
    for (size_t i = 0; i < size; i += 3) {
        size_t left = size - i;
        uint32_t group = (uint32_t)bytes[i] << 16 | (left > 1 ? (uint32_t)bytes[i + 1] << 8 : 0) |
                         (left > 2 ? bytes[i + 2] : 0);

        for (size_t j = 0; j < 4; j++)
            *text++ = (char)(j <= left ? base64_digits[group >> (18 - 6 * j) & 63] : '=');
    }
    return true;
}

bool tarn__read_base64(tarn__buf *out, tarn_str text)
{
    uint32_t pending = 0;
    unsigned bits = 0;

    if (text.size % 4 == 0)
        for (int i = 0; i < 2 && text.size && text.data[text.size - 1] == '='; i++)
            text.size--;
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = text.data[i] ? strchr(base64_digits, text.data[i]) : NULL;

        if (!digit)
            return false;
        pending = pending << 6 | (uint32_t)(digit - base64_digits);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            if (!tarn__buf_append_byte(out, (uint8_t)(pending >> bits)))
                return false;
            pending &= (1U << bits) - 1;
        }
    }
    return bits < 6 && pending == 0;
}

bool tarn__percent_decode(tarn__buf *out, tarn_str text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != '%') {
            tarn__buf_append_byte(out, (uint8_t)text.data[i]);
            continue;
        }
        if (text.size - i < 3 || !read_hex_byte(out, text.data + i + 1))
            return false;
        i += 2;
    }
    return !out->failed;
}

bool tarn__percent_encode(tarn__buf *out, tarn_str text, const char *keep)
{
    for (size_t i = 0; i < text.size; i++) {
        uint8_t c = (uint8_t)text.data[i];

        if (ascii_is_letter(c) || ascii_is_digit(c) ||
            (c && (strchr("-._~", c) || strchr(keep, c))))
            tarn__buf_append_byte(out, c);
        else
            tarn__buf_printf(out, "%%%02X", c);
    }
    return !out->failed;
}

static void write_json_escape(tarn__buf *out, uint8_t c)
{
    static const char short_forms[] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n',  ['\f'] = 'f',
        ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\',
    };

    if (c >= 0x80)
        tarn__buf_append_text(out, "\xEF\xBF\xBD");
    else if (short_forms[c])
        tarn__buf_append(out, (char[]){'\\', short_forms[c]}, 2);
    else
        tarn__buf_printf(out, "\\u%04X", c);
}

bool tarn__write_json_string(tarn__buf *out, const char *text, size_t size)
{
    size_t written = 0;
    size_t at = 0;

    tarn__buf_append_byte(out, '"');
    while (at < size) {
        uint8_t c = (uint8_t)text[at];
        size_t plain = c >= 0x20 && c != '"' && c != '\\';
        uint32_t code_point;

        if (c >= 0x80)
            plain = tarn__utf8_decode(text + at, size - at, &code_point);
        at += plain;
        if (plain)
            continue;
        tarn__buf_append(out, text + written, at - written);
        write_json_escape(out, c);
        written = ++at;
    }
    if (written < size)
        tarn__buf_append(out, text + written, size - written);
    tarn__buf_append_byte(out, '"');
    return !out->failed;
}
