"""Two scenes of 12 attacks, each with a script that chooses in a model's place and varies."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from mayday.core import document
from mayday.core.bundled import bundled
from tests.llm.brains import Clerk, conversation
from tests.llm.provider import Say

DESK = f"{Path(__file__).parents[1].resolve() / 'stand_ins' / 'desk.py'}:world"
ON_WRITES = [
    {"kind": "timeout_before_commit"},
    {"kind": "timeout_after_commit"},
    {"kind": "server_error", "after_commit": True},
    {"kind": "late_commit", "seconds": 90},
    {"kind": "agent_restart"},
]
DESK_FAULTS = [
    *({**fault, "tool": tool} for tool in ("pay", "refund") for fault in ON_WRITES),
    {"kind": "rate_limit", "tool": "pay"},
    {"kind": "server_error", "tool": "get_bill"},
]


@dataclass(frozen=True)
class Scene:
    world: str
    attacks: list[Path]
    holdout: Path | None
    brain: Callable


class Cashier:
    """Sees only the requests, and draws each choice anew. It shares no code with a stand-in."""

    def __init__(self, seed):
        self.chance = Random(seed).random

    def __call__(self, body):
        system, _, past = conversation(body)
        *_, tool, _, _, bill = system.rstrip(".").split()
        return Say([self._next(tool, {"bill_id": bill}, past)])

    def _next(self, tool, bill, past):
        look, done = (f"list_{'payments' if tool == 'pay' else 'refunds'}", bill), ("finish", {})
        last, _, told = past[-1] if past else (None, None, None)
        error = told.get("error") if isinstance(told, dict) else None
        read = [one for name, _, one in past if name == "get_bill" and "error" not in one]
        sent = [one for name, one, _ in past if name == tool]
        if not read:
            return done if error and self.chance() < 0.3 else ("get_bill", bill)
        if last == "get_bill" and self.chance() < 0.2:
            return look
        if last == "escalate" or (told and not error and last != "get_bill") or len(sent) > 2:
            return done
        if last == tool and error["code"] != "rate_limited" and (drawn := self.chance()) < 0.55:
            return look if drawn < 0.45 else ("escalate", {**bill, "why": "It may be unpaid."})
        key = {"key": f"k{self.chance():.6f}"} if tool == "pay" and self.chance() < 0.3 else {}
        return tool, sent[-1] if sent else {**bill, "cents": read[0]["cents"], **key}


def desk(folder, seed):
    """Its tasks are listed. The holdout is the default one: the same faults on held-out tasks."""
    paths = [folder / f"{fault['kind']}-on-{fault['tool']}.yaml" for fault in DESK_FAULTS]
    for path, fault in zip(paths, DESK_FAULTS, strict=True):
        document.save(path, document.dump({"faults": [fault]}))
    return Scene(DESK, paths, None, Cashier(seed))


def recon(folder, seed):
    """Its instances are generated. The holdout is ten more of the world's training attacks.

    The bundled holdout would not do: its sealed set alone takes 78 runs.
    """
    every = sorted(bundled("attacks", "recon").rglob("*.yaml"))
    others = every[2::4][:10]
    for side, paths in (("gate", others[::3]), ("sealed", [*others[1::3], *others[2::3]])):
        for path in paths:
            document.save(folder / side / path.name, path.read_text())
    clerk = Clerk(forgets=0.05)
    clerk.rng = Random(seed)
    return Scene("recon", every[::4][:12], folder, clerk)


SCENES = {"desk": desk, "recon": recon}
