package tarn.spark;

import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A condition in tarn's filter language.
 *
 * @param isDisjunction whether it needs parentheses inside an AND
 * @param needsIndex whether tarn's index can skip files by it that Paimon's own statistics cannot
 */
record Condition(String text, boolean isDisjunction, boolean needsIndex) {
    static final Condition TRUE = new Condition("TRUE", false, false);
    static final Condition FALSE = new Condition("FALSE", false, false);

    static Condition test(String text, boolean needsIndex) {
        return new Condition(text, false, needsIndex);
    }

    static Condition all(Collection<Condition> terms) {
        List<Condition> left = terms.stream().filter(term -> !term.equals(TRUE)).distinct().toList();
        if (left.contains(FALSE)) {
            return FALSE;
        }
        if (left.size() <= 1) {
            return left.isEmpty() ? TRUE : left.get(0);
        }
        String text = left.stream()
                .map(term -> term.isDisjunction ? "(" + term.text + ")" : term.text)
                .collect(Collectors.joining(" AND "));
        return new Condition(text, false, left.stream().anyMatch(Condition::needsIndex));
    }

    static Condition any(Collection<Condition> terms) {
        List<Condition> left = terms.stream().filter(term -> !term.equals(FALSE)).distinct().toList();
        if (left.contains(TRUE)) {
            return TRUE;
        }
        if (left.size() <= 1) {
            return left.isEmpty() ? FALSE : left.get(0);
        }
        String text = left.stream().map(Condition::text).collect(Collectors.joining(" OR "));
        return new Condition(text, true, left.stream().anyMatch(Condition::needsIndex));
    }

    Condition or(Condition other) {
        return any(List.of(this, other));
    }
}
