/* What a test of one operand means for one value. Every faster path must agree with this. */
#include "base/text.h"
#include "filter/bound.h"

truth tarn__test_class(const bound_expr *test, stats_class class)
{
    if (test->kind == EXPR_IS_NULL)
        return truth_of(bound_is_null(test->operand, class));
    if (test->kind == EXPR_COMPARE && test->as.op == TARN_COMPARE_SAME)
        return TRUTH_FALSE; /* with a NULL literal, binding has made it IS NULL */
    return TRUTH_NULL;
}

static bool matches(const like_pattern *like, tarn_str text)
{
    if (text.size < like->prefix.size ||
        !str_equal((tarn_str){text.data, like->prefix.size}, like->prefix))
        return false;
    return like->is_prefix || tarn__like(text, like->text, like->escape);
}

truth tarn__test_value(const bound_expr *test, const tarn_value *value)
{
    if (test->kind == EXPR_IN)
        return tarn__value_set_test(test->as.set, value);
    if (test->kind == EXPR_LIKE && value->kind == TARN_VALUE_STRING)
        return truth_of(matches(test->as.like, value->as.string));
    if (test->kind == EXPR_COMPARE) {
        const tarn_value *literal = &test->operand->next->as.literal;

        if (value_kinds_compare(value->kind, literal->kind))
            return truth_of(compare_holds(test->as.op, tarn__value_compare(value, literal)));
    }
    return tarn__test_class(test, tarn__stats_class(value));
}
