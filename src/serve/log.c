#include "serve/log.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

void serve_log(const char *format, ...)
{
    char message[2048];
    char line[PIPE_BUF]; /* so that a line reaches a pipe whole */
    struct timespec now = {0};
    struct tm utc = {0};
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    (void)clock_gettime(CLOCK_REALTIME, &now);
    (void)gmtime_r(&now.tv_sec, &utc);
    size_t size = strftime(line, sizeof line, "%Y-%m-%dT%H:%M:%S", &utc);

    size += (size_t)snprintf(line + size, sizeof line - size, ".%03ldZ ", now.tv_nsec / 1000000);
    for (const char *at = message; *at && size + sizeof "\\xNN\n" <= sizeof line; at++) {
        if (*at >= ' ' && *at <= '~' && *at != '\\')
            line[size++] = *at;
        else
            size +=
                (size_t)snprintf(line + size, sizeof line - size, "\\x%02x", (unsigned char)*at);
    }
    line[size++] = '\n';
    (void)fwrite(line, 1, size, stderr);
}

double serve_seconds(void)
{
    struct timespec now = {0};

    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
