/*
 * A record of concurrent calls on a few names, and a judge of it.
 *
 * The judge looks for an order of the calls, one at a time, that keeps every call after those that
 * had returned before it began, that gives each the status that it really had, and that ends in
 * the state that the catalog really has. If there is one, no name was given twice and no
 * acknowledged change was lost.
 */
#ifndef TARN_TESTS_RACE_HISTORY_H
#define TARN_TESTS_RACE_HISTORY_H

#include <tarn/core.h>

#define NAME_COUNT 4
#define FEATURE_COUNT 2
#define PROCESS_COUNT 8

typedef enum owner {
    OWNER_NONE,
    OWNER_TABLE,
    OWNER_VIEW
} owner;

/* A feature is a table's column or a view's dialect. */
typedef struct slot {
    uint32_t token; /* the call that created or last replaced it */
    uint16_t owner;
    uint16_t features; /* a bit each */
} slot;

typedef struct world {
    slot slots[NAME_COUNT];
} world;

typedef enum verb {
    VERB_CREATE,
    VERB_REPLACE,
    VERB_RENAME,
    VERB_ADD_FEATURE,
    VERB_DROP_FEATURE,
    VERB_DROP,
    VERB_COUNT
} verb;

typedef struct race_call {
    verb verb;
    owner kind;
    unsigned name;
    unsigned new_name;
    unsigned feature;
    uint32_t token;

    size_t process;
    tarn_status status;
    size_t began; /* ticks of one counter, from 0, that all processes share */
    size_t ended;
} race_call;

/* Whether a status is one that a call can have when nothing is broken. */
bool is_expected_status(tarn_status status);

/* Calls with other statuses are taken to have done nothing. */
bool is_explicable(const race_call *calls, size_t count, const world *final);

#endif
