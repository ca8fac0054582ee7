/*
 * Reassembly of the usual row, written straight into the output. The row keeps its own metadata,
 * so its untyped parts are checked and then copied whole. A row that is large, damaged or unusual
 * is turned down with no reason, and is left to the builder in assemble.c.
 */
#ifndef TARN_VARIANT_QUICK_ASSEMBLE_H
#define TARN_VARIANT_QUICK_ASSEMBLE_H

#include "variant/layout.h"

typedef struct quick_assembler quick_assembler;

/* `root` has metadata, and outlives the result. NULL when out of memory. */
quick_assembler *tarn__quick_assembler_new(const layout_node *root);
void tarn__quick_assembler_free(quick_assembler *quick);

/*
 * Start on a column of the root's type, whose typed strings are valid UTF-8. Its buffers are given
 * room to be read past their ends. False when out of memory.
 */
bool tarn__quick_assembler_start(quick_assembler *quick, tarn_column *shredded);

/* Whether the column's `metadata` and `value`, as they are, make a valid and sorted Variant one. */
bool tarn__quick_assembler_is_plain(quick_assembler *quick);

/* Append the value of a row to `out`. False, with nothing appended, if it is turned down. */
bool tarn__quick_assemble(quick_assembler *quick, size_t row, tarn__buf *out);

/* Whether either of those two has said no for want of memory. */
bool tarn__quick_assembler_ran_out(const quick_assembler *quick);

#endif
