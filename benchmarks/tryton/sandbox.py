"""Serves an unmodified Tryton on loopback, and prints its address. Run it with Tryton's Python.

python sandbox.py FOLDER

The folder holds the SQLite database, which is made if it is not there: a company, a chart of
accounts, an empty bank statement, and a key for the REST API.
"""

import os
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

FOLDER = Path(sys.argv[1]).absolute()
KEY = "key-of-a-throwaway-sandbox"
os.environ.update(TRYTOND_DATABASE_URI="sqlite://", TRYTOND_DATABASE__PATH=str(FOLDER))
os.environ.pop("TRYTOND_CONFIG", None)


def install():
    (FOLDER / "books.sqlite").touch()
    (password := FOLDER / "password").write_text(KEY)
    command = [Path(sys.executable).with_name("trytond-admin"), "--database", "books"]
    command += ["--update", "account_statement", "--activate-dependencies"]
    command += ["--email", "admin@example.com"]
    subprocess.run(command, env=os.environ | {"TRYTONPASSFILE": str(password)}, check=True)


def open_the_books():
    from proteus import Model, config
    from trytond.modules.account.tests.tools import create_chart, get_accounts
    from trytond.modules.company.tests.tools import create_company

    admin = config.set_trytond("sqlite:///books").user
    create_company()
    create_chart()
    (general,) = Model.get("account.journal").find([("code", "=", "STA")])
    bank = {"name": "Bank", "journal": general, "account": get_accounts()["cash"]}
    (journal := Model.get("account.statement.journal")(**bank, validation="balance")).save()
    balances = {"start_balance": Decimal(0), "end_balance": Decimal("1137.50")}
    Model.get("account.statement")(name="2026-03", journal=journal, **balances).save()
    user = Model.get("res.user")(admin)
    Model.get("res.user.application")(key=KEY, user=user, application="rest").save()


if sys.argv[2:] == ["open"]:
    sys.exit(open_the_books())
if not (FOLDER / "ready").exists():
    install()
    subprocess.run([sys.executable, __file__, FOLDER, "open"], check=True)
    (FOLDER / "ready").touch()

from trytond.application import app  # noqa: E402  (it reads the environment as it is imported)
from werkzeug.serving import make_server  # noqa: E402

server = make_server("127.0.0.1", 0, app, threaded=True)
print(f"http://127.0.0.1:{server.port}/books/rest/model", flush=True)
server.serve_forever()
