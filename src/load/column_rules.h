/* How a load fills the columns that do not simply come from its input. */
#ifndef TARN_LOAD_COLUMN_RULES_H
#define TARN_LOAD_COLUMN_RULES_H

#include "load/key_map.h"
#include "write/writer_state.h"

typedef enum rule_kind {
    RULE_INPUT,      /* the input's value, or NULL */
    RULE_EXPRESSION, /* in place of the input's value */
    RULE_PARTITION,  /* a constant, which the input may repeat but not contradict */
    RULE_FOLDER      /* a constant, for the rows that have no value of their own */
} rule_kind;

typedef struct column_rule {
    rule_kind kind;
    const char *text; /* the expression, or the constant as it was spelled */
    tarn_value constant;
    const char *fault; /* why a folder's value does not fit, which matters only if it is needed */
} column_rule;

/* For one input. It never changes once read, so threads may share it. */
typedef struct column_rules {
    const tarn_type *columns;
    column_rule *rules; /* one for each column */
    bool fills_any;
    key_map keys; /* of the columns as a JSON record has them: those with a rule may be NULL */
    tarn_date_order date_order;
    tarn__arena arena;
} column_rules;

/* `path` is the input's, or NULL if it is no file. Free `*out` even after a failure. */
tarn_status tarn__column_rules_read(tarn_writer *writer, const tarn_load_options *options,
                                    const char *path, bool is_json, column_rules *out,
                                    tarn_error *err);
void tarn__column_rules_free(column_rules *rules);

/* A column by its exact name. If there is none, `purpose` ends the message: "to load into". */
tarn_status tarn__column_rules_find(const tarn_type *columns, const char *name, const char *purpose,
                                    size_t *out, tarn_error *err);

#endif
