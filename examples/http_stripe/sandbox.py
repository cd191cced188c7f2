"""Serves localstripe on loopback, and prints its address. Its own command binds every interface."""

import socket
import sys

from aiohttp import web
from localstripe import resources, server

resources.Store.dump_to_disk = lambda self: None  # or all copies would share one file in /tmp
listener = socket.create_server(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8420))
print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
web.run_app(server.app, sock=listener, print=None)
