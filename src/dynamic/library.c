#include "dynamic/library.h"

#ifdef TARN_LINK_DIRECTLY

tarn_status tarn__library_load(dynamic_library *library, const char *purpose, tarn_error *err)
{
    (void)library;
    (void)purpose;
    (void)err;
    return TARN_OK;
}

#else

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* A library is never closed: several of them register handlers that run at exit. */
static void *open_library(const char *file)
{
    char carried[128];

    /* The wheel carries its own copies beside this code: see tools/build-wheel. */
    (void)snprintf(carried, sizeof carried, "$ORIGIN/tarn-%s", file);
    void *handle = dlopen(carried, RTLD_LAZY);

    return handle ? handle : dlopen(file, RTLD_LAZY);
}

static bool find_functions(const dynamic_library *library, void *handle)
{
    char *slot = library->functions;

    for (const char *name = library->names; *name; name += strlen(name) + 1) {
        void *function = dlsym(handle, name);

        if (!function)
            return false;
        memcpy(slot, (const void *)&function, sizeof function);
        slot += sizeof function;
    }
    return true;
}

tarn_status tarn__library_load(dynamic_library *library, const char *purpose, tarn_error *err)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    if (library->is_loaded)
        return TARN_OK;
    void *handle = open_library(library->file);

    pthread_mutex_lock(&mutex);
    if (handle && !library->is_loaded)
        library->is_loaded = find_functions(library, handle);
    pthread_mutex_unlock(&mutex);
    if (library->is_loaded)
        return TARN_OK;
    tarn_error_set(err, TARN_ERR_UNSUPPORTED, "%s needs %s: %s the package %s (%s)", purpose,
                   library->file, handle ? "upgrade" : "install", library->package, dlerror());
    return TARN_ERR_UNSUPPORTED;
}

#endif
