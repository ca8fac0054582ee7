package tarn.spark;

import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.BinaryArithmetic;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.variant.VariantGet;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.VariantType;
import scala.jdk.javaapi.CollectionConverters;
import tarn.spark.Operands.Operand;
import tarn.spark.Operands.Path;

/** Finds the rows for which Spark may raise an error in an expression. Skipping one would hide the error. */
final class Failures {
    private static final String CATALYST = "org.apache.spark.sql.catalyst.expressions.";

    /** Catalyst's expressions that have a value for every input. */
    private static final Set<String> TOTAL = Set.of(
            "AttributeReference", "Literal", "GetStructField", "GetMapValue", "And", "Or", "Not", "IsNull",
            "IsNotNull", "IsNaN", "EqualTo", "EqualNullSafe", "LessThan", "LessThanOrEqual", "GreaterThan",
            "GreaterThanOrEqual", "In", "InSet", "If", "CaseWhen", "Coalesce", "AtLeastNNonNulls", "Greatest",
            "Least", "StartsWith", "EndsWith", "Contains", "LikeAll", "LikeAny", "NotLikeAll", "NotLikeAny",
            "Length", "OctetLength", "Lower", "Upper", "Substring", "StringTrim", "StringTrimLeft",
            "StringTrimRight", "StringInstr", "StringLocate", "StringReplace", "Concat", "ConcatWs", "Size",
            "ArrayContains", "ArraysOverlap", "Year", "Quarter", "Month", "DayOfMonth", "DayOfWeek",
            "DayOfYear", "WeekDay", "WeekOfYear", "Hour", "Minute", "Second", "DateAdd", "DateSub",
            "DateDiff", "TruncDate", "TruncTimestamp", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Murmur3Hash",
            "XxHash64", "Md5", "Sha1", "Crc32", "GetJsonObject", "CreateArray", "CreateNamedStruct",
            "KnownNotNull", "TryEval");

    /** A constant pattern is either right or wrong, whatever the rows are. */
    private static final Set<String> PATTERNS = Set.of("Like", "RLike");
    private static final Set<String> DIVISIONS = Set.of("Divide", "IntegralDivide", "Remainder", "Pmod");

    private final Operands operands;

    Failures(Operands operands) {
        this.operands = operands;
    }

    /** Conditions, of which one holds of each row that raises an error. */
    Set<Condition> of(Expression expression) {
        Set<Condition> found = new LinkedHashSet<>();
        found.add(ofNode(expression));
        for (Expression child : CollectionConverters.asJava(expression.children())) {
            found.addAll(of(child));
        }
        return found;
    }

    private Condition ofNode(Expression expression) {
        String name = expression.getClass().getName().replace(CATALYST, "");
        if (TOTAL.contains(name)
                || (PATTERNS.contains(name) && expression.children().last() instanceof Literal)) {
            return Condition.FALSE;
        }
        if (expression instanceof VariantGet
                || (expression instanceof Cast cast && cast.child().dataType() instanceof VariantType)) {
            return ofVariantCast(expression);
        }
        if (expression instanceof Cast cast) {
            return isTotal(cast) ? Condition.FALSE : Condition.TRUE;
        }
        return expression instanceof BinaryArithmetic arithmetic
                ? ofArithmetic(name, arithmetic)
                : Condition.TRUE;
    }

    private Condition ofVariantCast(Expression cast) {
        Optional<Path> path = operands.castPath(cast);
        if (path.isEmpty()) {
            return Condition.TRUE;
        }
        if (!Operands.isStrict(cast) || cast.dataType() instanceof VariantType) {
            return Condition.FALSE;
        }
        return operands.operand(cast).map(Operand::fails)
                .orElse(Condition.test("variant_kind(" + path.get().text() + ") IS NOT NULL", true));
    }

    private static boolean isTotal(Cast cast) {
        DataType from = cast.child().dataType();
        DataType to = cast.dataType();
        return !cast.evalMode().equals(EvalMode.ANSI()) || Cast.canUpCast(from, to)
                || (isTimestamp(from) && (isTimestamp(to) || to.equals(DataTypes.DateType)))
                || (Operands.isFloating(to) && from instanceof NumericType);
    }

    private static boolean isTimestamp(DataType type) {
        return type.equals(DataTypes.TimestampType) || type.equals(DataTypes.TimestampNTZType);
    }

    private Condition ofArithmetic(String name, BinaryArithmetic arithmetic) {
        DataType type = arithmetic.left().dataType();
        if (!Operands.isInteger(type) && !Operands.isFloating(type)) {
            return Condition.TRUE;
        }
        if (!arithmetic.evalMode().equals(EvalMode.ANSI())) {
            return Condition.FALSE;
        }
        if (DIVISIONS.contains(name)) {
            boolean isSafe = arithmetic.right() instanceof Literal divisor
                    && divisor.value() instanceof Number number && number.doubleValue() > 0;
            return isSafe ? Condition.FALSE : Condition.TRUE;
        }
        if (Operands.isFloating(type)) {
            return Condition.FALSE;
        }
        return arithmetic.left() instanceof Literal
                ? ofOverflow(name, arithmetic.right(), arithmetic.left())
                : ofOverflow(name, arithmetic.left(), arithmetic.right());
    }

    /** An integer overflows with a constant only if it is far enough from zero. */
    private Condition ofOverflow(String name, Expression value, Expression constant) {
        Optional<Operand> operand = operands.operand(value);
        if (operand.isEmpty() || !(constant instanceof Literal literal && literal.value() instanceof Number n)
                || n.longValue() == Long.MIN_VALUE) {
            return Condition.TRUE;
        }
        long greatest = Long.MAX_VALUE >> (Long.SIZE - Byte.SIZE * value.dataType().defaultSize());
        long size = Math.abs(n.longValue());
        long limit = name.equals("Multiply") ? greatest / Math.max(size, 1) : greatest - size;
        return Condition.test("NOT " + operand.get().text() + " BETWEEN " + -limit + " AND " + limit, false);
    }
}
