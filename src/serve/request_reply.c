/* Responses, and the error body of Paimon's protocol. */
#include "serve/request.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void set_response(serve_request *request, unsigned code, char *text, size_t size)
{
    free(request->response.text);
    request->response = (serve_response){code, "application/json", text, size};
}

/* Consumes `json`. NULL when out of memory. */
static char *dump(json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);

    json_decref(json);
    return text;
}

tarn_status serve_reply_text(serve_request *request, char *text, size_t size, tarn_error *err)
{
    if (!text)
        return serve_out_of_memory(err);
    set_response(request, 200, text, size);
    return TARN_OK;
}

tarn_status serve_reply(serve_request *request, json_t *json, tarn_error *err)
{
    char *text = dump(json);

    return serve_reply_text(request, text, text ? strlen(text) : 0, err);
}

json_t *serve_json_text(const char *text, size_t size)
{
    json_t *json = json_stringn(text, size);
    char *ascii = json ? NULL : malloc(size + 1);

    if (!ascii)
        return json;
    for (size_t i = 0; i < size; i++)
        ascii[i] = (char)((unsigned char)text[i] < 0x80 ? text[i] : '?');
    json = json_stringn(ascii, size);
    free(ascii);
    return json;
}

/*
 * Java's client uses the message of a 400 as a format once, and that of a 501 twice, and a `%`
 * makes it throw another exception. Doubling it would show in other clients, so its full-width
 * form is sent.
 */
static json_t *message_json(unsigned code, const char *message)
{
    static const char WIDE_PERCENT[] = "\xEF\xBC\x85";
    json_t *plain = serve_json_text(message, strlen(message));
    size_t size = 0;

    if (!plain || (code != 400 && code != 501) || !strchr(message, '%'))
        return plain;
    char *text = calloc(json_string_length(plain), sizeof WIDE_PERCENT);

    for (const char *at = json_string_value(plain); text && *at; at++) {
        if (*at == '%')
            size = (size_t)(stpcpy(text + size, WIDE_PERCENT) - text);
        else
            text[size++] = *at;
    }
    json_t *json = json_string(text);

    json_decref(plain);
    free(text);
    return json;
}

/* Without the memory for a body, the code goes alone. */
static void set_error(serve_request *request, unsigned code, const char *resource_type,
                      tarn_str resource_name, const char *message)
{
    json_t *name =
        resource_name.size ? serve_json_text(resource_name.data, resource_name.size) : json_null();
    char *text = dump(json_pack("{s:i, s:o, s:s?, s:o}", "code", (int)code, "message",
                                message_json(code, message), "resourceType", resource_type,
                                "resourceName", name));

    set_response(request, code, text, text ? strlen(text) : 0);
}

tarn_status serve_reply_error(serve_request *request, unsigned code, const char *resource_type,
                              const char *resource_name, const char *format, ...)
{
    char message[2048];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    set_error(request, code, resource_type,
              (tarn_str){resource_name, resource_name ? strlen(resource_name) : 0}, message);
    return TARN_OK;
}

/* Clients send a request again after 503, so that is only for failures that changed nothing. */
static unsigned code_of(tarn_status status)
{
    switch (status) {
    case TARN_ERR_INVALID:
    case TARN_ERR_TYPE:
    case TARN_ERR_LIMIT:
    case TARN_ERR_NOT_EMPTY:
        return 400;
    case TARN_ERR_PERMISSION:
        return 403;
    case TARN_ERR_NOT_FOUND:
        return 404;
    case TARN_ERR_EXISTS:
    case TARN_ERR_CONFLICT:
        return 409;
    case TARN_ERR_UNSUPPORTED:
        return 501;
    case TARN_ERR_UNAVAILABLE:
    case TARN_ERR_LOCK_TIMEOUT:
    case TARN_ERR_CANCELLED:
        return 503;
    default:
        return 500;
    }
}

static const char *resource_type_of(tarn_object_kind kind)
{
    static const char *const TYPES[] = {
        [TARN_OBJECT_DATABASE] = "DATABASE",
        [TARN_OBJECT_TABLE] = "TABLE",
        [TARN_OBJECT_VIEW] = "VIEW",
        [TARN_OBJECT_DIALECT] = "DIALECT",
        [TARN_OBJECT_COLUMN] = "COLUMN",
        [TARN_OBJECT_SNAPSHOT] = "SNAPSHOT",
        [TARN_OBJECT_TAG] = "TAG",
        [TARN_OBJECT_BRANCH] = "BRANCH",
        [TARN_OBJECT_PARTITION] = "PARTITION",
    };

    return (size_t)kind < sizeof TYPES / sizeof *TYPES ? TYPES[kind] : NULL;
}

void serve_reply_failure(serve_request *request, tarn_status status, const tarn_error *err)
{
    set_error(request, code_of(status), resource_type_of(tarn_error_object_kind(err)),
              tarn_error_object_name(err), err->message);
}
