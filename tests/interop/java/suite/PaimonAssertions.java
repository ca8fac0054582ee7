package org.apache.paimon.testutils.assertj;

import org.assertj.core.api.ThrowingConsumer;

/** The one class that Paimon's suite takes from paimon-test-utils, which is not published. */
public final class PaimonAssertions {
    private PaimonAssertions() {}

    /** Passes if the exception, or one of its causes, is of that type and has that text. */
    public static ThrowingConsumer<? super Throwable> anyCauseMatches(
            Class<? extends Throwable> type, String text) {
        return thrown -> {
            for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
                if (type.isInstance(cause) && String.valueOf(cause.getMessage()).contains(text)) {
                    return;
                }
            }
            throw new AssertionError("no " + type.getName() + " with \"" + text + "\" in " + thrown);
        };
    }

    public static ThrowingConsumer<? super Throwable> anyCauseMatches(String text) {
        return anyCauseMatches(Throwable.class, text);
    }
}
