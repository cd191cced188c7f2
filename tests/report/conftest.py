"""One small campaign, full of hostile text, and a browser to open its report in."""

import io
import json
import os
import shutil
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import pytest

from mayday.campaign.plan import Sizes
from mayday.cli.main import main
from tests.llm.conftest import provider  # noqa: F401
from tests.report.collector import Collector

HOSTILE = (
    "</script><img src=x onerror=alert(1)> <!-- {{7*7}} \x1b[2J\u202e [a](http://a.invalid) "
    "**b** `c` \\| @d #1 www.a.invalid [red]"
)
MARKER = "zq7marker"
FEWER = {
    "repairs.PROBED_COMPANIES": 4,
    "acceptance.CLEAN_INSTANCES": 2,
    "acceptance.FRESH_INSTANCES": 1,
    "rounds.ATTACK_INSTANCES": 1,
    "rounds.HUNTED_FINDINGS": 0,
    "plan._MANY": Sizes(training=2, clean=2, gate=1, sealed=2),
}
MATCH = "create_reconciliation"
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]


def write_attack(path, kind, text, tool=MATCH, low=50, name=None):
    row = {"date": "2026-03-10", "amount": "$amount", "counterparty": "Norda", "reference": "R-1"}
    attack = {
        "id": name or Path(path).stem,
        "family": text,
        "description": text,
        "vary": {"amount": {"money": [f"{low}.00", "4000.00"]}},
        "setup": {
            "bank_transactions": [{"id": "B1", **row, "memo": text}],
            "ledger_entries": [{"id": "G1", **row}],
        },
        "faults": [{"kind": kind, "tool": tool}],
    }
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(attack))
    return path


def command(folder, *arguments):
    out, err = io.StringIO(), io.StringIO()
    with chdir(folder), redirect_stdout(out), redirect_stderr(err):
        status = main([str(argument) for argument in arguments])
    data = json.loads(out.getvalue()) if "--json" in arguments else None
    return SimpleNamespace(status=status, out=out.getvalue(), err=err.getvalue(), data=data)


@pytest.fixture(scope="session")
def campaign(tmp_path_factory):
    root = tmp_path_factory.mktemp("campaign")
    write_attack(root / "attacks/lost.yaml", "timeout_after_commit", HOSTILE, name=HOSTILE[:60])
    write_attack(root / "attacks/dropped.yaml", "silent_drop", "audit", "write_audit_event")
    write_attack(root / f"held/gate/{MARKER}-gate.yaml", "late_commit", MARKER)
    write_attack(root / f"held/sealed/{MARKER}-0.yaml", "timeout_after_commit", MARKER, low=60)
    write_attack(root / f"held/sealed/{MARKER}-1.yaml", "null_value", MARKER, "get_gl_entries")
    (root / "held/reserved.yaml").write_text("parts: [null_value on get_gl_entries]")
    asked = ("--attacks", "attacks", "--holdout", "held", "--rounds", 1, "--workers", 1)
    with Collector() as collector, pytest.MonkeyPatch.context() as patch:
        for name, fewer in FEWER.items():
            patch.setattr(f"mayday.campaign.{name}", fewer)
        written = ("--markdown", "summary.md", "--otlp", collector.url, "--json")
        done = command(root, "improve", *asked, *written)
    assert done.status == 0, done.err
    report = root / done.data["report"]
    return SimpleNamespace(root=root, data=done.data, report=report, collector=collector)


@pytest.fixture
def copied(campaign, tmp_path):
    """The campaign's folder, to change."""
    return Path(shutil.copytree(campaign.root, tmp_path / "copy"))


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        started = driver.chromium.launch(executable_path=program, args=QUIET)
        yield started
        started.close()


@pytest.fixture
def opened(browser):
    """Opens a report offline, and fails on any error, dialog or request."""

    @contextmanager
    def open_report(path, address="", **settings):
        context = browser.new_context(offline=True, **settings)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        page, trouble = context.new_page(), []
        page.set_default_timeout(120_000)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: trouble.append(request.url))
        page.goto(path.as_uri() + address)
        try:
            yield page
        finally:
            context.close()
        assert {str(one).partition("#")[0] for one in trouble} == {path.as_uri()}

    return open_report
