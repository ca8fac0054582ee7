/* A filter from the JSON tree that docs/plan-endpoint.md describes. */
#ifndef TARN_SERVE_FILTER_TREE_H
#define TARN_SERVE_FILTER_TREE_H

#include <jansson.h>

#include <tarn/filter.h>

tarn_status serve_filter_from_tree(const json_t *tree, tarn_filter **out, tarn_error *err);

#endif
