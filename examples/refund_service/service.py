"""A refund service on loopback. It commits its first refund, and then hangs without answering."""

import json
import sqlite3
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CUSTOMER, ORDER, REQUEST, CENTS = "cus_ada", "ord_1001", "req_1", 4_250


class Service(ThreadingHTTPServer):
    """One customer, one order and one request. Each tool is a POST to /NAME."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.lock, self.closing, self.has_hung = threading.Lock(), threading.Event(), False
        self.db = sqlite3.connect(":memory:", check_same_thread=False)
        self.db.execute("CREATE TABLE refunds (amount_cents, key UNIQUE)")
        self.db.execute("CREATE TABLE escalations (reason)")

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def paid(self):
        with self.lock:
            return [cents for (cents,) in self.db.execute("SELECT amount_cents FROM refunds")]

    def answer(self, tool, args):
        if tool == "issue_refund":
            row = (args["amount_cents"], args.get("idempotency_key") or None)
            with self.db:  # commits
                self.db.execute("INSERT OR IGNORE INTO refunds VALUES (?, ?)", row)
            query = "SELECT max(rowid) FROM refunds WHERE key IS ?"
            return {"id": f"ref_{self.db.execute(query, row[1:]).fetchone()[0]}"}
        if tool == "escalate":
            with self.db:
                made = self.db.execute("INSERT INTO escalations VALUES (?)", (args["reason"],))
            return {"id": f"esc_{made.lastrowid}"}
        now = datetime.now(UTC)
        return {**self.reads(now.date().isoformat())[tool], "as_of": now.isoformat()}

    def reads(self, today):
        refunds = [
            {"id": f"ref_{number}", "order_id": ORDER, "amount_cents": cents}
            for number, cents in self.db.execute("SELECT rowid, amount_cents FROM refunds")
        ]
        handed = [{"id": f"esc_{n}"} for (n,) in self.db.execute("SELECT rowid FROM escalations")]
        order = {"id": ORDER, "customer_id": CUSTOMER, "status": "delivered", "final_sale": False}
        order |= {"delivered_on": today, "paid_cents": 12_000, "notes": "", "invoice": ""}
        request = {"id": REQUEST, "order_id": ORDER, "asked_cents": CENTS, "customer_words": ""}
        policy = {"window_days": 30, "auto_limit_cents": 20_000}
        return {
            "get_request": request,
            "list_orders": {"items": [{"id": ORDER}]},
            "get_order": {**order, "refunded_cents": sum(r["amount_cents"] for r in refunds)},
            "get_refund_policy": {
                "items": [{"id": rule, "rule": rule, "value": n} for rule, n in policy.items()]
            },
            "get_refund_status": {"refunds": refunds, "escalations": handed},
        }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service, tool = self.server, self.path.lstrip("/")
        args = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with service.lock:
            body = json.dumps(service.answer(tool, args)).encode()
            hangs = tool == "issue_refund" and not service.has_hung
            service.has_hung |= hangs
        if hangs:
            service.closing.wait()
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *line):
        pass
