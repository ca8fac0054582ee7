"""JSON to Variant on one thread, beside Java Paimon."""

from collections.abc import Iterable, Sequence

from bench.documents import SHAPES, write_documents
from bench.harness import Context, Row, Series, check_agreement, program, run_process
from devkit.java import java_argv

METHOD = (
    "Lines of JSON in memory, a call for each: `tarn_variant_parse_json` and, in a warmed JVM, "
    "`GenericVariant.fromJson`. Both make the same bytes. Java is given decoded strings, while "
    "tarn checks the UTF-8; tarn reuses one builder, and Java's call makes a new one."
)


def _measure(name: str, command: Sequence[object], size: int) -> tuple[str, Series]:
    run = run_process(command)
    checksum, *seconds = run.out.split()
    values = [float(value) for value in seconds]
    return checksum, Series(name, values, peak_bytes=run.peak_bytes, work_bytes=size)


def run(context: Context) -> Iterable[Row]:
    for shape in SHAPES:
        path = context.directory / f"{shape}.jsonl"
        write_documents(path, shape, context.size(40_000_000, 100_000))
        size = path.stat().st_size
        java = java_argv("VariantBench", path, context.repeats, quick=context.tiny)
        ours, tarn = _measure("tarn", [program("bench_variant"), path, context.repeats], size)
        theirs, peer = _measure("Java Paimon", java, size)
        check_agreement(f"the checksum of the {shape} Variants", ours, theirs)
        yield Row(f"JSON to Variant, {shape} documents", METHOD, tarn, peer, times_better=20)
