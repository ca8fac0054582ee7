/* The libraries that libtarn loads on first use. */
#include "dynamic/codecs.h"
#include "dynamic/libcurl.h"
#include "dynamic/libmariadb.h"
#include "dynamic/libmd.h"
#include "dynamic/libpq.h"

DEFINE_LIBRARY(libpq, LIBPQ_FUNCTIONS, "libpq.so.5", "libpq5");
DEFINE_LIBRARY(libmd, LIBMD_FUNCTIONS, "libmd.so.0", "libmd0");
DEFINE_LIBRARY(libsnappy, LIBSNAPPY_FUNCTIONS, "libsnappy.so.1", "libsnappy1v5");
DEFINE_LIBRARY(libbrotlienc, LIBBROTLIENC_FUNCTIONS, "libbrotlienc.so.1", "libbrotli1");
DEFINE_LIBRARY(libbrotlidec, LIBBROTLIDEC_FUNCTIONS, "libbrotlidec.so.1", "libbrotli1");

#ifdef HAVE_MARIADB
DEFINE_LIBRARY(libmariadb, LIBMARIADB_FUNCTIONS, "libmariadb.so.3", "libmariadb3");
#endif

#ifdef HAVE_LIBCURL
DEFINE_LIBRARY(libcurl, LIBCURL_FUNCTIONS, "libcurl.so.4", "libcurl4");
#endif
