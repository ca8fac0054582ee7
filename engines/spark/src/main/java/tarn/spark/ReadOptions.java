package tarn.spark;

import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.StartupMode;
import org.apache.paimon.schema.SchemaManager;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;

/** tarn plans by a table's stored options. A session or a query can override them, and read other rows. */
final class ReadOptions {
    private static final Set<StartupMode> WHOLE_SNAPSHOT = EnumSet.of(
            StartupMode.LATEST_FULL, StartupMode.LATEST, StartupMode.COMPACTED_FULL,
            StartupMode.FROM_TIMESTAMP, StartupMode.FROM_SNAPSHOT, StartupMode.FROM_SNAPSHOT_FULL);

    /** The beginnings of the options that decide which files are read and how their rows are merged. */
    private static final List<String> MERGE_OPTIONS = List.of(
            "merge-engine", "sequence.", "deletion-vectors.", "data-evolution.", "batch-scan-mode",
            "stream-scan-mode", "postpone.", "query-auth.", "chain-table.", "pk-clustering-override",
            "bucket-key", "bucket-function.", "scan.fallback-", "scan.primary-branch");

    private ReadOptions() {
    }

    static boolean readsOneWholeSnapshot(CoreOptions options) {
        return WHOLE_SNAPSHOT.contains(options.startupMode());
    }

    static void checkMergesAsStored(FileStoreTable table) throws CannotPlanException {
        Map<String, String> used = mergeOptions(table.schema());
        Map<String, String> stored = mergeOptions(storedSchema(table));
        if (!used.equals(stored)) {
            throw new CannotPlanException(
                    "it is read with the options " + used + ", but was stored with " + stored);
        }
    }

    /** SchemaManager is a class in Paimon 2.0 and an interface in 2.1, so no compiled call fits both. */
    private static TableSchema storedSchema(FileStoreTable table) throws CannotPlanException {
        try {
            return (TableSchema) SchemaManager.class.getMethod("schema", long.class)
                    .invoke(table.schemaManager(), table.schema().id());
        } catch (ReflectiveOperationException e) {
            Throwable cause = e.getCause() == null ? e : e.getCause();
            throw new CannotPlanException("cannot read its schema: " + cause);
        }
    }

    private static Map<String, String> mergeOptions(TableSchema schema) {
        return schema.options().entrySet().stream()
                .filter(option -> MERGE_OPTIONS.stream().anyMatch(option.getKey()::startsWith))
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
