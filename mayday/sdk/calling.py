"""Calls a user's function as a tool, and a user's command as a function."""

import asyncio
import inspect
import shlex
import subprocess
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from msgspec import DecodeError, json

from mayday.core.calls import Json, Reply, Row
from mayday.core.errors import ToolError, WorldError
from mayday.tools.schemas import parameters
from mayday.tools.values import from_json, to_json

COMMAND_SECONDS = 15
Command = str | Sequence[str]


class Function:
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self._name, self._function = name, function
        self._parameters = parameters(function)

    def __call__(self, args: Row) -> Reply:
        """An exception is what it would be behind a server: an error whose outcome is unknown."""
        given = {}
        for name, (hint, required) in self._parameters.items():
            try:
                if (value := args.get(name)) is not None or required:
                    given[name] = None if value is None else from_json(value, hint)
            except ValueError as error:
                return Reply.failed("invalid", f"{name}: {error}")
        try:
            result = settled(self._function(**given))
        except ToolError as error:
            return Reply.failed(error.code, error.message, error.retry_after)
        except (Exception, SystemExit) as error:
            return Reply.failed("server_error", f"{type(error).__name__}: {str(error)[:500]}")
        try:
            return Reply(to_json(result))
        except ValueError as error:
            raise WorldError(
                f"the reply of the tool {self._name} is not JSON: {error}. "
                "Return dicts, lists, text, numbers, dataclasses or pydantic models"
            ) from None


def settled(result: Any) -> Any:
    """Awaited on a thread of its own, since an async agent's loop may be running on this one."""
    if type(result) in (dict, list) or not inspect.isawaitable(result):
        return result

    async def awaited(pending: Awaitable[Any]) -> Any:
        return await pending

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, awaited(result)).result()


def words(command: Command) -> list[str]:
    return shlex.split(command) if isinstance(command, str) else [str(word) for word in command]


def run_command(what: str, command: Command, given: Json = None) -> bytes:
    """Run it with no shell, with JSON on its standard input, and return its output."""
    told = f"the {what} command `{shlex.join(words(command))}`"
    try:
        done = subprocess.run(
            words(command), input=json.encode(given), capture_output=True, timeout=COMMAND_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise WorldError(f"{told} took over {COMMAND_SECONDS} seconds") from None
    except (OSError, IndexError) as error:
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
