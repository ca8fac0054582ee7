/*
 * Finds a data file whose writer spelled its partition's folder in another way than layout.h does.
 *
 * pypaimon writes `p=2024-03-05` for Java's `p=19787`, and escapes nothing. A JDK before 19 prints
 * some doubles with more digits. A TIMESTAMP_LTZ that is cast to text is in the JVM's time zone.
 * Integers and plain text have one spelling, and cost no I/O. For other values the first few local
 * files are looked for where they should be. After that the parent folder is listed once, and files
 * are looked for one by one only if it holds a second spelling.
 */
#ifndef TARN_PAIMON_FOLDER_SEARCH_H
#define TARN_PAIMON_FOLDER_SEARCH_H

#include "base/map.h"
#include "paimon/layout.h"

/* Starts zeroed. It serves one layout, and knows of no folder that is made after its first use. */
typedef struct folder_search {
    tarn__map folders;    /* the path of every folder that a listing has shown */
    tarn__map parents;    /* the folders that have been listed */
    tarn__buf strangers;  /* for each parent, a tarn__buf of its oddly spelled folders */
    tarn__map partitions; /* as stored */
    tarn__buf places;     /* for each partition, the range of `paths` where its files may lie */
    tarn__buf paths;      /* tarn_str, each ending in '/' */
    tarn__buf text;
    size_t direct_looks;
    bool is_top_regular; /* the first column's folders are listed, and none is oddly spelled */
    tarn__arena arena;
} folder_search;

/*
 * Set `path` to where the entry's file is, followed by a NUL; if it is nowhere, to where it should
 * be. `is_astray`, which may be NULL, says whether that is not the layout's path.
 */
tarn_status tarn__folder_search_find(folder_search *search, tarn_io *io, table_layout *layout,
                                     const manifest_entry *entry, tarn__buf *path, bool *is_astray,
                                     tarn_error *err);

/*
 * Whether the search has found that a partition's files, but for external ones, can only be where
 * the layout puts them. `path` is what it gave for one of them. This does no I/O.
 */
bool tarn__folder_search_is_settled(const folder_search *search, table_layout *layout,
                                    tarn_bytes partition, const char *path);

/* Leaves it zeroed. */
void tarn__folder_search_free(folder_search *search);

#endif
