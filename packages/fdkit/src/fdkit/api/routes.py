"""Whether a source is read whole, or in blocks."""

import os
from pathlib import Path

from fdkit.io.options import Options

LARGE_BYTES = 10**9
LARGE_LOG_ROWS = 12_000_000


def is_fleet(options: Options) -> bool:
    return bool(options.period and (options.id or options.each_column))


def parquet_files(path: Path) -> list[Path]:
    """The file itself, or those in a folder, without the unfinished work of Spark and others."""
    if path.is_file():
        return [path] if _is_parquet(path.name) else []
    found = []
    for folder, folders, names in os.walk(path, followlinks=True):
        folders[:] = [name for name in folders if name[0] not in "._"]
        found += [Path(folder, name) for name in names if name[0] not in "._" and _is_parquet(name)]
    return found


def _is_parquet(name: str) -> bool:
    return bool({".parquet", ".parq", ".pq"} & set(Path(name.lower()).suffixes))


def block_path(
    source: object, options: Options, scheduler: str | None, report: object, fleets: bool = True
) -> Path | None:
    """The path to read in blocks, or None if the source is read whole."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    files = [] if path is None else parquet_files(path)
    is_array = path is not None and path.suffix.lower() == ".npy"
    if path is None or not (files or is_array):
        if scheduler is not None:
            raise ValueError("`scheduler` needs a .npy file, a .parquet file or a folder of them.")
        return None
    if fleets and files and options.period and options.id:
        from pyarrow.parquet import read_metadata

        if scheduler is not None:
            return path
        try:
            return path if sum(read_metadata(f).num_rows for f in files) > LARGE_LOG_ROWS else None
        except ValueError:  # the reader says what is wrong with the file
            return None
    is_wide = not (options.period or options.time or options.transpose or options.group_by)
    large = sum(file.stat().st_size for file in files or [path]) > LARGE_BYTES
    if scheduler is None and not (is_wide and (large or (path.is_dir() and report is None))):
        return None
    if report is not None:
        raise ValueError("Curves that are read in blocks give no `report`.")
    return path
