/**
 * Filters: conditions on columns and Variant paths, for plans and scans.
 *
 *     payload.user.id = 42 AND payload.items[0].sku IN ('A-1', 'B-2')
 *
 * A filter comes from text or from a builder. It names columns but belongs to no table: names and
 * types are checked when it is given to a plan or a scan. docs/filters.md has the language.
 */
#ifndef TARN_FILTER_H
#define TARN_FILTER_H

#include <tarn/core.h>
#include <tarn/value.h>

TARN_BEGIN_DECLS

/** The longest text of a filter or a select list, in bytes. */
#define TARN_FILTER_MAX_TEXT ((size_t)64 << 20)
/** The deepest nesting of an expression. A chain of AND or of OR counts as one level. */
#define TARN_FILTER_MAX_DEPTH 256
/** The most names, path steps, literals and operators in one. */
#define TARN_FILTER_MAX_NODES 2000000

/** A filter. It never changes, so threads may share it. */
typedef struct tarn_filter tarn_filter;

/**
 * Parse `text`.
 *
 * Ownership: free `*out` with tarn_filter_free().
 * Errors: TARN_ERR_INVALID, with the line and column of a syntax error and a mark under it;
 *   TARN_ERR_LIMIT past the limits above.
 */
TARN_API tarn_status tarn_filter_parse(const char *text, tarn_filter **out, tarn_error *err);

/**
 * The filter as text, which lives as long as `filter`. It parses back to an equal filter; an
 * unknown term is spelled `UNKNOWN()`.
 */
TARN_API const char *tarn_filter_text(const tarn_filter *filter);

/**
 * Free a filter. Plans and scans copy what they need, so this is safe as soon as they have started.
 */
TARN_API void tarn_filter_free(tarn_filter *filter);

/**
 * Builds a filter from an engine's own expression tree.
 *
 * Each tarn_expr_* call copies its arguments and returns a node that the builder owns. A call that
 * fails returns NULL, and so does every call that is given NULL; tarn_filter_builder_finish()
 * reports the first failure, so nothing needs checking before it. A node may be used only once.
 * Use a builder from one thread at a time.
 *
 *     tarn_expr *id = tarn_expr_path(b, tarn_expr_column(b, "payload"), "$.user.id");
 *     tarn_expr *eq = tarn_expr_compare(b, TARN_COMPARE_EQ, id, tarn_expr_literal(b, &value));
 *     status = tarn_filter_builder_finish(b, eq, &filter, &err);
 */
typedef struct tarn_filter_builder tarn_filter_builder;

/** A node of an expression, which its builder owns. */
typedef struct tarn_expr tarn_expr;

/** The comparison operators. */
typedef enum tarn_compare {
    TARN_COMPARE_EQ = 1,
    TARN_COMPARE_NE = 2,
    TARN_COMPARE_LT = 3,
    TARN_COMPARE_LE = 4,
    TARN_COMPARE_GT = 5,
    TARN_COMPARE_GE = 6,
    /** `IS NOT DISTINCT FROM`: never NULL, and true of two NULLs. */
    TARN_COMPARE_SAME = 7
} tarn_compare;

/** Create a builder. Free it with tarn_filter_builder_free(). */
TARN_API tarn_status tarn_filter_builder_new(tarn_filter_builder **out, tarn_error *err);

/**
 * Make the filter whose condition is `root`. This empties the builder, whether it fails or not: its
 * nodes are gone, and it can build another filter or be freed.
 *
 * Ownership: free `*out` with tarn_filter_free(); it does not depend on the builder.
 * Errors: the first failure of any tarn_expr_* call: TARN_ERR_INVALID, _LIMIT or _NOMEM.
 */
TARN_API tarn_status tarn_filter_builder_finish(tarn_filter_builder *builder, tarn_expr *root,
                                                tarn_filter **out, tarn_error *err);

/** Free a builder, with any nodes that it still holds. Accepts NULL. */
TARN_API void tarn_filter_builder_free(tarn_filter_builder *builder);

/** A top-level column. `name` is taken as it is, with no quoting. */
TARN_API tarn_expr *tarn_expr_column(tarn_filter_builder *builder, const char *name);
/** `of['key']`: a field of a ROW, an entry of a MAP or a key of a Variant object. */
TARN_API tarn_expr *tarn_expr_key(tarn_filter_builder *builder, tarn_expr *of, const char *key);
/** `of[index]`: an element of an ARRAY or a Variant array, counting from 0. */
TARN_API tarn_expr *tarn_expr_index(tarn_filter_builder *builder, tarn_expr *of, uint32_t index);
/**
 * `of[]`: any element of an ARRAY or a Variant array. More steps may follow, this one too. The
 * comparison, IN, LIKE or IS NULL that has it is true if an element makes it true, else NULL if one
 * makes it NULL, else false; and NULL where there is no array.
 *
 * Since: 0.2
 */
TARN_API tarn_expr *tarn_expr_elements(tarn_filter_builder *builder, tarn_expr *of);
/** The keys and indexes of a Variant path such as `$.items[0].sku`, applied to `of`. */
TARN_API tarn_expr *tarn_expr_path(tarn_filter_builder *builder, tarn_expr *of, const char *path);
/**
 * `of::type`, where `type` is text such as "bigint". A value that does not cast is an error. As in
 * Spark, a bare "timestamp" is an instant; "timestamp_ntz" and Paimon's "TIMESTAMP(6)" are local.
 */
TARN_API tarn_expr *tarn_expr_cast(tarn_filter_builder *builder, tarn_expr *of, const char *type);
/** As tarn_expr_cast(), but a value that does not cast is NULL. */
TARN_API tarn_expr *tarn_expr_try_cast(tarn_filter_builder *builder, tarn_expr *of,
                                       const char *type);
/**
 * Mark `cast`, from tarn_expr_cast() or tarn_expr_try_cast(), as one that the engine does in a time
 * zone of its own. Plans and scans return every file and row that could match in any zone, and the
 * engine applies the real condition afterwards. As with tarn_expr_unknown(), the filter then raises
 * no cast error, and the node cannot be selected.
 *
 * Since: 0.2
 */
TARN_API tarn_expr *tarn_expr_any_zone(tarn_filter_builder *builder, tarn_expr *cast);
/**
 * `variant_kind(of)`: "number", "string", "boolean", "date", "time", "instant", "local timestamp",
 * "binary", "uuid", "object", "array" or "null". NULL for a missing path.
 *
 * Since: 0.2
 */
TARN_API tarn_expr *tarn_expr_variant_kind(tarn_filter_builder *builder, tarn_expr *of);

/**
 * `variant_type(of)`: as tarn_expr_variant_kind(), but a number is "integer", "decimal" or
 * "double", as it is stored. A float counts as a double.
 *
 * Since: 0.2
 */
TARN_API tarn_expr *tarn_expr_variant_type(tarn_filter_builder *builder, tarn_expr *of);

/** A constant. */
TARN_API tarn_expr *tarn_expr_literal(tarn_filter_builder *builder, const tarn_value *value);

/** `left op right`. */
TARN_API tarn_expr *tarn_expr_compare(tarn_filter_builder *builder, tarn_compare op,
                                      tarn_expr *left, tarn_expr *right);
/** `of IN (values)`. With no values it is false. */
TARN_API tarn_expr *tarn_expr_in(tarn_filter_builder *builder, tarn_expr *of,
                                 const tarn_value *values, size_t count);
/** `of LIKE pattern`. `escape` is one ASCII character, or 0 for none. */
TARN_API tarn_expr *tarn_expr_like(tarn_filter_builder *builder, tarn_expr *of, const char *pattern,
                                   char escape);

/** `of IS NULL`. For a Variant path it is true of a missing path and of a Variant null. */
TARN_API tarn_expr *tarn_expr_is_null(tarn_filter_builder *builder, tarn_expr *of);

/** `left AND right`. */
TARN_API tarn_expr *tarn_expr_and(tarn_filter_builder *builder, tarn_expr *left, tarn_expr *right);

/** `left OR right`. */
TARN_API tarn_expr *tarn_expr_or(tarn_filter_builder *builder, tarn_expr *left, tarn_expr *right);

/** `NOT of`. */
TARN_API tarn_expr *tarn_expr_not(tarn_filter_builder *builder, tarn_expr *of);

/**
 * `ANY(condition)`: true if one array element makes the whole of `condition` true. Its paths that
 * use tarn_expr_elements() must all go through the same arrays.
 *
 * Since: 0.2
 */
TARN_API tarn_expr *tarn_expr_any(tarn_filter_builder *builder, tarn_expr *condition);

/**
 * A condition that tarn cannot express, or whose casts differ from tarn's. It may be true, false or
 * NULL of any row, under NOT as well: plans and scans return every file and row that could match,
 * and the engine applies the real condition afterwards.
 */
TARN_API tarn_expr *tarn_expr_unknown(tarn_filter_builder *builder);

/** A select list that was built without text. It never changes, so threads may share it. */
typedef struct tarn_select tarn_select;

/**
 * Make a select list of `count` of the builder's nodes, for tarn_scan_options.select_list. This
 * empties the builder, as tarn_filter_builder_finish() does.
 *
 * `names` has each item's name, taken as it is. Where it or one of its entries is NULL, a column
 * keeps its name and any other item is named by its text. With no items, a scan gives batches that
 * have rows and no columns, as for `COUNT(*)`.
 *
 * Ownership: free `*out` with tarn_select_free(), which may be as soon as the scan has started.
 * Errors: as for tarn_filter_builder_finish().
 * Since: 0.2
 */
TARN_API tarn_status tarn_filter_builder_finish_select(tarn_filter_builder *builder,
                                                       tarn_expr *const *items,
                                                       const char *const *names, size_t count,
                                                       tarn_select **out, tarn_error *err);

/** Free a select list. Accepts NULL. Since: 0.2 */
TARN_API void tarn_select_free(tarn_select *select);

/** What tarn_quote() is to make of a text. */
typedef enum tarn_quote_kind {
    /** A column, an alias, a database, a table or a view: in backticks. */
    TARN_QUOTE_NAME = 1,
    /** A step of a path, to put after a column or another step: `['key']`. */
    TARN_QUOTE_KEY = 2,
    /** A string literal: `'text'`. */
    TARN_QUOTE_STRING = 3
} tarn_quote_kind;

/**
 * Quote `text`, so that in a filter or a select list it stands for itself, whatever it holds. A
 * quoted name also serves in a list of columns and in tarn_name_parse().
 *
 * Ownership: free `*out` with tarn_free().
 * Errors: TARN_ERR_INVALID if `text` is not UTF-8, or is an empty name.
 * Since: 0.2
 */
TARN_API tarn_status tarn_quote(tarn_quote_kind kind, const char *text, char **out,
                                tarn_error *err);

TARN_END_DECLS

#endif
