import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Map;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.options.Options;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.view.ViewChange;
import org.apache.paimon.view.ViewImpl;

/**
 * Java Paimon's side of bench/catalog.py; it speaks the lines that bench_catalog.c describes. Its
 * arguments are catalog options, KEY=VALUE. With the option "request", it answers only that.
 */
public class CatalogBench {
    private static final String QUERY = "SELECT id, name FROM orders WHERE total > 100";

    public static void main(String[] arguments) throws Exception {
        Options options = new Options();
        for (String argument : arguments) {
            String[] pair = argument.split("=", 2);
            options.set(pair[0], pair[1]);
        }
        Catalog catalog = CatalogFactory.createCatalog(CatalogContext.create(options));
        if (options.containsKey("request")) {
            serve(catalog, options.get("request"));
        } else {
            BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
            for (String line = in.readLine(); line != null; line = in.readLine()) {
                serve(catalog, line);
            }
        }
        System.exit(0);
    }

    private static void serve(Catalog catalog, String request) throws Exception {
        String[] words = request.split(" ");
        int count = Integer.parseInt(words[2]);
        Object answer = "";
        long start = System.nanoTime();
        for (int number = 0; number < count; number++) {
            answer = run(catalog, words[0], words[1], number);
        }
        System.out.println((System.nanoTime() - start) / 1e9 + " " + answer);
    }

    private static Object run(Catalog catalog, String work, String name, int number)
            throws Exception {
        Identifier id =
                Identifier.create("bench", work.startsWith("create") ? name + "_" + number : name);
        switch (work) {
            case "get_table":
                return catalog.getTable(id).rowType().getFieldCount();
            case "get_view":
                return catalog.getView(id).query("spark");
            case "create_view":
                List<DataField> fields =
                        List.of(
                                new DataField(0, "id", DataTypes.BIGINT()),
                                new DataField(1, "name", DataTypes.STRING()));
                catalog.createView(
                        id, new ViewImpl(id, fields, QUERY, Map.of(), null, Map.of()), false);
                return "";
            case "alter_view":
                catalog.alterView(id, List.of(ViewChange.setOption("number", "" + number)), false);
                return "";
            case "create_table":
                Schema schema =
                        Schema.newBuilder()
                                .column("id", DataTypes.BIGINT())
                                .column("name", DataTypes.STRING())
                                .column("total", DataTypes.DOUBLE())
                                .column("payload", DataTypes.VARIANT())
                                .build();
                catalog.createTable(id, schema, false);
                return "";
            default:
                throw new IllegalArgumentException(work);
        }
    }
}
