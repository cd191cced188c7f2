"""Users' agents: one that varies, and some that call a model in their own way."""

import os
import random

from mayday import Tools, metered_client
from mayday.core.calls import Reply
from mayday.worlds.recon.agents import reconbot

HELLO = {"model": "their-own", "max_tokens": 50, "messages": [{"role": "user", "content": "Hi"}]}


def moody(task, tools):
    """ReconBot, but it forgets one audit event in twenty."""

    def ask(call):
        if call.tool == "write_audit_event" and random.random() < 0.05:
            return Reply({"id": "forgotten"})
        return tools._ask(call)

    return reconbot.agent(task, Tools(ask))


def _works_if(heard, task, tools):
    assert heard == ["Go.", "now"] * 2, heard
    return reconbot.agent(task, tools)


def by_base_url(task, tools):
    import anthropic

    with anthropic.Anthropic() as client:
        assert client.base_url.host == "127.0.0.1"
        whole = client.messages.create(**HELLO)
        with client.messages.stream(**HELLO) as stream:
            streamed = stream.get_final_message()
    assert streamed.content[0].thinking == whole.content[0].thinking
    heard = [word for m in (whole, streamed) for word in (m.content[1].text, m.content[2].name)]
    if os.path.exists(os.environ.get("DIE_IF", "")):
        tools.now()
        os._exit(1)
    return _works_if(heard, task, tools)


def by_metered_client(task, tools):
    with metered_client() as client:
        whole = client.chat.completions.create(**HELLO)
        with client.chat.completions.stream(**HELLO) as stream:
            streamed = stream.get_final_completion()
    said = [one.choices[0].message for one in (whole, streamed)]
    heard = [word for m in said for word in (m.content, m.tool_calls[0].function.name)]
    return _works_if(heard, task, tools)
