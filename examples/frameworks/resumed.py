"""A LangGraph node that refunds, and then waits for a person. A resume runs the node again.

python resumed.py THREAD "Refund 1200 cents on o1."   starts a turn
python resumed.py THREAD --resume                     answers, in a new process
"""

import sys

import desk
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from mayday.hooks.langchain import hook


def settle(state):
    _, args = desk.decide(state["messages"][-1].content, [])
    desk.refund(**args)
    answer = interrupt("The refund is made. Send a receipt?")
    return {"messages": [("ai", f"Receipt: {answer}.")]}


def main(thread, said):
    builder = StateGraph(MessagesState).add_node(settle).add_edge(START, "settle")
    with SqliteSaver.from_conn_string("threads.db") as saver:
        graph = hook(builder.compile(checkpointer=saver), desk.guards())
        given = Command(resume="yes") if said == "--resume" else {"messages": [("user", said)]}
        graph.invoke(given, {"configurable": {"thread_id": thread}})
    print("refunds:", len(desk.query("select id from refunds")))


if __name__ == "__main__":
    main(*sys.argv[1:])
