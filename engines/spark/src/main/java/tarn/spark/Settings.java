package tarn.spark;

import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.sql.internal.SQLConf;

/** The {@code spark.tarn.*} settings. They are read for each query, so {@code SET} changes them. */
record Settings(String uri, String token, Duration timeout, Duration retryAfter) {
    static boolean isEnabled(SQLConf conf) throws CannotPlanException {
        String value = conf.getConfString("spark.tarn.enabled", "true").trim();
        if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
            throw new CannotPlanException("spark.tarn.enabled must be true or false, not " + value);
        }
        return Boolean.parseBoolean(value);
    }

    static Settings read(SQLConf conf) throws CannotPlanException {
        String token = conf.getConfString("spark.tarn.token", "").trim();
        // The HTTP client would refuse such a token too, but would quote it.
        if (!token.matches("\\p{Graph}*")) {
            throw new CannotPlanException("spark.tarn.token must be printable ASCII with no blanks");
        }
        return new Settings(readUri(conf), token, readDuration(conf, "spark.tarn.timeout", "5s"),
                readDuration(conf, "spark.tarn.retryAfter", "30s"));
    }

    private static String readUri(SQLConf conf) throws CannotPlanException {
        String text = conf.getConfString("spark.tarn.uri", "").trim().replaceAll("/+$", "");
        if (text.isEmpty()) {
            throw new CannotPlanException("spark.tarn.uri is not set");
        }
        if (!isServerAddress(text)) {
            throw new CannotPlanException(
                    "spark.tarn.uri must look like http://HOST:PORT, with no user, password or query");
        }
        return text;
    }

    private static boolean isServerAddress(String text) {
        try {
            URI uri = new URI(text);
            return text.matches("(?i)https?://[^?#]*") && uri.getHost() != null && uri.getUserInfo() == null;
        } catch (URISyntaxException e) {
            return false;
        }
    }

    private static Duration readDuration(SQLConf conf, String key, String fallback)
            throws CannotPlanException {
        String text = conf.getConfString(key, fallback);
        String fault = key + " must be a time such as 500ms or 5s, not " + text;
        try {
            long millis = JavaUtils.timeStringAsMs(text);
            if (millis < 0) {
                throw new CannotPlanException(fault);
            }
            return Duration.ofMillis(millis);
        } catch (NumberFormatException e) {
            throw new CannotPlanException(fault);
        }
    }

    /** A record's own text would show the token. */
    @Override
    public String toString() {
        return uri;
    }
}
