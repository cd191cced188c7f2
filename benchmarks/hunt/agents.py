"""The benchmark's scripted agents. Each is `careful` with one bug from bugs.yaml edited in."""

from functools import cache
from pathlib import Path

import yaml

from mayday.worlds import caution
from mayday.worlds.recon.agents import careful, reading

HERE = Path(__file__).resolve()
BUGS = yaml.safe_load(HERE.with_name("bugs.yaml").read_text(encoding="utf-8"))["bugs"]


def target(name):
    return f"{HERE}:{name}"


def _edited(module, name):
    source = Path(module.__file__).read_text(encoding="utf-8")
    for where, old, new in (edit for bug in name.split("__") for edit in BUGS[bug]["edits"]):
        if module.__name__.endswith(where):
            if source.count(old) != 1:
                raise ValueError(f"{name}: {old!r} must occur once in {module.__name__}")
            source = source.replace(old, new)
    names = {"__name__": module.__name__}
    exec(compile(source, name, "exec"), names)
    return names


@cache
def __getattr__(name):
    """Names joined by two underscores give an agent with all those bugs."""
    if not set(name.split("__")) <= BUGS.keys():
        raise AttributeError(name)
    agent, reader = _edited(careful, name), _edited(reading, name)
    agent.update(trusted=reader["trusted"], Unreadable=reader["Unreadable"])
    shared = _edited(caution, name)
    agent.update({one: shared[one] for one in ("alone", "send", "sent")})
    return agent["agent"]
