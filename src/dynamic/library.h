/*
 * Shared libraries that are loaded on first use, because loading them all takes longer than most
 * commands do. A library is a struct of function pointers, declared from a list of names:
 *
 *     #define LIBPQ_FUNCTIONS(F) F(PQclear) F(PQfinish)
 *     DECLARE_LIBRARY(libpq, LIBPQ_FUNCTIONS);                             in a header
 *     DEFINE_LIBRARY(libpq, LIBPQ_FUNCTIONS, "libpq.so.5", "libpq5");      in one source file
 *
 *     status = LOAD_LIBRARY(libpq, "PostgreSQL", err);
 *     if (status == TARN_OK)
 *         tarn__libpq.PQclear(result);
 *
 * With TARN_LINK_DIRECTLY the linker fills the pointers, and loading does nothing.
 * This folder uses only public headers, so the command and the server may include it too.
 */
#ifndef TARN_DYNAMIC_LIBRARY_H
#define TARN_DYNAMIC_LIBRARY_H

#include <stdatomic.h>

#include <tarn/core.h>

typedef struct dynamic_library {
    const char *file;
    const char *package; /* Debian's name for it */
    const char *names;   /* each ends in a NUL, and an empty one ends the list */
    void *functions;     /* a struct with one function pointer for each name */
    atomic_bool is_loaded;
} dynamic_library;

/* TARN_ERR_UNSUPPORTED, naming `purpose` and the package, if the library is missing or too old.
 * Any thread may call it, and it costs nothing after the first success. */
tarn_status tarn__library_load(dynamic_library *library, const char *purpose, tarn_error *err);

#define LOAD_LIBRARY(name, purpose, err) tarn__library_load(&tarn__##name##_library, purpose, err)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define LIBRARY_MEMBER(function) __typeof__(function) *function;

#define DECLARE_LIBRARY(name, FUNCTIONS)                                                           \
    extern struct name##_functions {                                                               \
        FUNCTIONS(LIBRARY_MEMBER)                                                                  \
    } tarn__##name;                                                                                \
    extern dynamic_library tarn__##name##_library

#ifdef TARN_LINK_DIRECTLY
#define LIBRARY_ADDRESS(function) function,
#define DEFINE_LIBRARY(name, FUNCTIONS, file, package)                                             \
    struct name##_functions tarn__##name = {FUNCTIONS(LIBRARY_ADDRESS)};                           \
    dynamic_library tarn__##name##_library = {file, package, .is_loaded = true}
#else
#define LIBRARY_NAME(function) #function "\0"
#define DEFINE_LIBRARY(name, FUNCTIONS, file, package)                                             \
    struct name##_functions tarn__##name;                                                          \
    dynamic_library tarn__##name##_library = {file, package, FUNCTIONS(LIBRARY_NAME), &tarn__##name}
#endif

#endif
