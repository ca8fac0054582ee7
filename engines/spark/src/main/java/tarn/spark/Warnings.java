package tarn.spark;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each problem once for the driver, and again only after it has gone away or changed. */
final class Warnings {
    /** The subject of a problem with the settings or the versions. */
    static final String SESSION = "this session";

    private static final Logger LOG = LoggerFactory.getLogger(TarnExtensions.class);
    private static final Map<String, String> CAUSES = new ConcurrentHashMap<>();

    private Warnings() {
    }

    static void warn(String subject, String cause) {
        // The server's messages name the snapshot, which changes with each commit.
        String kind = cause.replaceAll("snapshot \\d+", "snapshot");
        if (!kind.equals(CAUSES.put(subject, kind))) {
            LOG.warn("tarn skips no files for {}: {}", subject, cause.replaceAll("\\p{Cntrl}", " "));
        }
    }

    static void resolve(String subject) {
        CAUSES.remove(subject);
    }
}
