/* libcurl, for S3 and the services that hand out its credentials. */
#ifndef TARN_DYNAMIC_LIBCURL_H
#define TARN_DYNAMIC_LIBCURL_H

#ifdef HAVE_LIBCURL

/* Its type checks are macros that call the functions by name. */
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#include "dynamic/library.h"

/* clang-format off */
#define LIBCURL_FUNCTIONS(F) \
    F(curl_easy_cleanup) \
    F(curl_easy_getinfo) \
    F(curl_easy_header) \
    F(curl_easy_init) \
    F(curl_easy_setopt) \
    F(curl_easy_strerror) \
    F(curl_global_init) \
    F(curl_multi_add_handle) \
    F(curl_multi_cleanup) \
    F(curl_multi_info_read) \
    F(curl_multi_init) \
    F(curl_multi_perform) \
    F(curl_multi_poll) \
    F(curl_multi_remove_handle) \
    F(curl_slist_append) \
    F(curl_slist_free_all)
/* clang-format on */

DECLARE_LIBRARY(libcurl, LIBCURL_FUNCTIONS);

#endif
#endif
