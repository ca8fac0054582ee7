package tarn.spark;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.PythonUDF;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Strategy$;

/** The filter that is sent to tarn. It holds of every row that Spark's condition keeps or fails on. */
record FileFilter(String text) {
    /** Empty if tarn could skip no more than Paimon does. */
    static Optional<FileFilter> of(Expression condition, Operands operands, boolean hasPrimaryKey) {
        if (!condition.deterministic()) {
            return Optional.empty(); // rand(1) would give other rows other numbers
        }
        Predicates predicates = new Predicates(operands);
        Failures failures = new Failures(operands);
        Set<Condition> failuresSoFar = new LinkedHashSet<>();
        List<Condition> clauses = new ArrayList<>();
        List<Expression> terms = inEvaluationOrder(condition);

        // Without a newer file, Spark may meet an old version of a row. It does not match, and must not fail.
        if (hasPrimaryKey) {
            terms.forEach(term -> failuresSoFar.addAll(failures.of(term)));
        }
        // A term may rule a file out only if neither it nor an earlier term can raise an error there.
        for (Expression term : terms) {
            failuresSoFar.addAll(failures.of(term));
            if (!(term instanceof IsNotNull)) {
                clauses.add(clause(term, failuresSoFar, predicates));
            }
        }
        // Generated code may leave these to the end.
        for (Expression term : terms) {
            if (term instanceof IsNotNull test && !isInferred(test, terms)) {
                clauses.add(clause(term, failuresSoFar, predicates));
            }
        }
        Condition filter = Condition.all(clauses);
        return filter.needsIndex() ? Optional.of(new FileFilter(filter.text())) : Optional.empty();
    }

    private static Condition clause(Expression term, Set<Condition> failures, Predicates predicates) {
        Set<Condition> others = new LinkedHashSet<>(failures);
        // Any test of a cast already keeps the files in which that cast may fail.
        predicates.testedOperand(term).ifPresent(operand -> others.remove(operand.fails()));
        return predicates.mayBe(true, term).or(Condition.any(others));
    }

    /** Spark adds such a test for the columns of other terms. It would only lengthen the filter. */
    private static boolean isInferred(IsNotNull test, List<Expression> terms) {
        return test.child() instanceof Attribute column
                && terms.stream().anyMatch(other -> other != test && other.references().contains(column));
    }

    /**
     * Spark evaluates first the terms that it can offer to a data source, and then the others. Those with a
     * subquery or a Python function see only the rows that pass all the rest, and are left out.
     */
    private static List<Expression> inEvaluationOrder(Expression condition) {
        List<Expression> terms = new ArrayList<>();
        addTerms(condition, terms);
        terms.removeIf(term -> term.exists(e -> e instanceof PlanExpression || e instanceof PythonUDF));
        terms.sort(Comparator.comparing(t -> DataSourceV2Strategy$.MODULE$.translateFilterV2(t).isEmpty()));
        return terms;
    }

    private static void addTerms(Expression condition, List<Expression> terms) {
        if (condition instanceof And and) {
            addTerms(and.left(), terms);
            addTerms(and.right(), terms);
        } else {
            terms.add(condition);
        }
    }
}
