"""A hash of a user's code: a file, and all of their own modules that it imports."""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from importlib.machinery import PathFinder
from pathlib import Path

_INSTALLED = {"site-packages", "dist-packages"}
_IMPORTERS = ("import_module", "__import__")


def code_hash(target: str) -> str:
    """Of a target that has been loaded, so that its additions to the import path count."""
    place = target.rpartition(":")[0]
    file = place if place.endswith(".py") else getattr(sys.modules.get(place), "__file__", None)
    if not file:
        return ""
    package = "" if place.endswith(".py") else place.partition(".")[0]
    return sha256(b"".join(sources(Path(file), package))).hexdigest()[:12]


def sources(file: Path, package: str = "") -> Iterator[bytes]:
    """The file, and then each module that it leads to. An import inside a function counts too.

    Installed libraries are left out, other than `package`.
    """
    files, roots = [file.resolve()], [*sys.path, str(file.resolve().parent)]
    for one in files:
        try:
            source = one.read_bytes()
        except OSError:
            continue
        yield source
        if one.is_relative_to(Path(__file__).resolve().parents[1]):
            continue
        for name, level in _imports(source):
            above = one.parents[:level][-1:] if level else ()
            for found in _files_of(name, [str(folder) for folder in above] or roots):
                own = level or name.partition(".")[0] == package or _is_own(found)
                files += [found] if own and found not in files else []


def _imports(source: bytes) -> Iterator[tuple[str, int]]:
    """Each name that may be a module, with the number of dots before it."""
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Import(names):
                    yield from ((alias.name, 0) for alias in names)
                case ast.ImportFrom(module, names, level):
                    parts = [module] if module else []
                    yield from ((".".join([*parts, alias.name]), level) for alias in names)
                case ast.Call(
                    ast.Name(called) | ast.Attribute(attr=called), [ast.Constant(str(name)), *_]
                ) if called in _IMPORTERS:
                    yield name, 0


def _files_of(name: str, folders: list[str]) -> Iterator[Path]:
    """Those of the module and of the packages above it. Nothing is imported."""
    for part in name.split("."):
        if not (part and folders and (spec := PathFinder.find_spec(part, folders))):
            return
        if spec.origin and spec.origin.endswith(".py"):
            yield Path(spec.origin).resolve()
        folders = list(spec.submodule_search_locations or ())


def _is_own(file: Path) -> bool:
    others = (Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parents[1])
    return _INSTALLED.isdisjoint(file.parts) and not any(map(file.is_relative_to, others))
