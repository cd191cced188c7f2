"""Where the data folders that ship with MAYDAY are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def bundled(*parts: str) -> Path:
    """A path under one of the top-level folders that the wheel holds, there or in a checkout."""
    packed = _PACKAGE / "_bundled"
    return (packed if packed.is_dir() else _PACKAGE.parent).joinpath(*parts)
