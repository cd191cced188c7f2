"""An OTLP/HTTP receiver on loopback, which decodes what it gets with the protocol's own classes."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def _value(given):
    value = getattr(given, given.WhichOneof("value"))
    return [_value(item) for item in value.values] if given.HasField("array_value") else value


class Collector:
    def __init__(self, status=200):
        self.bodies, self.paths = [], set()
        collector = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                collector.paths.add(self.path)
                collector.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response(status)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *arguments):
                pass

        self._server = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def spans(self):
        return [
            SimpleNamespace(
                name=span.name,
                id=span.span_id,
                parent=span.parent_span_id,
                times=(span.start_time_unix_nano, span.end_time_unix_nano),
                failed=span.status.code == span.status.STATUS_CODE_ERROR,
                attributes={one.key: _value(one.value) for one in span.attributes},
            )
            for body in self.bodies
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans
            for scope in resource.scope_spans
            for span in scope.spans
        ]
