package tarn.spark;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.paimon.Snapshot;

/** Calls the plan endpoint of {@code tarn serve}. */
final class PlanClient {
    /** The tag may be null. It lets the server find a snapshot that has expired. */
    record Request(String database, String table, String branch, Snapshot snapshot, String tag, long schemaId,
            String filter) {
    }

    /**
     * The server's answer.
     *
     * @param fileNames the files to read, or empty if none can be skipped
     * @param remark why the index was not used, or why nothing can match
     */
    record Plan(long filesTotal, long filesKept, Optional<Set<String>> fileNames, Optional<String> remark) {
    }

    /** The server would not answer for any other table either. */
    static final class NoAnswerException extends Exception {
        private static final long serialVersionUID = 1L;

        NoAnswerException(String message) {
            super(message);
        }
    }

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final ObjectMapper JSON = new ObjectMapper();

    private PlanClient() {
    }

    static Plan plan(Settings settings, Request request)
            throws NoAnswerException, CannotPlanException, InterruptedException {
        HttpResponse<byte[]> response = send(settings, request);
        JsonNode body = parse(response.body());
        int code = response.statusCode();
        if (code == 200) {
            return readPlan(body, request);
        }
        String fault = "the server answered " + code + ": " + body.path("message").asText("no reason given");
        if (code == 401 || code == 429 || code == 502 || code == 503 || code == 504) {
            throw new NoAnswerException(fault);
        }
        throw new CannotPlanException(fault);
    }

    private static HttpResponse<byte[]> send(Settings settings, Request request)
            throws NoAnswerException, InterruptedException {
        HttpRequest.Builder post = HttpRequest.newBuilder(URI.create(settings.uri() + "/tarn/v1/plan"))
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(body(request).toString()));
        if (!settings.token().isEmpty()) {
            post.header("Authorization", "Bearer " + settings.token());
        }
        // A request's own timeout would end with the headers. This one also covers the body.
        Future<HttpResponse<byte[]>> response =
                HTTP.sendAsync(post.build(), HttpResponse.BodyHandlers.ofByteArray());
        try {
            return response.get(settings.timeout().toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
            throw new NoAnswerException("no plan came within spark.tarn.timeout, which is "
                    + settings.timeout().toMillis() + " ms");
        } catch (ExecutionException e) {
            throw new NoAnswerException(
                    e.getCause() instanceof ConnectException ? "cannot connect" : e.getCause().toString());
        } finally {
            response.cancel(true);
        }
    }

    private static ObjectNode body(Request request) {
        ObjectNode body = JSON.createObjectNode()
                .put("database", request.database).put("table", request.table)
                .put("schemaId", request.schemaId).put("where", request.filter).put("detail", "names");
        // Snapshot ids come round again. The lists' names are random, and settle which files are live.
        body.putObject("snapshot").put("id", request.snapshot.id())
                .put("baseManifestList", request.snapshot.baseManifestList())
                .put("deltaManifestList", request.snapshot.deltaManifestList());
        if (!request.branch.equals("main")) {
            body.put("branch", request.branch);
        }
        return request.tag == null ? body : body.put("tag", request.tag);
    }

    private static JsonNode parse(byte[] body) {
        try {
            return JSON.readTree(body);
        } catch (IOException e) {
            return MissingNode.getInstance();
        }
    }

    /** A list that was misread as short would lose rows, so every part must be there. */
    private static Plan readPlan(JsonNode body, Request request) throws CannotPlanException {
        JsonNode snapshot = body.path("snapshot");
        JsonNode files = body.path("fileNames");
        long kept = body.path("filesKept").asLong(-1);
        require(snapshot.path("baseManifestList").asText().equals(request.snapshot.baseManifestList()));
        require(snapshot.path("deltaManifestList").asText().equals(request.snapshot.deltaManifestList()));
        require(files.isNull() || (files.isArray() && files.size() == kept));
        Set<String> names = new HashSet<>();
        for (JsonNode name : files) {
            require(name.isTextual());
            names.add(name.textValue());
        }
        Optional<String> remark = Optional.ofNullable(body.path("warning").textValue())
                .or(() -> Optional.ofNullable(body.path("hint").textValue()));
        return new Plan(body.path("filesTotal").asLong(), kept,
                files.isNull() ? Optional.empty() : Optional.of(names), remark);
    }

    private static void require(boolean isWellFormed) throws CannotPlanException {
        if (!isWellFormed) {
            throw new CannotPlanException("the server's answer is not a plan of that snapshot");
        }
    }
}
