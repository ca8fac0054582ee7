package tarn.spark;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.StartsWith;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import scala.jdk.javaapi.CollectionConverters;
import tarn.spark.Operands.Operand;
import tarn.spark.Operands.Source;

/** Translates Catalyst's predicates. One that it does not know may be true, and may be false, of any row. */
final class Predicates {
    private static final Map<String, String> MIRRORED =
            Map.of("=", "=", "<=>", "<=>", "<", ">", "<=", ">=", ">", "<", ">=", "<=");

    /** An operand, and what follows it in a test, such as {@code = 42}. */
    private record Test(Operand operand, String rest, boolean isEquality) {
    }

    private final Operands operands;

    Predicates(Operands operands) {
        this.operands = operands;
    }

    /** A condition that holds of every row for which Spark's {@code predicate} comes to {@code outcome}. */
    Condition mayBe(boolean outcome, Expression predicate) {
        if (predicate instanceof Not not) {
            return mayBe(!outcome, not.child());
        }
        if (predicate instanceof IsNotNull test) {
            return mayBe(!outcome, new IsNull(test.child()));
        }
        if (predicate instanceof And || predicate instanceof Or) {
            List<Condition> sides = CollectionConverters.asJava(predicate.children()).stream()
                    .map(side -> mayBe(outcome, side)).toList();
            return (predicate instanceof And) == outcome ? Condition.all(sides) : Condition.any(sides);
        }
        if (predicate instanceof Literal literal) {
            return Boolean.valueOf(outcome).equals(literal.value()) ? Condition.TRUE : Condition.FALSE;
        }
        Optional<Test> test = outcome && predicate instanceof Like like ? likePrefix(like) : test(predicate);
        return test.map(known -> condition(outcome, known)).orElse(Condition.TRUE);
    }

    /** The operand of a predicate that is a single test. */
    Optional<Operand> testedOperand(Expression predicate) {
        if (predicate instanceof IsNotNull test) {
            return operands.operand(test.child());
        }
        return predicate instanceof Not not ? testedOperand(not.child()) : test(predicate).map(Test::operand);
    }

    private static Condition condition(boolean outcome, Test test) {
        Operand operand = test.operand;
        boolean usesBloomFilter = operand.source() == Source.COLUMN && test.isEquality && outcome;
        String text = (outcome ? "" : "NOT ") + operand.text() + " " + test.rest;
        return Condition.test(text, usesBloomFilter || operand.source() == Source.PATH).or(operand.differs());
    }

    private Optional<Test> test(Expression predicate) {
        if (predicate instanceof BinaryComparison comparison && MIRRORED.containsKey(comparison.symbol())) {
            return comparison.left() instanceof Literal
                    ? comparison(comparison.right(), MIRRORED.get(comparison.symbol()), comparison.left())
                    : comparison(comparison.left(), comparison.symbol(), comparison.right());
        }
        if (predicate instanceof In in) {
            List<Expression> list = CollectionConverters.asJava(in.list());
            return list.stream().allMatch(Literal.class::isInstance)
                    ? membership(in.value(), list.stream().map(item -> ((Literal) item).value()).toList())
                    : Optional.empty();
        }
        if (predicate instanceof InSet in) {
            return membership(in.child(), CollectionConverters.asJava(in.hset()));
        }
        if (predicate instanceof StartsWith starts) {
            return string(starts.right()).flatMap(prefix -> prefix(starts.left(), prefix));
        }
        if (predicate instanceof IsNull test) {
            return nullTest(test.child());
        }
        return operands.operand(predicate).map(operand -> new Test(operand, "= TRUE", false));
    }

    private Optional<Test> comparison(Expression left, String symbol, Expression right) {
        if (!(right instanceof Literal literal)) {
            return Optional.empty();
        }
        boolean isEquality = symbol.equals("=") || symbol.equals("<=>");
        return Literals.format(literal.value(), literal.dataType()).flatMap(value ->
                operands.operand(left).map(operand -> new Test(operand, symbol + " " + value, isEquality)));
    }

    private Optional<Test> membership(Expression value, Collection<Object> members) {
        List<String> texts = new ArrayList<>();
        for (Object member : members) {
            Optional<String> text = Literals.format(member, value.dataType());
            if (text.isEmpty() || isZeroOrNaN(member)) {
                return Optional.empty();
            }
            texts.add(text.get());
        }
        texts.sort(null); // equal sets give equal filters, so Spark can still share their scans
        String list = "IN (" + String.join(", ", texts) + ")";
        return operands.operand(value).filter(operand -> !texts.isEmpty())
                .map(operand -> new Test(operand, list, true));
    }

    /** Spark looks a long list up in a hash set, whose idea of equality for these is not that of SQL. */
    private static boolean isZeroOrNaN(Object value) {
        return (value instanceof Float || value instanceof Double)
                && !(Math.abs(((Number) value).doubleValue()) > 0);
    }

    /** A test that is true wherever the pattern matches, and elsewhere too. */
    private Optional<Test> likePrefix(Like like) {
        String special = "[%_]|" + Pattern.quote(String.valueOf(like.escapeChar()));
        return string(like.right()).flatMap(pattern -> prefix(like.left(), pattern.split(special, 2)[0]));
    }

    private Optional<Test> prefix(Expression value, String prefix) {
        String pattern = Literals.quote(prefix.replaceAll("[%_!]", "!$0") + "%");
        return operands.operand(value).filter(operand -> value.dataType().equals(DataTypes.StringType))
                .map(operand -> new Test(operand, "LIKE " + pattern + " ESCAPE '!'", false));
    }

    private Optional<Test> nullTest(Expression value) {
        // For Spark a Variant null is not NULL. For tarn that holds of a whole column, but not of a path.
        Optional<Operand> variant = operands.path(value).map(path -> value instanceof AttributeReference
                ? new Operand(path.text(), Source.COLUMN, Condition.FALSE, Condition.FALSE)
                : new Operand("variant_kind(" + path.text() + ")", Source.PATH, Condition.FALSE,
                        Condition.FALSE));
        return variant.or(() -> operands.operand(value)).map(operand -> new Test(operand, "IS NULL", false));
    }

    private static Optional<String> string(Expression expression) {
        return expression instanceof Literal literal && literal.value() instanceof UTF8String string
                ? Literals.text(string)
                : Optional.empty();
    }
}
