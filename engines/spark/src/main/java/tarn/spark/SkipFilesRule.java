package tarn.spark;

import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/**
 * Finds each filter that lies directly on a table, and gives the table a scan that asks tarn. The filter
 * stays in the plan. This class names none of Paimon's, so that it loads whatever the connector is.
 */
final class SkipFilesRule extends Rule<LogicalPlan> {
    private static final Optional<String> UNSUPPORTED = Versions.whyUnsupported();

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
        LogicalPlan visited = plan.mapChildren(this::apply);
        if (visited instanceof Filter filter && filter.child() instanceof DataSourceV2Relation relation
                && relation.table().getClass().getName().startsWith("org.apache.paimon.")) {
            return filter.mapChildren(child -> withSkipping(filter, relation));
        }
        return visited;
    }

    private LogicalPlan withSkipping(Filter filter, DataSourceV2Relation relation) {
        try {
            if (!Settings.isEnabled(conf())) {
                return relation;
            }
            if (UNSUPPORTED.isPresent()) {
                throw new CannotPlanException(UNSUPPORTED.get());
            }
            LogicalPlan scan = Relations.withSkipping(relation, filter.condition(), Settings.read(conf()));
            Warnings.resolve(Warnings.SESSION);
            return scan;
        } catch (CannotPlanException e) {
            Warnings.warn(Warnings.SESSION, e.getMessage());
        } catch (RuntimeException | LinkageError e) {
            Warnings.warn(Warnings.SESSION, e.toString());
        }
        return relation;
    }
}
