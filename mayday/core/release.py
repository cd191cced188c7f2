"""Tells one MAYDAY from another by its code, since a checkout changes under one version number."""

from functools import cache
from hashlib import sha256
from pathlib import Path


@cache
def code_hash() -> str:
    package, whole = Path(__file__).parents[1], sha256()
    names = (file.relative_to(package).as_posix() for file in package.rglob("*.py"))
    for name in sorted(name for name in names if not name.startswith("_bundled/")):
        whole.update(name.encode() + (package / name).read_bytes().replace(b"\r\n", b"\n"))
    return whole.hexdigest()[:12]
