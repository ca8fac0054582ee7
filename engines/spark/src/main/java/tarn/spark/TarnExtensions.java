package tarn.spark;

import org.apache.spark.sql.SparkSessionExtensions;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** The class to name in {@code spark.sql.extensions}. It makes Paimon's scans skip files by tarn's index. */
public final class TarnExtensions extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
    /** Spark makes one for each session that it builds. */
    public TarnExtensions() {
    }

    @Override
    public BoxedUnit apply(SparkSessionExtensions extensions) {
        // These rules run once: after filters have moved down to their tables, and before scans are built.
        extensions.injectPreCBORule(session -> new SkipFilesRule());
        return BoxedUnit.UNIT;
    }
}
