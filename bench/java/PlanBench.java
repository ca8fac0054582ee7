import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.options.Options;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.table.Table;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;

/**
 * Java Paimon's side of bench/plan.py: PlanBench TABLE ROUNDS PLANS LOW HIGH OPTION=VALUE...
 *
 * <p>It prints what `bench_plan time` prints: once without a filter, then after a blank line for
 * `id BETWEEN LOW AND HIGH`.
 */
public class PlanBench {
    private static final int WARM_UP_ROUNDS = 5;

    public static void main(String[] arguments) throws Exception {
        Map<String, String> options = new HashMap<>();
        for (int i = 5; i < arguments.length; i++) {
            String[] pair = arguments[i].split("=", 2);
            options.put(pair[0], pair[1]);
        }
        Catalog catalog =
                CatalogFactory.createCatalog(CatalogContext.create(Options.fromMap(options)));
        Table table = catalog.getTable(Identifier.create("bench", arguments[0]));
        int rounds = Integer.parseInt(arguments[1]);
        int plans = Integer.parseInt(arguments[2]);
        Long low = Long.valueOf(arguments[3]);
        Long high = Long.valueOf(arguments[4]);

        time(table.newReadBuilder(), rounds, plans);
        System.out.println();
        PredicateBuilder predicates = new PredicateBuilder(table.rowType());
        time(table.newReadBuilder().withFilter(predicates.between(0, low, high)), rounds, plans);
        System.exit(0);
    }

    private static void time(ReadBuilder read, int rounds, int plans) {
        StringBuilder out = new StringBuilder();
        List<Split> splits = List.of();
        for (int round = -WARM_UP_ROUNDS; round < rounds; round++) {
            long start = System.nanoTime();
            for (int i = 0; i < plans; i++) {
                splits = read.newScan().plan().splits();
            }
            if (round >= 0) {
                out.append((System.nanoTime() - start) / 1e9 / plans).append(' ');
            }
        }
        for (Split split : splits) {
            for (DataFileMeta file : ((DataSplit) split).dataFiles()) {
                out.append('\n').append(file.fileName());
            }
        }
        System.out.println(out);
    }
}
