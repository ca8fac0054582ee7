package tarn.spark;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.paimon.Snapshot;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.table.FileStoreTable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides which files of one snapshot are read. Whatever goes wrong, the answer is all of them. */
final class Planner {
    /**
     * What became of one scan.
     *
     * @param keptFiles the names of the files to read, or empty for every file
     */
    record Outcome(Optional<Set<String>> keptFiles, String summary) {
    }

    /** Sessions share a driver. One's wrong token or short timeout must not stop the others from asking. */
    private record Caller(String uri, String token, Duration timeout) {
    }

    private static final Logger LOG = LoggerFactory.getLogger(TarnExtensions.class);
    private static final int LONGEST_FILTER_SHOWN = 2000;
    private static final Outcome UNUSED = new Outcome(Optional.empty(), "tarn was not used");

    /** When each caller last got no answer, by System.nanoTime(). */
    private static final Map<Caller, Long> OUTAGES = new ConcurrentHashMap<>();

    private Planner() {
    }

    static Outcome plan(Settings settings, FileStoreTable table, Snapshot snapshot, FileFilter filter) {
        String server = "the server at " + settings.uri();
        Caller caller = new Caller(settings.uri(), settings.token(), settings.timeout());
        Long failedAt = OUTAGES.get(caller);
        if (failedAt != null && System.nanoTime() - failedAt < settings.retryAfter().toNanos()) {
            return UNUSED; // so that a query of many scans waits only once
        }
        String subject = "the table " + table.fullName();
        try {
            Outcome outcome = ask(settings, table, snapshot, filter);
            OUTAGES.remove(caller);
            Warnings.resolve(server);
            Warnings.resolve(subject);
            LOG.info("{}: {}", table.fullName(), outcome.summary);
            return outcome;
        } catch (PlanClient.NoAnswerException e) {
            OUTAGES.put(caller, System.nanoTime());
            Warnings.warn(server, e.getMessage());
        } catch (CannotPlanException e) {
            Warnings.warn(subject, e.getMessage());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt(); // the query is being cancelled
        } catch (RuntimeException | LinkageError e) {
            Warnings.warn(subject, e.toString());
        }
        return UNUSED;
    }

    private static Outcome ask(Settings settings, FileStoreTable table, Snapshot snapshot, FileFilter filter)
            throws PlanClient.NoAnswerException, CannotPlanException, InterruptedException {
        Identifier name = identifier(table);
        PlanClient.Plan plan = PlanClient.plan(settings, new PlanClient.Request(
                name.getDatabaseName(), name.getTableName(), table.coreOptions().branch(), snapshot,
                table.coreOptions().scanTagName(), table.schema().id(), filter.text()));
        if (plan.fileNames().isPresent()) {
            ReadOptions.checkMergesAsStored(table);
        }
        String summary = "tarn skipped " + (plan.filesTotal() - plan.filesKept()) + " of " + plan.filesTotal()
                + " files in snapshot " + snapshot.id() + " by " + abbreviate(filter.text())
                + plan.remark().map(remark -> " (" + remark + ")").orElse("");
        return new Outcome(plan.fileNames(), summary.replaceAll("\\p{Cntrl}", " "));
    }

    private static String abbreviate(String text) {
        return text.length() > LONGEST_FILTER_SHOWN ? text.substring(0, LONGEST_FILTER_SHOWN) + "..." : text;
    }

    private static Identifier identifier(FileStoreTable table) {
        Identifier identifier = table.catalogEnvironment().identifier();
        // A table that was opened by its path has the name of its directory, which is in DATABASE.db.
        return identifier != null ? identifier : Identifier.create(
                table.location().getParent().getName().replaceAll("\\.db$", ""), table.location().getName());
    }
}
