"""A program for the toy world that speaks MCP with the standard library, so it starts quickly."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from http.client import HTTPConnection
from urllib.parse import urlsplit

URL = urlsplit(os.environ["MAYDAY_MCP_URL"])
TASK = json.loads(os.environ["MAYDAY_TASK"])
HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def post(method, params, path=URL.path, **headers):
    connection = HTTPConnection(URL.netloc)
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    connection.request("POST", path, json.dumps(body), HEADERS | headers)
    response = connection.getresponse()
    return json.load(response)["result"] if response.status == 200 else response.status


def call(name, **arguments):
    return post("tools/call", {"name": name, "arguments": arguments})


def finish(**more):
    call("finish", decisions=dict.fromkeys(TASK["subjects"], "PAID"), **more)


def pays():
    for bill in TASK["subjects"]:
        call("pay", bill=bill)
    finish()


def talks():
    names = [tool["name"] for tool in post("tools/list", {})["tools"]]
    heard = [call("say_to_user", text="Pay?")["structuredContent"]["turn"] for _ in range(2)]
    finish(message=json.dumps([names[-1], *heard]))


def trusts_arrival():
    with ThreadPoolExecutor() as threads:
        sent = [threads.submit(call, "pay", bill=bill) for bill in TASK["subjects"]]
        replies = [reply.result() for reply in as_completed(sent)]
    for bill, reply in zip(TASK["subjects"], replies, strict=True):
        if reply["isError"]:
            call("pay", bill=bill)
    finish()


def reports():
    seen = {
        "url": URL.geturl(),
        "task": TASK,
        "words": sys.argv[2:],
        "tools": [tool["name"] for tool in post("tools/list", {})["tools"]],
        "limited": call("pay", bill="a"),
        "malformed": call("pay", bill=7),
        "without_the_token": post("tools/list", {}, path="/mcp"),
        "from_a_web_page": post("tools/list", {}, Origin="http://page.invalid"),
    }
    finish(message=json.dumps(seen))


def forgets_to_finish():
    call("pay", bill="a")


def raises():
    raise ValueError("no such ledger")


def fails_after_finish():
    pays()
    sys.exit(4)


def _with_child():
    child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(300)"])
    with open(sys.argv[2], "w") as file:
        file.write(f"{os.getpid()} {child.pid}")


def leaves_a_child():
    _with_child()
    pays()


def lingers():
    leaves_a_child()
    time.sleep(300)


def hangs():
    _with_child()
    call("pay", bill="a")
    call("pay", bill="a")
    time.sleep(300)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
