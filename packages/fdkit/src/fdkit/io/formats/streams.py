"""The files of a folder, and a file's bytes once unpacked."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

from fdkit.io.options import MAX_FILE_BYTES, InputError
from fdkit.wording import listed

_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
# Spark and others keep unfinished work under names that start so, and Excel its lock files.
_HIDDEN = (".", "_", "~$")


def data_files(path: Path) -> list[Path]:
    """A folder's files with part.2 before part.10, or else the path itself."""
    if not path.is_dir():
        return [path]
    files, seen = [], {path.resolve()}
    for folder, folders, names in os.walk(path, followlinks=True):
        targets = {Path(folder, name).resolve(): name for name in folders}
        folders[:] = [
            n for to, n in targets.items() if to not in seen and not n.startswith(_HIDDEN)
        ]
        seen.update(targets)
        files += [Path(folder, name) for name in names if not name.startswith(_HIDDEN)]
    # Beside Parquet files, any others are their documentation or checksums.
    files = [f for f in files if is_parquet(f)] or [
        file for file in files if not re.match(r"(?i)readme|licen[cs]e", file.name)
    ]
    if not files:
        raise InputError("The folder holds no .parquet file, nor any other table.")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))


def is_parquet(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(4) == b"PAR1" or file.suffix.lower() in (".parquet", ".parq", ".pq")


def is_workbook(data: bytes) -> bool:
    if not data.startswith(b"PK\x03\x04"):
        return data.startswith(b"\xd0\xcf\x11\xe0")
    return bool(
        {"[Content_Types].xml", "mimetype"} & {*zipfile.ZipFile(io.BytesIO(data)).namelist()}
    )


def read_bytes(source: Any) -> bytes:
    """The content of a path or an open file, unpacked if it is compressed."""
    if not isinstance(source, Path):
        data = _drain(source)
    elif str(source) == "-":
        data = _drain(sys.stdin.buffer)
    else:
        check_bytes(source.stat().st_size)
        with source.open("rb") as file:
            data = file.read() if source.is_file() else _drain(file)
    try:
        if data.startswith(b"PK\x03\x04") and not is_workbook(data):
            return _only_member(zipfile.ZipFile(io.BytesIO(data)))
        for magic, decompress in _DECOMPRESSORS.items():
            if data.startswith(magic):
                return _drain(decompress(io.BytesIO(data)))
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, lzma.LZMAError, zlib.error) as e:
        raise InputError(f"Cannot read the compressed file ({e}).") from None
    return data


def check_bytes(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"The content is past the limit of {MAX_FILE_BYTES / 1e9:g} GB. Larger data can be "
            "read in blocks from a folder of Parquet files or a .npy file."
        )


def _drain(stream: Any) -> bytes:
    data = io.BytesIO()
    while piece := stream.read(1 << 24):
        data.write(piece.encode() if isinstance(piece, str) else piece)
        check_bytes(data.tell())
    return data.getvalue()


def _only_member(archive: zipfile.ZipFile) -> bytes:
    names = [n for n in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", n)]
    if len(names) != 1:
        raise InputError(f"A zip must hold one table, not {listed(names) or 'none'}: unpack it.")
    check_bytes(archive.getinfo(names[0]).file_size)
    return _drain(archive.open(names[0]))
