"""Makes a new set of kept files with the installed MAYDAY: python tests/formats/make.py

A set is a user's project as one release left it. Add one when a format number is raised, and never
change a set that was released.
"""

import json
import lzma
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from mayday import ToolError, protect
from mayday.campaign.resume.journal import Journal

KEPT = Path(__file__).parent / "kept"
WRITTEN_BY_PEOPLE = ("attacks", "holdout", "worlds", "bank.csv", "baseline.yaml", "kept_*.py")
"""These come from the last set. If their format was raised, edit them in the new one."""
WORLDS = {
    "recon": (),
    "refunds": ("--world", "refunds"),
    "fleet": ("--world", "fleet"),
    "payments": ("--world", "kept_payments:world", "--agent", "kept_payments:agent"),
}
CAMPAIGN = ("--attacks", "attacks", "--holdout", "holdout", "--rounds", 1, "--episodes", 4)
ONE = ("--workers", 1)


def pay_twice(project):
    """Leaves a ledger with one payment that has landed, and one in doubt."""

    def get_supplier(supplier_id: str):
        return {"id": supplier_id, "active": True, "owed": 12_500}

    def pay(supplier_id: str, amount: int, key: str | None = None):
        if supplier_id == "silent":
            raise TimeoutError("no reply")
        return {"id": "p1", "supplier_id": supplier_id, "amount": amount}

    version = Path(__file__).parents[2] / "examples" / "production" / "version.yaml"
    guarded = protect([get_supplier, pay], version, ledger=project.parent / "live.db")
    for supplier in ("norda", "silent"):
        with guarded.operation(supplier) as tools, suppress(ToolError):
            tools.call("pay", supplier_id=supplier, amount=12_500)
    with closing(sqlite3.connect(project.parent / "live.db")) as db:
        db.execute("VACUUM INTO ?", [str(project / "intents.db")])


def fill(project):
    def mayday(*arguments):
        command = [sys.executable, "-m", "mayday", *map(str, arguments), "--json"]
        done = subprocess.run(command, cwd=project, capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)

    mayday("improve", *CAMPAIGN, "--out", "repair", *ONE)
    for name, chosen in WORLDS.items():
        mayday("run", f"worlds/{name}", *chosen, *ONE)
    mayday("run", "attacks/lost-reply.yaml", "--with", "repair/version.yaml", *ONE)
    mayday("show", "smollm2-openai")
    (failed,) = mayday("run", "attacks/lost-reply.yaml", *ONE)["runs"]
    mayday("export", failed["id"], "--out", "exported/agent.py")
    mayday("export", failed["id"], "--out", "exported/calls.py", "--calls")

    mayday("import", "--bank", "bank.csv", "--currency", "EUR", "--policy", "tolerance_minor=2",
           "--save-options", "import.yaml", "--out", "books.jsonl")  # fmt: skip
    apart = ("--home", project.parent / "apart", *ONE)
    (own,) = mayday("run", "attacks/lost-reply.yaml", "--books", "books.jsonl", *apart)["runs"]
    mayday("explain", own["id"], "--out", "on-books", *apart)

    for package in ("tidyhttp", "quickyaml", "oldcrypt"):
        mayday("record", "--agent", "kept_upgrader:agent", "--tools", "kept_tools:TOOLS",
               "--task", f"Upgrade {package}", "--subject", package,
               "--out", f"recordings/{package}.jsonl")  # fmt: skip
    mayday("contract", "derive", "recordings")

    night = [sys.executable, "-m", "mayday", "improve", "--attacks", "attacks/lost-reply.yaml",
             "--holdout", "holdout", "--rounds", "1", "--episodes", "0", "--workers", "1",
             "--home", "unfinished"]  # fmt: skip
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(night, cwd=project, text=True, **pipes) as campaign:
        next(line for line in campaign.stderr if "shrunk" in line)
        campaign.terminate()
        campaign.communicate()

    pay_twice(project)
    with closing(sqlite3.connect(project / ".mayday" / "memory.db")) as db:
        runs = [run for (run,) in db.execute("SELECT id FROM runs ORDER BY id")]
    return {
        "report": mayday("report"),
        "unfinished": mayday("report", "--home", "unfinished"),
        "memory": mayday("memory"),
        "show": {run: mayday("show", run) for run in runs},
        "on books": own["digest"],
        "intents": mayday("intents", "--ledger", "intents.db"),
    }


def pack(project, printed):
    """Takes out this machine's paths, and what is never read again."""
    home = (project / ".mayday").rename(project / "home")
    with closing(sqlite3.connect(home / "memory.db", isolation_level=None)) as db:
        db.execute("UPDATE sealed_envelopes SET content = replace(content, ?, '')", [f"{project}/"])
        db.execute("VACUUM")
    journal = project / "unfinished" / "campaigns" / "c1" / "journal.db"
    with closing(Journal(journal)) as opened:
        began = opened.get("notes", "beginning", dict)
        opened.note({"beginning": {**began, "folder": "/another/checkout", "code": "earlier"}})
    for regression in project.glob("on-books/*"):
        regression.write_text(regression.read_text().replace(str(project), "/another/checkout"))
    for path in [
        *project.glob("*/campaigns/*/report.*"),
        *home.rglob("journal.db"),
        project / "payments.db",
    ]:
        path.unlink()
    shutil.rmtree(project / "__pycache__", ignore_errors=True)
    (project / "printed.json").write_text(json.dumps(printed))
    packed = (project / name for name in ("printed.json", "intents.db"))
    for path in [*project.glob("*/memory.db"), journal, *packed]:
        Path(f"{path}.xz").write_bytes(lzma.compress(path.read_bytes()))
        path.unlink()


def main():
    last = max(KEPT.iterdir(), key=lambda path: int(path.name))
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project").resolve()
        project.mkdir()
        for path in (path for pattern in WRITTEN_BY_PEOPLE for path in last.glob(pattern)):
            (shutil.copytree if path.is_dir() else shutil.copy)(path, project / path.name)
        pack(project, fill(project))
        print(shutil.copytree(project, KEPT / str(int(last.name) + 1)))


if __name__ == "__main__":
    main()
