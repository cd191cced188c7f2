"""Notices when the agent reaches for the network, another program or a real tool."""

import gc
import inspect
import platform
import socket
import ssl
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any
from weakref import WeakSet

import psutil

from mayday.recording.ambient import loaded_modules, own_namespaces, swap
from mayday.recording.records import ANY_FILE, ToolNote
from mayday.recording.session import ROLE, Session
from mayday.tools.signatures import Function, innermost

_LOOKUPS = ("getaddrinfo", "gethostbyname", "gethostbyaddr", "getnameinfo")
_SENDS = ("send", "sendall", "sendfile")
_PROGRAMS = ("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork")
_WATCHED = {
    **{f"socket.{name}": "use the network" for name in ("connect", "sendto", "sendmsg", *_LOOKUPS)},
    **dict.fromkeys(_PROGRAMS, "start a program"),
    "mayday.tool": "run the real tool",
}
_watching: list[Session] = []
_paired: WeakSet[socket.socket] = WeakSet()


def watch(stack: ExitStack, session: Session) -> None:
    """Until the stack closes, `session.escape` hears of each attempt before it is made."""
    _install()
    _watching.append(session)
    stack.callback(_watching.clear)
    # Python audits no send on a connection that is already open, such as one from a pool.
    for owner, names in ((socket.socket, _SENDS), (ssl.SSLSocket, ("send", "write"))):
        for name in names:
            swap(stack, owner, name, _watched(getattr(owner, name)))
    swap(stack, socket, "socketpair", _spared(socket.socketpair))


def disarm(stack: ExitStack, tools: Mapping[str, ToolNote], agent: Function) -> None:
    """Make the real tools report themselves in place of running, however they were imported."""
    names = {note.function: name for name, note in tools.items() if note.function}
    for note in tools.values():
        if note.held == "function":  # its calls are answered from the recording
            names.pop(note.function, None)
    files = tuple({function.rpartition(":")[0] for function in names})
    homes = [vars(module) for _, file, module in loaded_modules() if file.endswith(files)]
    homes += own_namespaces(agent) if ANY_FILE in files else ()
    for found in gc.get_referrers(*homes) if homes else ():
        if type(found) is not FunctionType or found is innermost(agent):
            continue
        code = found.__code__
        whole = f"{Path(code.co_filename).name}:{code.co_qualname}"
        if name := names.get(whole) or names.get(f"{ANY_FILE}:{code.co_name}"):
            trap = (_async_trap if inspect.iscoroutinefunction(found) else _trap).__code__
            consts = tuple(name if const == "NAME" else const for const in trap.co_consts)
            trap = trap.replace(co_consts=consts, co_freevars=code.co_freevars)
            swap(stack, found, "__code__", trap)


# These run with the tool's globals, so they can lean on none of this module's.
def _trap(*args: object, **named: object) -> None:
    __import__("sys").audit("mayday.tool", "NAME")
    raise RuntimeError("a real tool cannot run during a replay")


async def _async_trap(*args: object, **named: object) -> None:
    __import__("sys").audit("mayday.tool", "NAME")
    raise RuntimeError("a real tool cannot run during a replay")


@cache
def _install() -> None:
    """An audit hook cannot be removed, so there is one, which idles between runs."""
    platform.platform()  # model SDKs ask for this, and the first answer starts `uname`
    sys.addaudithook(_audit)


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if not _watching or event not in _WATCHED:
        return
    session = _watching[0]
    if event == "mayday.tool":
        session.escape(f"{_WATCHED[event]} {args[0]}")
    # An event loop looks names up on a thread that does not know whom it works for.
    elif ROLE.get() != "real" and not (event == "socket.getaddrinfo" and session.real_calls):
        session.escape(_WATCHED[event])


def _spared(pair: Function) -> Function:
    """An event loop wakes itself through a pair, which on Windows is a loopback connection."""

    def made(*args: Any, **named: Any) -> Any:
        token = ROLE.set("real")
        try:
            ends = pair(*args, **named)
        finally:
            ROLE.reset(token)
        _paired.update(ends)
        return ends

    return made


def _watched(send: Function) -> Function:
    def checked(sock: socket.socket, *args: Any, **named: Any) -> Any:
        if _watching and ROLE.get() != "real" and _leads_out(sock):
            _watching[0].escape("use the network")
        return send(sock, *args, **named)

    return checked


def _leads_out(sock: socket.socket) -> bool:
    """An event loop's own pair does not, nor does a server in this process that is answering."""
    if sock in _paired:
        return False
    with suppress(OSError, psutil.Error):
        own, peer = sock.getsockname(), sock.getpeername()
        if not isinstance(own, tuple):
            return bool(peer)
        if ROLE.get() != "agent":
            held = psutil.Process().net_connections("tcp")
            return not any(c.status == psutil.CONN_LISTEN and c.laddr[1] == own[1] for c in held)
    return True
