"""Loads the object that `file.py:name` or `package.module:name` points to."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from mayday.core.errors import InputError, unknown

_by_path: dict[Path, ModuleType] = {}


def split(target: str, what: str) -> tuple[str, str]:
    place, _, name = target.rpartition(":")
    if not place or not name.isidentifier():
        raise InputError(f"{what} {target!r} must be file.py:name or package.module:name")
    return place, name


def anchored(target: str, what: str) -> str:
    """The same target with an absolute path, so that it means the same from any folder."""
    place, name = split(target, what)
    if not place.endswith(".py"):
        return target
    if not Path(place).is_file():
        raise InputError(f"cannot load the {what}: there is no file {place}")
    return f"{Path(place).resolve()}:{name}"


def load(target: str, what: str) -> Any:
    place, name = split(target, what)
    try:
        module = _from_file(Path(place)) if place.endswith(".py") else _from_name(place)
    except (Exception, SystemExit) as error:
        raise InputError(
            f"cannot load the {what} from {place}: {type(error).__name__}: {error}"
        ) from error
    if not hasattr(module, name):
        public = [n for n in vars(module) if not n.startswith("_")]
        raise InputError(f"cannot load the {what} from {place}: {unknown('name', name, public)}")
    return getattr(module, name)


def source_hash(target: str) -> str:
    """A hash of the file that holds a loaded target."""
    place = target.rpartition(":")[0]
    file = place if place.endswith(".py") else getattr(sys.modules.get(place), "__file__", None)
    return sha256(Path(file).read_bytes()).hexdigest()[:12] if file else ""


def _from_name(name: str) -> ModuleType:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return import_module(name)


def _from_file(path: Path) -> ModuleType:
    # Named by its path: a file called json.py or agent.py must not displace another module.
    name = f"_mayday_{path.stem}_{sha256(str(path.resolve()).encode()).hexdigest()[:8]}"
    if name in sys.modules:
        return sys.modules[name]
    imported = sys.modules.get(path.stem)
    if imported and Path(getattr(imported, "__file__", None) or "").resolve() == path.resolve():
        return imported
    spec = spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise ImportError("this is not a Python file")
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    module = sys.modules[name] = module_from_spec(spec)
    try:
        with _importable(path.resolve()):
            # With no cached bytecode, which would be one more copy of any secret in the file.
            code = compile(path.read_bytes(), spec.origin or path, "exec", dont_inherit=True)
            exec(code, vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    _by_path[path.resolve()] = module
    return module


@contextmanager
def _importable(loading: Path) -> Iterator[None]:
    """A file that imports one which was loaded by its path gets that module, and not a copy.

    A copy would have tools and state of its own, which no world has declared.
    """
    beside = {
        path.stem: module
        for path, module in _by_path.items()
        if path.parent == loading.parent
        and path.stem not in sys.modules
        and path.stem not in sys.stdlib_module_names
        and module.__name__ in sys.modules
    }
    sys.modules.update(beside)
    try:
        yield
    finally:
        for stem in beside:
            sys.modules.pop(stem, None)
