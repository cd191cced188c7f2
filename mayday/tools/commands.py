"""Runs a user's command, with no shell."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence

from msgspec import DecodeError, json

from mayday.core.calls import Json
from mayday.core.errors import WorldError

COMMAND_SECONDS = 15
Command = str | Sequence[str]


def words(command: Command) -> list[str]:
    """Quotes group words. On Windows a backslash is part of a path, and escapes nothing.

    Raises `ValueError` for a quote that is not closed.
    """
    if not isinstance(command, str):
        return [str(word) for word in command]
    reader = shlex.shlex(command, posix=True)
    reader.whitespace_split, reader.commenters = True, ""
    if sys.platform == "win32":
        reader.escape = ""
    return list(reader)


def startable(command: Command) -> list[str]:
    """With the program that the PATH gives, since Windows would not find `npx.cmd` as `npx`."""
    if not (given := words(command)):
        raise ValueError("it is empty")
    return [shutil.which(given[0]) or given[0], *given[1:]]


def run_command(what: str, command: Command, given: Json = None) -> bytes:
    """Run it with JSON on its standard input, and return its output."""
    shown = command if isinstance(command, str) else shlex.join(words(command))
    told = f"the {what} command `{shown}`"
    try:
        done = subprocess.run(
            startable(command),
            input=json.encode(given),
            capture_output=True,
            timeout=COMMAND_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise WorldError(f"{told} took over {COMMAND_SECONDS} seconds") from None
    except (OSError, ValueError) as error:
        raise WorldError(f"{told} cannot be started: {error}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-300:]
        raise WorldError(f"{told} ended with status {done.returncode}: {said}")
    return done.stdout


def command_snapshot(command: Command) -> Json:
    output = run_command("snapshot", command)
    try:
        return json.decode(output)
    except (DecodeError, RecursionError, UnicodeError):
        shown = output[:60].decode(errors="replace")
        raise WorldError(f"the snapshot command must print JSON, and printed {shown!r}") from None
