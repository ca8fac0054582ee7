package tarn.spark;

import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.Optional;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;

/** Writes Catalyst's values in tarn's filter language. The result is empty for one that it cannot spell. */
final class Literals {
    private Literals() {
    }

    static Optional<String> format(Object value, DataType type) {
        if (value == null) {
            return Optional.of("NULL");
        }
        if (type.equals(DataTypes.DateType)) {
            LocalDate date = LocalDate.ofEpochDay((Integer) value);
            return temporal("DATE", date.getYear(), date.toString());
        }
        if (type.equals(DataTypes.TimestampType) || type.equals(DataTypes.TimestampNTZType)) {
            LocalDateTime time = LocalDate.EPOCH.atStartOfDay().plus((Long) value, ChronoUnit.MICROS);
            String word = type.equals(DataTypes.TimestampType) ? "TIMESTAMP_LTZ" : "TIMESTAMP_NTZ";
            return temporal(word, time.getYear(), time.toLocalDate() + " " + time.toLocalTime());
        }
        if (value instanceof UTF8String string) {
            return text(string).map(Literals::quote);
        }
        if (value instanceof byte[] bytes) {
            return Optional.of("X'" + HexFormat.of().formatHex(bytes) + "'");
        }
        if (value instanceof Decimal decimal) {
            return Optional.of(decimal.toJavaBigDecimal().toPlainString());
        }
        if (value instanceof Float || value instanceof Double) {
            return Optional.of("DOUBLE '" + ((Number) value).doubleValue() + "'");
        }
        return value instanceof Boolean || Operands.isInteger(type)
                ? Optional.of(value.toString())
                : Optional.empty();
    }

    /** A filter is UTF-8 text with no NUL in it. */
    static Optional<String> text(UTF8String string) {
        return Optional.of(string.toString()).filter(text -> string.isValid() && text.indexOf('\0') < 0);
    }

    static String quote(String text) {
        return "'" + text.replace("'", "''") + "'";
    }

    private static Optional<String> temporal(String word, int year, String text) {
        return year >= 1 && year <= 9999 ? Optional.of(word + " " + quote(text)) : Optional.empty();
    }
}
