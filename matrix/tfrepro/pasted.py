"""Reads text as people save and paste it."""

import codecs
import sys
from pathlib import Path

from tfrepro.errors import BadInput

LIMIT = 50_000_000
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(path: Path) -> bytes:
    """A file, or stdin for `-`, of at most 50 MB."""
    name = "the input" if str(path) == "-" else str(path)
    too_large = BadInput(
        f"{name} is over 50 MB", "Keep the part that matters, as with `tail -c 1M`."
    )
    try:
        if str(path) == "-":
            raw = sys.stdin.buffer.read(LIMIT + 1)
        elif path.stat().st_size > LIMIT:
            raise too_large
        else:
            with path.open("rb") as file:
                raw = file.read(LIMIT + 1)
    except OSError as error:
        raise BadInput(f"cannot read {name}: {error.strerror}", "Check the path.") from None
    if len(raw) > LIMIT:
        raise too_large
    return raw


def decode(raw: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32 with or without a mark, or a legacy code page."""
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return raw.decode(encoding, errors="replace")
    sample = raw[:4000]
    for zeros, encoding in ((sample[1::2], "utf-16-le"), (sample[::2], "utf-16-be")):
        if zeros.count(0) > len(zeros) * 0.6:
            return raw.decode(encoding, errors="replace")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    text = raw.decode("utf-8-sig", errors="replace")
    damaged = text.count("\ufffd")
    if len(text) - len(text.encode("ascii", errors="ignore")) > 2 * damaged:
        return text  # UTF-8 with a few bad bytes
    # A few accents are too little for a detector, and nearly always mean Windows' Western page.
    if damaged > 8 and "\ufffd\ufffd" in text:
        from charset_normalizer import from_bytes

        if guess := from_bytes(raw[:200_000]).best():
            return raw.decode(guess.encoding, errors="replace")
    return raw.decode("cp1252", errors="replace")
