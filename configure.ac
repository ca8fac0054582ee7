AC_PREREQ([2.69])
AC_INIT([tarn],
  m4_esyscmd_s([sed -n 's/^#define TARN_VERSION "\(.*\)"/\1/p' include/tarn/core.h]))
AC_CONFIG_SRCDIR([include/tarn/core.h])
AC_CONFIG_AUX_DIR([aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-pax -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_SYS_LARGEFILE
LT_INIT
PKG_PROG_PKG_CONFIG

tarn_requires="jansson >= 2.14, sqlite3 >= 3.35, libzstd, liblz4, zlib, libxxhash >= 0.8"
tarn_requires="$tarn_requires, expat, inih"
# These are loaded on first use, unless they are linked directly: see src/dynamic/library.h.
tarn_loads="libpq >= 14, libmd, snappy, libbrotlienc, libbrotlidec"

dnl TARN_OPTIONAL(name, pkg-config module, macro to define, what it is for)
AC_DEFUN([TARN_OPTIONAL], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $4])], [], [with_$1=auto])
  AS_IF([test "$with_$1" != no], [
    PKG_CHECK_EXISTS([$2], [
      with_$1=yes
      tarn_loads="$tarn_loads, $2"
      AC_DEFINE([$3], [1])
    ], [
      AS_IF([test "$with_$1" = yes], [AC_MSG_ERROR([$4 needs $2])])
      with_$1=no
    ])
  ])
])
TARN_OPTIONAL([mysql], [libmariadb >= 3.1], [HAVE_MARIADB], [MySQL and MariaDB])
TARN_OPTIONAL([libcurl], [libcurl >= 7.88], [HAVE_LIBCURL], [S3])

AC_ARG_ENABLE([direct-linking], [AS_HELP_STRING([--enable-direct-linking],
  [link every library, as a static program needs, and load none on first use])])
AS_IF([test "$enable_direct_linking" = yes], [
  tarn_requires="$tarn_requires, $tarn_loads"
  AC_DEFINE([TARN_LINK_DIRECTLY], [1])
], [AC_SEARCH_LIBS([dlopen], [dl])])

# Only the command needs it, so it is kept apart from the library's dependencies.
AC_ARG_WITH([microhttpd], [AS_HELP_STRING([--without-microhttpd], [leave out the server])],
  [], [with_microhttpd=auto])
AS_IF([test "$with_microhttpd" != no], [
  PKG_CHECK_MODULES([SERVE], [libmicrohttpd >= 0.9.71], [
    with_microhttpd=yes
    SERVE_CFLAGS="$SERVE_CFLAGS -DHAVE_MICROHTTPD"
    AS_IF([test "$enable_direct_linking" != yes], [SERVE_LIBS=])
  ], [
    AS_IF([test "$with_microhttpd" = yes], [AC_MSG_ERROR([the server needs libmicrohttpd])])
    with_microhttpd=no
  ])
])

PKG_CHECK_MODULES([DEPS], [$tarn_requires])
PKG_CHECK_MODULES([LOADED], [$tarn_loads])
AC_SUBST([TARN_REQUIRES], [$tarn_requires])

# Debian 12's CRoaring has no pkg-config file.
AC_CHECK_LIB([roaring], [roaring_bitmap_portable_deserialize_size],
  [DEPS_LIBS="$DEPS_LIBS -lroaring"], [AC_MSG_ERROR([deletion vectors need CRoaring])])

# The libraries' headers are not ours to warn about.
DEPS_CFLAGS=$(echo " $DEPS_CFLAGS $LOADED_CFLAGS" | sed 's/ -I/ -isystem /g')

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

# Messages are cut to their buffers on purpose. Only gcc has this warning.
AS_IF([$CC -Werror -Wformat-truncation -fsyntax-only -x c /dev/null 2>/dev/null],
  [AC_SUBST([GCC_WARNINGS], [-Wno-format-truncation])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

# The manual page and the completions come from running the command.
AM_CONDITIONAL([CAN_RUN], [test "$cross_compiling" != yes])

AC_CONFIG_FILES([Makefile tarn.pc])
AC_OUTPUT
AC_MSG_NOTICE([MySQL: $with_mysql; S3: $with_libcurl; server: $with_microhttpd; tests: $have_cmocka])
