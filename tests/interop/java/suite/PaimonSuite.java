import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.Snapshot;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.Transform;
import org.apache.paimon.rest.RESTCatalog;
import org.apache.paimon.rest.RESTCatalogTest;
import org.apache.paimon.rest.RESTToken;
import org.apache.paimon.utils.JsonSerdeUtil;
import org.junit.jupiter.api.BeforeEach;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs Paimon's CatalogTestBase and RESTCatalogTest, each test against a new `tarn serve`.
 *
 * <p>It needs our PaimonAssertions on the class path.
 *
 * <p>Usage: PaimonSuite TARN FOLDER. It writes FOLDER/results.json, which maps each test to its
 * failure or to "", and keeps the servers' catalogs and logs in that folder.
 */
public class PaimonSuite extends RESTCatalogTest {
    private static String command;
    private static Path folder;
    private static Process server;
    private static String running;

    public PaimonSuite() {}

    public static void main(String[] arguments) throws IOException {
        command = arguments[0];
        folder = Path.of(arguments[1]);
        Results results = new Results();
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(DiscoverySelectors.selectClass(PaimonSuite.class))
                                .build(),
                        results);
        Files.writeString(folder.resolve("results.json"), JsonSerdeUtil.toJson(results.failures));
        System.exit(0);
    }

    private static final class Results implements TestExecutionListener {
        final Map<String, String> failures = new LinkedHashMap<>();

        @Override
        public void executionStarted(TestIdentifier test) {
            if (test.isTest()) {
                running = ((MethodSource) test.getSource().orElseThrow()).getMethodName();
            }
        }

        /** A test with parameters counts once, and fails if any of its runs does. */
        @Override
        public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            String failure = result.getThrowable().map(PaimonSuite::describe).orElse("");
            if (test.isTest()) {
                failures.merge(running, failure, String::concat);
            } else if (!failure.isEmpty()) {
                failures.put(test.getDisplayName(), failure);
            }
            int code = stopServer();
            if (code != 0) {
                failures.put("the server of " + running, "exited with " + code);
            }
        }
    }

    private static String describe(Throwable failure) {
        String line = "";
        for (StackTraceElement frame : failure.getStackTrace()) {
            if (line.isEmpty() && frame.getClassName().matches(".*Catalog(Test|TestBase)")) {
                line = " at " + frame;
            }
        }
        return failure + line;
    }

    private static int stopServer() {
        if (server == null) {
            return 0;
        }
        server.toHandle().destroy();
        int code = server.onExit().join().exitValue();
        server = null;
        return code;
    }

    @BeforeEach
    @Override
    public void setUp() throws Exception {
        super.setUp();
        // A test of external tables that fails leaves a path in the schema that all the tests share.
        DEFAULT_TABLE_SCHEMA.options().clear();
        Path place = Files.createTempDirectory(folder, running + "-");
        server =
                new ProcessBuilder(
                                command,
                                "--uri",
                                place.resolve("catalog.db").toString(),
                                "--warehouse",
                                Path.of(URI.create(warehouse)).toString(),
                                "serve",
                                "--json",
                                "--listen",
                                "127.0.0.1:0")
                        .redirectError(place.resolve("log").toFile())
                        .start();
        String line =
                new BufferedReader(
                                new InputStreamReader(
                                        server.getInputStream(), StandardCharsets.UTF_8))
                        .readLine();
        options.set("uri", (String) JsonSerdeUtil.fromJson(line, Map.class).get("url"));
        options.set("warehouse", "tarn");
        options.set("token.provider", "bear");
        options.set("token", "unused");
        restCatalog = new RESTCatalog(CatalogContext.create(options));
        catalog = restCatalog;
    }

    /** The suite's own makes one of these a format table, which the JDBC catalog cannot hold. */
    @Override
    protected void prepareDataForListTablesPagedGlobally(
            String database, String otherDatabase, String[] names)
            throws Catalog.DatabaseAlreadyExistException,
                    Catalog.TableAlreadyExistException,
                    Catalog.DatabaseNotExistException {
        catalog.createDatabase(database, false);
        for (String name : names) {
            catalog.createTable(Identifier.create(database, name), DEFAULT_TABLE_SCHEMA, false);
        }
        catalog.createDatabase(otherDatabase, false);
        catalog.createTable(Identifier.create(otherDatabase, "table1"), DEFAULT_TABLE_SCHEMA, false);
    }

    /* The rest are the hooks by which the suite steers Paimon's mock server. */

    private static UnsupportedOperationException lacks(String feature) {
        return new UnsupportedOperationException("the server has no " + feature);
    }

    @Override
    protected Catalog newRestCatalogWithDataToken() {
        throw lacks("data tokens");
    }

    @Override
    protected Catalog newRestCatalogWithDataToken(Map<String, String> extraOptions) {
        throw lacks("data tokens");
    }

    @Override
    protected RESTToken getDataTokenFromRestServer(Identifier table) {
        throw lacks("data tokens");
    }

    @Override
    protected void setDataTokenToRestServerForMock(Identifier table, RESTToken token) {
        throw lacks("data tokens");
    }

    @Override
    protected void resetDataTokenOnRestServer(Identifier table) {
        throw lacks("data tokens");
    }

    @Override
    protected void revokeDatabasePermission(String database) {
        throw lacks("permissions");
    }

    @Override
    protected void revokeTablePermission(Identifier table) {
        throw lacks("permissions");
    }

    @Override
    protected void revokeViewPermission(Identifier view) {
        throw lacks("permissions");
    }

    @Override
    protected void authTableColumns(Identifier table, List<String> columns) {
        throw lacks("permissions");
    }

    @Override
    protected void setColumnMasking(Identifier table, Map<String, Transform> masks) {
        throw lacks("permissions");
    }

    @Override
    protected void setRowFilter(Identifier table, List<Predicate> filters) {
        throw lacks("permissions");
    }

    @Override
    protected void updateSnapshotOnRestServer(
            Identifier table, Snapshot snapshot, long rows, long bytes, long files, long time) {
        throw lacks("way to plant a snapshot");
    }
}
