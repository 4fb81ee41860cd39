"""Text of any encoding as UTF-8."""

import re

from fdkit.io.options import InputError

_SAMPLE_BYTES = 1 << 20
# A few accents fit many encodings, and the detector then picks at random. So text is Windows-1252
# if that gives only the letters and signs of Western Europe, and never three of them in a row.
_LETTERS, _SIGNS = "À-ÏÑ-ÖØ-Üß-ïñ-öø-üŒœ", "€£©®°²µ·ºª–—\u2018\u2019“”„…«»\xa0"
_WESTERN = re.compile(rf"(?:m³|[\0-\x7f]|(?![^\0-\x7f]{{3}})[{_LETTERS}{_SIGNS}])++")


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """The text, and a note if its encoding is a guess among those that look alike."""
    if not encoding and data.isascii() and b"\0" not in data[:100]:
        return data, []
    if (name := encoding or _detect(data)) is None:
        raise InputError("This is not text, xlsx, Parquet or .npy. If it is text, pass `encoding`.")
    sure = encoding or name.lower().startswith(("utf", "ascii"))
    notes = [] if sure else [f"Read the text as {name}; if names look wrong, pass `encoding`."]
    try:
        return data.decode(name).removeprefix("\ufeff").encode(), notes
    except (LookupError, UnicodeError) as error:
        raise InputError(f"Cannot read the text ({error}): pass the right `encoding`.") from None


def _detect(data: bytes) -> str | None:
    import chardet

    if b"\0" not in data[:1000] and (first := re.search(rb"[\x80-\xff]", data)):
        # The detector models language, so it gets the words without the numbers round them.
        start = max(0, first.start() - 100)
        words = re.findall(rb"[@-\xff]+", data[start : start + _SAMPLE_BYTES])
        whole = words[:-1] if start + _SAMPLE_BYTES < len(data) and words[1:] else words
        data = b" ".join(word for word in dict.fromkeys(whole) if not word.isascii()) + b" "
    name = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]
    is_legacy = name is not None and not name.lower().startswith("utf")
    is_western = _WESTERN.fullmatch(data[:_SAMPLE_BYTES].decode("cp1252", "replace"))
    return "Windows-1252" if is_legacy and is_western else name
