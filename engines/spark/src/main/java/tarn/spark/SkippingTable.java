package tarn.spark;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.Objects;
import org.apache.paimon.Snapshot;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.DelegatedFileStoreTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataTableScan;
import org.apache.paimon.table.source.ScanMode;
import org.apache.paimon.table.source.snapshot.SnapshotReader;

/** A Paimon table whose batch scans leave out the files that tarn rules out for one filter. */
final class SkippingTable extends DelegatedFileStoreTable {
    private static final long serialVersionUID = 1L;

    private final transient FileFilter filter;
    private final transient Settings settings;
    private transient Snapshot plannedSnapshot;
    private transient volatile Planner.Outcome outcome;

    SkippingTable(FileStoreTable table, FileFilter filter, Settings settings) {
        super(table);
        this.filter = filter;
        this.settings = settings;
    }

    @Override
    public DataTableScan newScan() {
        if (!ReadOptions.readsOneWholeSnapshot(wrapped.coreOptions())) {
            return wrapped.newScan();
        }
        return wrapped.newScan(table -> (SnapshotReader) Proxy.newProxyInstance(
                SnapshotReader.class.getClassLoader(), new Class<?>[] {SnapshotReader.class},
                new SkippingReader(table.newSnapshotReader())));
    }

    /** The name is the one part of a scan's line in EXPLAIN that comes from the table. */
    @Override
    public String name() {
        return outcome == null ? wrapped.name() : wrapped.name() + "; " + outcome.summary();
    }

    @Override
    public FileStoreTable copy(Map<String, String> dynamicOptions) {
        return wrap(wrapped.copy(dynamicOptions));
    }

    @Override
    public FileStoreTable copy(TableSchema schema) {
        return wrap(wrapped.copy(schema));
    }

    @Override
    public FileStoreTable copyWithoutTimeTravel(Map<String, String> dynamicOptions) {
        return wrap(wrapped.copyWithoutTimeTravel(dynamicOptions));
    }

    @Override
    public FileStoreTable copyWithLatestSchema() {
        return wrap(wrapped.copyWithLatestSchema());
    }

    @Override
    public FileStoreTable switchToBranch(String branch) {
        return wrap(wrapped.switchToBranch(branch));
    }

    private FileStoreTable wrap(FileStoreTable table) {
        return new SkippingTable(table, filter, settings);
    }

    /**
     * Spark plans a scan again when a join narrows its partitions. The first answer stands, since Spark may
     * refuse a second plan that has more buckets, as it would if the server had gone down meanwhile.
     */
    private synchronized Planner.Outcome planOnce(Snapshot snapshot) {
        if (!snapshot.equals(plannedSnapshot)) {
            outcome = Planner.plan(settings, wrapped, snapshot, filter);
            plannedSnapshot = snapshot;
        }
        return outcome;
    }

    /** Spark shares the results of equal scans, so tables with different filters must differ. */
    @Override
    public boolean equals(Object other) {
        return other instanceof SkippingTable table && wrapped.equals(table.wrapped)
                && filter.equals(table.filter);
    }

    @Override
    public int hashCode() {
        return Objects.hash(wrapped, filter);
    }

    /** Executors get Paimon's own table, so they need neither this jar nor the token. */
    private Object writeReplace() {
        return wrapped;
    }

    /**
     * Asks for the plan after Paimon has chosen its snapshot, and just before it reads the manifests. It is a
     * proxy because SnapshotReader's methods differ between Paimon's releases.
     */
    private final class SkippingReader implements InvocationHandler {
        private final SnapshotReader reader;
        private Snapshot snapshot;
        private ScanMode mode = ScanMode.ALL;

        SkippingReader(SnapshotReader reader) {
            this.reader = reader;
        }

        @Override
        public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
            String name = method.getName();
            if (name.equals("withSnapshot")) {
                snapshot = arguments[0] instanceof Snapshot given
                        ? given
                        : reader.snapshotManager().snapshot((Long) arguments[0]);
                reader.withSnapshot(snapshot);
                return proxy;
            }
            if (name.equals("withMode")) {
                mode = (ScanMode) arguments[0];
            }
            if (name.equals("read") && snapshot != null && mode == ScanMode.ALL) {
                return readKeptFiles();
            }
            try {
                Object result = method.invoke(reader, arguments);
                return result == reader ? proxy : result;
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }

        private SnapshotReader.Plan readKeptFiles() {
            planOnce(snapshot).keptFiles().ifPresent(names -> reader.withDataFileNameFilter(names::contains));
            try {
                return reader.read();
            } finally {
                reader.withDataFileNameFilter(null); // the names are of this snapshot only
            }
        }
    }
}
