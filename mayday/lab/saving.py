"""Writes an attack or a test, inside the project only, and over no file without the user's yes."""

import os
from pathlib import Path

from mayday.attack.loader import SUFFIXES
from mayday.campaign.holdout.screen import is_held_out
from mayday.core import document
from mayday.core.errors import InputError
from mayday.lab.messages import Asked, Question

_LONGEST = 240


def attack_path(given: str, project: Path) -> Path:
    path = _inside(given, project)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{given}: an attack's file ends in .yaml")
    return path


def pytest_path(given: str, project: Path) -> Path:
    path = _inside(given, project)
    if path.suffix != ".py" or not (path.stem.startswith("test_") or path.stem.endswith("_test")):
        raise InputError(f"{given}: pytest finds a file only if it is named like test_NAME.py")
    return path


def write(path: Path, text: str, name: str, asked: Asked) -> None:
    if os.path.isdir(path):
        raise InputError(f"{name} is a folder; give a file's name")
    if os.path.exists(path) and "replace" not in asked.agreed and not _holds(path, text):
        raise Question(f"{name} exists and differs. Replace it?", "replace")
    document.save(path, text)


def _holds(path: Path, text: str) -> bool:
    try:
        return document.text_of(path, len(text.encode())) == text
    except InputError:
        return False


def _inside(given: str, project: Path) -> Path:
    """With every link followed, so that none leads out."""
    if not given.strip() or not given.isprintable() or len(given.encode()) > _LONGEST:
        raise InputError(f"give a file's name, in at most {_LONGEST} printable characters")
    path = Path(os.path.realpath(project / given.strip()))
    if given.startswith("~") or path == project or not path.is_relative_to(project):
        raise InputError(f"{given} is outside the project; the lab writes only inside {project}")
    if any(part.startswith(".") for part in path.relative_to(project).parts):
        raise InputError(f"{given} is hidden, so neither MAYDAY nor pytest would find it")
    if is_held_out(path):
        raise InputError(f"{given} is in a holdout, and what you have looked at is no blind test")
    return path
