"""Times full scans of a table on S3. It is a process of its own, so the proxy does not slow it."""

import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pyarrow
from pypaimon_rust.datafusion import PaimonCatalog

import tarn
from bench.harness import time_calls
from bench.scan import Answer, add_up


def main(name: str, repeats: str, uri: str, warehouse: str, given: str) -> None:
    options = json.loads(given) | {"s3.region": "us-east-1", "s3.path-style-access": "true"}
    ours = tarn.Catalog(uri, warehouse, options=options).table(name)
    theirs = PaimonCatalog(options | {"warehouse": warehouse}).get_table(name)

    def scan_with_tarn() -> Answer:
        return add_up(pyarrow.RecordBatchReader.from_stream(ours.scan()), "id")

    def scan_with_rust() -> Answer:
        read = theirs.new_read_builder()
        splits = read.new_scan().plan().splits()
        with ThreadPoolExecutor(len(splits)) as threads:
            parts = list(
                threads.map(lambda one: add_up(read.new_read().read_arrow([one]), "id"), splits)
            )
        return sum(rows for rows, _ in parts), sum(total for _, total in parts)

    def measure(reader: str, scan: Callable[[], Answer]) -> dict[str, object]:
        answers = []
        series = time_calls(reader, lambda: answers.append(scan()), int(repeats))
        return {"seconds": series.values, "answer": answers[0]}

    readers = {"tarn": scan_with_tarn, "paimon-rust": scan_with_rust}
    print(json.dumps({reader: measure(reader, scan) for reader, scan in readers.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
