/* Each change to a catalog, as a scene: how to set it up, and how to make it. */
#ifndef TARN_TESTS_CRASH_SCENES_H
#define TARN_TESTS_CRASH_SCENES_H

#include "support/catalogs.h"

typedef struct scene {
    const char *name;
    tarn_status (*act)(tarn_catalog *catalog);
    bool has_table; /* d.t, with a data file */
    bool has_view;  /* d.v */
    bool is_on_object_store;
    bool is_two_changes; /* so it can stop between them */
} scene;

extern const scene scenes[];
extern const size_t scene_count;

const scene *scene_named(const char *name);

/* Empty the catalog and its warehouse, and put in what the scene needs. */
void scene_set(const scene *play, test_site *site);

/* All that a reader can see of the catalog, data files included. */
const char *describe_catalog(const test_site *site);

#endif
