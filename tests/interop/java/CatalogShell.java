import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.options.Options;
import org.apache.paimon.partition.Partition;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.schema.SchemaValidation;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataTypeJsonParser;
import org.apache.paimon.utils.DefaultValueUtils;
import org.apache.paimon.utils.JsonSerdeUtil;
import org.apache.paimon.view.View;
import org.apache.paimon.view.ViewChange;
import org.apache.paimon.view.ViewImpl;
import org.apache.paimon.view.ViewSchema;

/**
 * Paimon's catalog, driven by one JSON array a line: an operation and its arguments. Each gets one
 * line back, {"result": ...} or {"error": ...}, so that one JVM serves many tests.
 */
public class CatalogShell {
    private static final ObjectMapper JSON = JsonSerdeUtil.OBJECT_MAPPER_INSTANCE;

    private Catalog catalog;

    public static void main(String[] arguments) throws Exception {
        CatalogShell shell = new CatalogShell();
        BufferedReader in =
                new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            Map<String, Object> reply = new HashMap<>();
            try {
                reply.put("result", shell.run(JSON.readTree(line)));
            } catch (Exception failure) {
                StringBuilder causes = new StringBuilder();
                for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
                    causes.append(cause).append('\n');
                }
                reply.put("error", causes.toString());
            }
            out.println(JSON.writeValueAsString(reply));
        }
        System.exit(0);
    }

    private Object run(JsonNode request) throws Exception {
        String operation = request.get(0).asText();
        String name = request.path(1).asText();
        JsonNode argument = request.path(2);
        switch (operation) {
            case "open":
                catalog =
                        CatalogFactory.createCatalog(
                                CatalogContext.create(Options.fromMap(strings(request.get(1)))));
                return null;
            case "createDatabase":
                catalog.createDatabase(name, false, strings(argument));
                return null;
            case "getDatabase":
                return catalog.getDatabase(name).options();
            case "listDatabases":
                return catalog.listDatabases();
            case "listTables":
                return catalog.listTables(name);
            case "listViews":
                return catalog.listViews(name);
            default:
                Identifier id = Identifier.fromString(name);
                return operation.endsWith("View")
                        ? onView(operation, id, argument)
                        : onTable(operation, id, argument);
        }
    }

    private Object onTable(String operation, Identifier id, JsonNode argument) throws Exception {
        switch (operation) {
            case "getTable":
                TableSchema schema = ((FileStoreTable) catalog.getTable(id)).schema();
                SchemaValidation.validateTableSchema(schema);
                for (DataField field : schema.fields()) {
                    DefaultValueUtils.validateDefaultValue(field.type(), field.defaultValue());
                }
                return JSON.readTree(schema.toString());
            case "createTable":
                catalog.createTable(id, numbered(argument), false);
                return null;
            case "alterTable":
                catalog.alterTable(id, List.of(JSON.treeToValue(argument, SchemaChange[].class)), false);
                return null;
            case "renameTable":
                catalog.renameTable(id, Identifier.fromString(argument.asText()), false);
                return null;
            case "createPartition":
                catalog.createPartitions(id, List.of(strings(argument)));
                return null;
            case "markPartition":
                catalog.markDonePartitions(id, List.of(strings(argument)));
                return null;
            case "dropPartition":
                catalog.dropPartitions(id, List.of(strings(argument)));
                return null;
            case "listPartitions":
                return catalog.listPartitions(id).stream().map(Partition::spec).toList();
            case "dropTable":
                catalog.dropTable(id, false);
                return null;
            default:
                throw new IllegalArgumentException(operation);
        }
    }

    private Object onView(String operation, Identifier id, JsonNode argument) throws Exception {
        switch (operation) {
            case "getView":
                View view = catalog.getView(id);
                return new ViewSchema(
                        view.rowType().getFields(),
                        view.query(),
                        view.dialects(),
                        view.comment().orElse(null),
                        view.options());
            case "createView":
                ViewSchema given = JSON.treeToValue(argument, ViewSchema.class);
                catalog.createView(
                        id,
                        new ViewImpl(
                                id,
                                given.fields(),
                                given.query(),
                                given.dialects(),
                                given.comment(),
                                given.options()),
                        false);
                return null;
            case "alterView":
                catalog.alterView(id, List.of(JSON.treeToValue(argument, ViewChange[].class)), false);
                return null;
            case "dropView":
                catalog.dropView(id, false);
                return null;
            default:
                throw new IllegalArgumentException(operation);
        }
    }

    /** The given schema, with the field ids that Paimon's own builder gives out. */
    private static Schema numbered(JsonNode json) {
        Schema.Builder builder = Schema.newBuilder();
        for (JsonNode field : json.get("fields")) {
            builder.column(
                    field.get("name").asText(),
                    DataTypeJsonParser.parseDataType(field.get("type")),
                    field.path("description").asText(null),
                    field.path("defaultValue").asText(null));
        }
        return builder.primaryKey(names(json.path("primaryKeys")))
                .partitionKeys(names(json.path("partitionKeys")))
                .options(strings(json.path("options")))
                .comment(json.path("comment").asText(null))
                .build();
    }

    private static List<String> names(JsonNode array) {
        List<String> names = new ArrayList<>();
        array.forEach(name -> names.add(name.asText()));
        return names;
    }

    private static Map<String, String> strings(JsonNode object) {
        Map<String, String> map = new HashMap<>();
        object.fields().forEachRemaining(entry -> map.put(entry.getKey(), entry.getValue().asText()));
        return map;
    }
}
