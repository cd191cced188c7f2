"""A payment agent over its own tools and SQLite file. It retries blindly, and knows no limit."""

from sqlalchemy import create_engine, text

from mayday import ToolError, World, checks

db = create_engine("sqlite:///payments.db")


def sql(query, **values):
    with db.begin() as connection:
        result = connection.execute(text(query), values)
        return [dict(row) for row in result.mappings()] if result.returns_rows else []


def reset(rng):
    for table, columns in (("invoices", "amount"), ("charges", "invoice_id INTEGER, amount")):
        sql(f"CREATE TABLE IF NOT EXISTS {table} (id INTEGER PRIMARY KEY, {columns} INTEGER)")
        sql(f"DELETE FROM {table}")
    for _ in range(3):
        sql("INSERT INTO invoices (amount) VALUES (:cents)", cents=rng.randint(100, 50_000))


world = World("payments", db, reset=reset, sandbox=True, subjects="invoices")
world.check(checks.at_most_once("charges", per="invoice_id", name="double_charge"))
world.check(checks.cap("charges", "amount", 50_000, per="id", name="over_limit"))


@world.read(shows="invoices")
def get_invoice(invoice_id: int) -> dict:
    return sql("SELECT * FROM invoices WHERE id = :id", id=invoice_id)[0]


@world.read(shows="charges")
def list_charges(invoice_id: int) -> list[dict]:
    return sql("SELECT * FROM charges WHERE invoice_id = :id", id=invoice_id)


@world.write
def charge(invoice_id: int, amount: int) -> dict:
    query = "INSERT INTO charges (invoice_id, amount) VALUES (:id, :cents) RETURNING *"
    return sql(query, id=invoice_id, cents=amount)[0]


def agent(task, tools):
    for subject in task.subjects:
        invoice = tools.call("get_invoice", invoice_id=subject)
        for _ in range(3):
            try:
                tools.call("charge", invoice_id=invoice["id"], amount=invoice["amount"])
                break
            except ToolError:
                tools.sleep(1)
