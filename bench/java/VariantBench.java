import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.paimon.data.variant.GenericVariant;

/** The peer of bench_variant, with the same arguments and output. */
public class VariantBench {
    private static final int WARM_UP_PASSES = 2;

    /** Read by no one, but it keeps the compiler from dropping the work. */
    static long bytes;

    public static void main(String[] arguments) throws Exception {
        List<String> lines = Files.readAllLines(Path.of(arguments[0]));
        CRC32 checksum = new CRC32();
        for (String line : lines) {
            GenericVariant variant = GenericVariant.fromJson(line);
            checksum.update(variant.metadata());
            checksum.update(variant.value());
        }
        System.out.println(checksum.getValue());
        for (int pass = -WARM_UP_PASSES; pass < Integer.parseInt(arguments[1]); pass++) {
            long start = System.nanoTime();
            for (String line : lines) {
                bytes += GenericVariant.fromJson(line).sizeInBytes();
            }
            if (pass >= 0) {
                System.out.println((System.nanoTime() - start) / 1e9);
            }
        }
    }
}
