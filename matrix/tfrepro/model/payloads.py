"""What runs."""

from dataclasses import dataclass

DEFAULT_TIMEOUT = 120.0


@dataclass(frozen=True, kw_only=True)
class Payload:
    """A script, and all that it is given besides its place."""

    name: str
    source: str
    env: tuple[tuple[str, str], ...] = ()
    timeout: float = DEFAULT_TIMEOUT
