"""The memory that `tarn load` takes for a large Parquet file. Part of the suite `load`."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from random import Random

import pyarrow
import pyarrow.parquet

from bench.harness import Context, Row, Series, check_agreement, run_process
from devkit.command import Tarn

LIMIT = 512 * 2**20
NOISE_BYTES = 500
GROUP_ROWS = 250_000
METHOD = (
    "Peak resident memory of `tarn load` for one Parquet file of 2 GB, in row groups of 130 MB. "
    "A row has 500 random bytes, and JSON text for a Variant column. With partitions, each row "
    "belongs to another one than the row before."
)


def write_source(path: Path, groups: int, group_rows: int, is_random: bool = True) -> None:
    """Every row group holds the same rows, which is cheap to make and no easier to load."""
    size = NOISE_BYTES * group_rows
    noise = pyarrow.py_buffer(Random(0).randbytes(size) if is_random else bytes(size))
    group = pyarrow.table(
        {
            "n": range(group_rows),
            "part": [n % 1000 for n in range(group_rows)],
            "v": [f'{{"n":{n}}}' for n in range(group_rows)],
            "noise": pyarrow.Array.from_buffers(
                pyarrow.binary(NOISE_BYTES), group_rows, [None, noise]
            ),
        }
    )
    with pyarrow.parquet.ParquetWriter(
        path, group.schema, compression="none" if is_random else "zstd", use_dictionary=False
    ) as writer:
        for _ in range(groups):
            writer.write_table(group)


def peak_of_load(folder: Path, source: Path, is_partitioned: bool) -> int:
    """Load a file of write_source() into a new lake in `folder`, check it, and delete it."""
    folder.mkdir()
    tarn = Tarn(folder, str(folder / "catalog.db"), folder / "warehouse")
    flags = ["--partition-by", "part"] if is_partitioned else []
    tarn("db", "create", "d")
    tarn("table", "create", "d.t", "--columns", "n INT, part INT, v VARIANT, noise BYTES", *flags)
    peak = run_process(tarn.argv("load", "d.t", source)).peak_bytes
    found = tarn.rows("d.t", "--select", "n, part", "--where", "v.n = 1007")
    groups = pyarrow.parquet.read_metadata(source).num_row_groups
    check_agreement("a row of each row group", found, [{"n": 1007, "part": 7}] * groups)
    shutil.rmtree(folder)
    return peak


def run(context: Context) -> Iterable[Row]:
    source = context.directory / "large.parquet"
    write_source(source, context.size(16, 1), context.size(GROUP_ROWS, 1010))
    for is_partitioned, where in [(False, "one partition"), (True, "1,000 partitions")]:
        peak = peak_of_load(context.directory / "large", source, is_partitioned)
        yield Row(
            f"Load 2 GB of Parquet into {where}: memory",
            METHOD,
            Series("tarn", [peak], "bytes"),
            Series("limit", [LIMIT], "bytes"),
            times_at_most=1,
        )
