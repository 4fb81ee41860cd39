"""Text of any encoding as UTF-8."""

import re

from fdkit.io.options import InputError

_SAMPLE_BYTES = 1 << 20
# A few accents fit many encodings, and the detector then picks at random. So it has a free choice
# only for whole words outside ASCII. Central European letters show as signs inside Western words.
_OTHER_SCRIPT = re.compile(rb"[\0\x81\x83]|[\x80-\xff]{5}|(?<!\S)[\x80-\xff]{3,}(?!\S)")
_CENTRAL = re.compile(rb"[\x8d\x8f\x9d\x9f]|[A-Za-z][\xb3\xb9\xbf\xec\xf9][a-z\xe0-\xff]")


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
    latin = ["utf-8", "utf-8-sig", "cp1250" if _CENTRAL.search(data[:_SAMPLE_BYTES]) else "cp1252"]
    choices = None if _OTHER_SCRIPT.search(data) else latin
    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(data, encoding_era=era, include_encodings=choices)["encoding"]
