package tarn.spark;

import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import java.util.Properties;
import org.apache.spark.SparkBuildInfo;

/** The jar relies on how Spark and Paimon work inside, so it acts only with versions that it knows. */
final class Versions {
    private static final String PAIMON_PROPERTIES =
            "/META-INF/maven/org.apache.paimon/paimon-core/pom.properties";

    private Versions() {
    }

    static Optional<String> whyUnsupported() {
        String spark = SparkBuildInfo.spark_version();
        if (!spark.startsWith("4.0.")) {
            return Optional.of("the jar is for Spark 4.0, not " + spark);
        }
        try (InputStream stream = Versions.class.getResourceAsStream(PAIMON_PROPERTIES)) {
            if (stream == null) {
                return Optional.of("the jar cannot see Paimon's connector; give both in the same setting");
            }
            Properties properties = new Properties();
            properties.load(stream);
            String paimon = properties.getProperty("version", "an unknown version");
            return paimon.matches("2\\.[01]\\.\\d+")
                    ? Optional.empty()
                    : Optional.of("the jar is for Paimon 2.0 and 2.1, not " + paimon);
        } catch (IOException e) {
            return Optional.of("cannot read Paimon's version: " + e);
        }
    }
}
