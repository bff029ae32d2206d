"""File operations that leave either the old state or the new one."""

import os
import secrets
from pathlib import Path


def write_atomically(path: Path, text: str, *, durable: bool = True) -> None:
    """`durable` also survives a power cut, which is slow for thousands of files."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.write(text)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
