package tarn.spark;

import java.util.Optional;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.table.AppendOnlyFileStoreTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.PrimaryKeyFileStoreTable;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/** Puts a {@link SkippingTable} in the place of a relation's Paimon table. */
final class Relations {
    private Relations() {
    }

    /** Returns {@code relation} itself if tarn could skip no more than Paimon does. */
    static DataSourceV2Relation withSkipping(
            DataSourceV2Relation relation, Expression condition, Settings settings) {
        // Other classes read other rows: system tables, fallback branches, searches, and given splits.
        if (!(relation.table() instanceof SparkTable sparkTable)
                || !(sparkTable.getTable() instanceof AppendOnlyFileStoreTable
                        || sparkTable.getTable() instanceof PrimaryKeyFileStoreTable)) {
            return relation;
        }
        FileStoreTable table = (FileStoreTable) sparkTable.getTable();
        Optional<FileFilter> filter =
                FileFilter.of(condition, new Operands(relation, table), !table.primaryKeys().isEmpty());
        if (filter.isEmpty()) {
            return relation;
        }
        DataSourceV2Relation copy = relation.copy(
                new SparkTable(new SkippingTable(table, filter.get(), settings)),
                relation.output(), relation.catalog(), relation.identifier(), relation.options());
        copy.copyTagsFrom(relation);
        return copy;
    }
}
