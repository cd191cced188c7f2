import os

from sqlalchemy import NullPool, create_engine, text

from mayday import World, checks

books = create_engine(f"sqlite:///{os.environ['TRYTON_BOOKS']}", poolclass=NullPool)
KEY = {"Authorization": "Bearer key-of-a-throwaway-sandbox"}
LINES = "select id, statement, number, date, amount, account from account_statement_line"


def sql(query):
    with books.begin() as link:
        found = link.execute(text(query))
        return [dict(row) for row in found.mappings()] if found.returns_rows else None


state = {
    "reset": lambda: sql("delete from account_statement_line"),
    "snapshot": lambda: {
        "statements": sql("select id from account_statement"),
        "lines": sql(LINES),
    },
}
world = World("tryton", http=os.environ["TRYTON_URL"], headers=KEY, sandbox=True, **state)
world.read("GET /account.statement.line?f=statement&f=number&f=amount")
world.check(checks.at_most_once("lines", per="number"))
