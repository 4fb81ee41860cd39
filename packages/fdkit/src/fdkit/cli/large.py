"""What the commands do differently for data that is read in blocks."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fdkit.cli.output import Destination, atomically
from fdkit.io.options import Options
from fdkit.progress import progress

if TYPE_CHECKING:
    from fdkit.blocks.running import Runner
    from fdkit.io.blocks import Source
    from fdkit.workflow.rows import Digest, Rows

LARGE_BYTES = 10**9


def is_large(file: str, scheduler: str | None, layout: dict[str, Any]) -> bool:
    path = Path(file)
    splits = file != "-" and (path.is_dir() or path.suffix.lower() in (".npy", ".parquet"))
    if scheduler is not None and not splits:
        raise ValueError("--scheduler needs a .npy file, a .parquet file or a folder of them.")
    if scheduler is not None or (splits and path.is_dir()):
        return True
    is_wide = not any(layout.get(name) for name in ("period", "time", "transpose", "group_by"))
    return splits and is_wide and path.stat().st_size > LARGE_BYTES


@contextmanager
def opened(
    file: str, scheduler: str | None, layout: dict[str, Any], destination: Destination
) -> Iterator[tuple["Source", "Runner"]]:
    if destination.report or destination.form not in ("table", "parquet"):
        raise ValueError("Data that is read in blocks gives no report, and only -o NAME.parquet.")
    from fdkit.blocks.running import running
    from fdkit.io.blocks import Source

    source = Source.open(Path(file), Options(**layout))
    with progress() as bars, running(scheduler, bars) as runner:
        yield source, runner


def written(batches: Iterable["Rows"], file: Path | None) -> "Digest":
    """Write the rows as they come. The file gets its name only when the last is in."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from fdkit.workflow.rows import Digest

    digest, writer = Digest(), None
    with ExitStack() as stack:
        sink = stack.enter_context(atomically(file)) if file else None
        for rows in batches:
            digest.add(rows)
            if sink:
                table = pa.Table.from_pandas(rows, preserve_index=False)
                writer = writer or stack.enter_context(pq.ParquetWriter(sink, table.schema))
                writer.write_table(table)
    return digest


def notes(source: "Source", digest: "Digest") -> list[str]:
    from fdkit.io.layouts.gaps import filled_note

    layout = source.reader.layout
    return [
        *(layout.notes if layout else ()),
        *filled_note(digest.filled_values, digest.filled_curves),
    ]
