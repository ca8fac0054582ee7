import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.variant.GenericVariant;
import org.apache.paimon.data.variant.InferVariantShreddingSchema;
import org.apache.paimon.data.variant.VariantShreddingInferenceSession;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.JsonSerdeUtil;

/**
 * Paimon's Variant code, a line in and a line out. Tabs part the words of a request:
 *
 * <pre>
 * encode JSON                                    gives METADATA VALUE, in hexadecimal
 * decode METADATA VALUE                          gives JSON
 * start WIDTH DEPTH RATIO LATER_ROWS RETENTION   starts adaptive inference
 * infer JSON...                                  gives the next file's shredding type
 * </pre>
 */
public class VariantShell {
    private static final HexFormat HEX = HexFormat.of();
    private static VariantShreddingInferenceSession session;

    public static void main(String[] arguments) throws Exception {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            System.out.writeBytes((answer(line.split("\t")) + "\n").getBytes(StandardCharsets.UTF_8));
        }
        System.out.flush();
    }

    private static String answer(String[] words) {
        switch (words[0]) {
            case "encode":
                GenericVariant variant = GenericVariant.fromJson(words[1]);
                return HEX.formatHex(variant.metadata()) + " " + HEX.formatHex(variant.value());
            case "decode":
                return new GenericVariant(HEX.parseHex(words[2]), HEX.parseHex(words[1]))
                        .toJson(ZoneOffset.UTC);
            case "start":
                start(words);
                return "started";
            default:
                return infer(Arrays.copyOfRange(words, 1, words.length));
        }
    }

    private static void start(String[] words) {
        double ratio = Double.parseDouble(words[3]);
        var inferrer =
                new InferVariantShreddingSchema(
                        RowType.of(DataTypes.VARIANT()),
                        Integer.parseInt(words[1]),
                        Integer.parseInt(words[2]),
                        ratio);
        session =
                new VariantShreddingInferenceSession(
                        inferrer, Integer.parseInt(words[4]), ratio, Double.parseDouble(words[5]));
    }

    private static String infer(String[] documents) {
        List<InternalRow> rows = new ArrayList<>();
        for (String document : documents) {
            rows.add(GenericRow.of(GenericVariant.fromJson(document)));
        }
        RowType physical;
        try {
            physical = session.inferSchema(rows);
        } catch (IllegalStateException e) {
            // Adaptive mode fails on an object whose evidence is in conflict and that a file lacks.
            return "null";
        }
        session.commitPendingInference();
        return JsonSerdeUtil.toFlatJson(logical(physical.getTypeAt(0)));
    }

    private static DataType logical(DataType group) {
        if (!((RowType) group).containsField("typed_value")) {
            return DataTypes.VARIANT();
        }
        DataType typed = ((RowType) group).getField("typed_value").type();
        if (typed instanceof ArrayType array) {
            return new ArrayType(logical(array.getElementType()));
        }
        if (typed instanceof RowType row) {
            List<DataField> fields = new ArrayList<>();
            row.getFields().forEach(field -> fields.add(field.newType(logical(field.type()))));
            return new RowType(fields);
        }
        return typed;
    }
}
