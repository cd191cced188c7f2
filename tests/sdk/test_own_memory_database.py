import pytest

from mayday.core.errors import WorldError

BASE = """
import sqlite3
from sqlalchemy import StaticPool, create_engine
from mayday import World

db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
db.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY)")
engine = create_engine("sqlite://", creator=lambda: db, poolclass=StaticPool)
world = World("pad", engine, sandbox=True, reset=lambda: db.execute("DELETE FROM notes"))

@world.write
def note(): db.execute("INSERT INTO notes DEFAULT VALUES")

@world.read
def look(): db.execute(LOOK)

def agent(task, tools):
    tools.call("note")
    tools.call("look")
"""


def test_a_read_that_writes_is_noticed_in_an_in_memory_database(own):
    assert own('LOOK = "SELECT * FROM notes"', BASE).judge().verdict == "pass"
    with pytest.raises(WorldError, match="notes changed"):
        own('LOOK = "DELETE FROM notes"', BASE).judge()
