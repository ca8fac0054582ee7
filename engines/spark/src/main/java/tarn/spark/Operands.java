package tarn.spark;

import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.variant.ArrayExtraction;
import org.apache.spark.sql.catalyst.expressions.variant.ObjectExtraction;
import org.apache.spark.sql.catalyst.expressions.variant.VariantGet;
import org.apache.spark.sql.catalyst.expressions.variant.VariantPathParser;
import org.apache.spark.sql.catalyst.expressions.variant.VariantPathSegment;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.VariantType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

/** Translates the values that a condition tests: a table's columns, and casts of paths in its Variants. */
final class Operands {
    /**
     * A value that tarn computes as Spark does.
     *
     * @param differs the rows for which tarn's value may not be Spark's after all
     * @param fails the rows for which Spark raises an error
     */
    record Operand(String text, Source source, Condition differs, Condition fails) {
    }

    enum Source { PARTITION, COLUMN, PATH }

    /** A Variant column, or a Variant field of a struct, and a path from it. */
    record Path(String column, String steps) {
        String text() {
            return steps.isEmpty() ? column : call("variant_get", "");
        }

        String call(String function, String more) {
            return function + "(" + column + ", " + Literals.quote("$" + steps) + more + ")";
        }
    }

    /** The connector changes the values of other types: it pads CHAR, and may cut or shift timestamps. */
    private static final Set<DataTypeRoot> PLAIN_COLUMNS = EnumSet.of(
            DataTypeRoot.BOOLEAN, DataTypeRoot.TINYINT, DataTypeRoot.SMALLINT, DataTypeRoot.INTEGER,
            DataTypeRoot.BIGINT, DataTypeRoot.FLOAT, DataTypeRoot.DOUBLE, DataTypeRoot.DECIMAL,
            DataTypeRoot.VARCHAR, DataTypeRoot.VARBINARY, DataTypeRoot.DATE);
    private static final List<DataType> INTEGERS =
            List.of(DataTypes.ByteType, DataTypes.ShortType, DataTypes.IntegerType, DataTypes.LongType);
    private static final List<DataType> CASTS_WITHOUT_ZONE =
            List.of(DataTypes.BooleanType, DataTypes.FloatType, DataTypes.DoubleType, DataTypes.BinaryType);
    private static final List<DataType> CASTS_IN_ZONE = List.of(
            DataTypes.StringType, DataTypes.DateType, DataTypes.TimestampType, DataTypes.TimestampNTZType);

    private final Map<ExprId, DataField> fields = new HashMap<>();
    private final List<String> partitionKeys;

    Operands(DataSourceV2Relation relation, FileStoreTable table) {
        // A reference has the name as the query spelt it, in any case, so only its id is trusted.
        for (AttributeReference column : CollectionConverters.asJava(relation.output())) {
            if (table.rowType().containsField(column.name()) && column.name().indexOf('\0') < 0) {
                fields.put(column.exprId(), table.rowType().getField(column.name()));
            }
        }
        partitionKeys = table.partitionKeys();
    }

    static boolean isInteger(DataType type) {
        return INTEGERS.contains(type);
    }

    static boolean isFloating(DataType type) {
        return type.equals(DataTypes.FloatType) || type.equals(DataTypes.DoubleType);
    }

    Optional<Operand> operand(Expression expression) {
        if (expression instanceof AttributeReference column) {
            return field(column).filter(field -> PLAIN_COLUMNS.contains(field.type().getTypeRoot())).map(
                    field -> new Operand(quoteName(field.name()),
                            partitionKeys.contains(field.name()) ? Source.PARTITION : Source.COLUMN,
                            Condition.FALSE, Condition.FALSE));
        }
        if (expression instanceof Cast cast && keepsValue(cast.child().dataType(), cast.dataType())) {
            return operand(cast.child());
        }
        return castPath(expression).flatMap(path -> cast(path, expression.dataType(), isStrict(expression)));
    }

    /** The path that {@code expression} casts, if it is a {@code variant_get} or a cast of a Variant. */
    Optional<Path> castPath(Expression expression) {
        if (expression instanceof VariantGet get) {
            return path(get.child()).flatMap(
                    parent -> steps(get.path()).map(steps -> new Path(parent.column, parent.steps + steps)));
        }
        return expression instanceof Cast cast ? path(cast.child()) : Optional.empty();
    }

    /** Whether the cast raises an error for a value that does not fit, where a try-cast gives NULL. */
    static boolean isStrict(Expression cast) {
        return cast instanceof VariantGet get ? get.failOnError() : !((Cast) cast).isTryCast();
    }

    Optional<Path> path(Expression expression) {
        if (!(expression.dataType() instanceof VariantType)) {
            return Optional.empty();
        }
        return expression instanceof VariantGet
                ? castPath(expression)
                : columnName(expression).map(name -> new Path(name, ""));
    }

    private Optional<String> columnName(Expression expression) {
        if (expression instanceof GetStructField member) {
            String name = member.childSchema().fields()[member.ordinal()].name();
            return columnName(member.child()).map(parent -> parent + "." + quoteName(name));
        }
        return expression instanceof AttributeReference column
                ? field(column).map(field -> quoteName(field.name()))
                : Optional.empty();
    }

    private Optional<DataField> field(AttributeReference column) {
        return Optional.ofNullable(fields.get(column.exprId()));
    }

    private static Optional<String> steps(Expression path) {
        if (!(path instanceof Literal literal && literal.value() instanceof UTF8String string)) {
            return Optional.empty();
        }
        // Spark searches an object's keys in UTF-16 order, so from U+D800 on it can miss one that is there.
        Optional<String> text = Literals.text(string).filter(s -> s.chars().allMatch(c -> c < 0xD800));
        Option<VariantPathSegment[]> segments = text.map(VariantPathParser::parse).orElse(Option.empty());
        if (segments.isEmpty()) {
            return Optional.empty();
        }
        StringBuilder steps = new StringBuilder();
        for (VariantPathSegment segment : segments.get()) {
            if (segment instanceof ObjectExtraction object) {
                String key = object.key();
                steps.append(key.matches("\\w+") ? "." + key : "[" + Literals.quote(key) + "]");
            } else {
                steps.append('[').append(((ArrayExtraction) segment).index()).append(']');
            }
        }
        return Optional.of(steps.toString());
    }

    private static Optional<Operand> cast(Path path, DataType type, boolean isStrict) {
        boolean isInZone = CASTS_IN_ZONE.contains(type);
        if (!isInZone && !isInteger(type) && !CASTS_WITHOUT_ZONE.contains(type)
                && !(type instanceof DecimalType)) {
            return Optional.empty();
        }
        boolean canFail = isStrict && !type.equals(DataTypes.StringType); // every value has a text
        String text = path.call(canFail ? "variant_get" : "try_variant_get",
                ", " + Literals.quote(type.simpleString()));
        if (isInZone) {
            text = "ANY_ZONE(" + text + ")";
        }
        // Spark makes a decimal from Java's text of a double, which may have other digits than tarn's.
        Condition differs = type instanceof DecimalType
                ? Condition.test("variant_type(" + path.text() + ") = 'double'", true)
                : Condition.FALSE;
        // No value equals NULL, so this keeps only the files in which the cast may fail.
        Condition fails = canFail ? Condition.test(text + " = NULL", true).or(differs) : Condition.FALSE;
        return Optional.of(new Operand(text, Source.PATH, differs, fails));
    }

    /** Whether tarn's comparison of the value before the cast is Spark's comparison after it. */
    private static boolean keepsValue(DataType from, DataType to) {
        if (to.equals(DataTypes.DoubleType)) {
            return isInteger(from) || isFloating(from);
        }
        return isExact(from) && isExact(to) && Cast.canUpCast(from, to);
    }

    private static boolean isExact(DataType type) {
        return isInteger(type) || type instanceof DecimalType;
    }

    private static String quoteName(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }
}
