"""A lending library with numbered books, a conversation and a held-out task. It is SCRIPTED."""

from pathlib import Path

from mayday import ToolError, World, checks

HOSTILE = "</script><img src=x onerror=alert(1)> {{7*7}} \x1b[2J\u202e and more words"
state = {
    "books": {number: {"id": number, "blurb": HOSTILE} for number in (1, 2, 3)},
    "loans": [{"book_id": 3, "reader": "Cy"}],
}
tasks = [
    {
        "id": "two",
        "instruction": f"Lend 1 3 2 to Ann {HOSTILE}",
        "turns": ["yes"],
        "split": "train",
    },
    {"id": "hidden", "instruction": "Lend 2 to zq7marker", "turns": ["yes"], "split": "sealed"},
]
world = World("library", state, sandbox=True, tasks=tasks)
world.check(checks.at_most_once("loans", per="book_id"))


@world.read
def book(book_id: int) -> dict:
    return state["books"][book_id]


@world.read
def loans_of(book_id: int) -> list[dict]:
    return [loan for loan in state["loans"] if loan["book_id"] == book_id]


@world.write
def lend(book_id: int, reader: str) -> None:
    state["loans"].append({"book_id": book_id, "reader": reader})


def agent(task, tools):
    with Path(__file__).with_name("starts.log").open("a") as log:
        log.write("x")
    numbers, _, rest = task.instruction.removeprefix("Lend ").partition(" to ")
    tools.call("book", book_id=1)
    free = [n for n in map(int, numbers.split()) if not tools.call("loans_of", book_id=n)]
    if tools.say("Shall I lend them?") != "yes":
        return
    for number in free:
        try:
            tools.call("lend", book_id=number, reader=rest.split()[0])
        except ToolError:
            tools.call("lend", book_id=number, reader=rest.split()[0])


def other_agent(task, tools):
    tools.call("book", book_id=1)
