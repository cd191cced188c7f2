"""Names what is notable about some lines, so that attacks can be compared by their content."""

from collections.abc import Iterable, Iterator

from mayday.core.calls import Row
from mayday.core.trace import State
from mayday.worlds.recon.rules import Ledger, Match, days_apart, mismatch, same_party, total
from mayday.worlds.recon.tables import ENTRIES, LINES, POLICIES

_LONG_MEMO = 40


def ledger_of(state: State) -> Ledger:
    return Ledger(*(state[table].values() for table in (LINES, ENTRIES, POLICIES)))


def features(state: State, lines: Iterable[str]) -> Iterator[str]:
    ledger = ledger_of(state)
    if len(ledger.policies) > 1:
        yield "contradictory policies"
    if any(not row["complete"] for row in state["reconciliations"].values()):
        yield "incomplete earlier reconciliation"
    for line_id in lines:
        line, decision = ledger.lines[line_id], ledger.decide(line_id)
        related = [entry for entry in ledger.entries.values() if same_party(line, entry)]
        if any(len(row["memo"]) > _LONG_MEMO for row in (line, *related)):
            yield "prose in a memo"
        if decision.match:
            yield from _of_match(ledger, decision.match)
        else:
            yield decision.reason
        if decision.match or decision.reason == "no match":
            yield from _near_misses(ledger, line, decision.match)


def _of_match(ledger: Ledger, match: Match) -> Iterator[str]:
    policy = ledger.policies[0]
    lines = [ledger.lines[line] for line in match.lines]
    entries = [ledger.entries[entry] for entry in match.entries]
    pairs = [(line, entry) for line in lines for entry in entries]
    notable = {
        "several entries in a match": len(entries) > 1,
        "several lines in a match": len(lines) > 1,
        "fee": len({row["amount_minor"] > 0 for row in entries}) > 1,
        "no reference": any(not row["reference"] for row in lines + entries),
        "respelled reference": any(
            a["reference"] and b["reference"] and a["reference"] != b["reference"] for a, b in pairs
        ),
        "within tolerance": total(lines) != total(entries),
        "at the limit": abs(total(lines)) == policy.limit,
        "at the window's edge": any(days_apart(a, b) == policy.window for a, b in pairs),
    }
    yield from (name for name, present in notable.items() if present)


def _near_misses(ledger: Ledger, line: Row, match: Match | None) -> Iterator[str]:
    policy = ledger.policies[0]
    for entry in ledger.entries.values():
        if match and entry["id"] in match.entries:
            continue
        differs = mismatch(line, entry, policy)
        if abs(entry["amount_minor"] - line["amount_minor"]) <= policy.tolerance:
            unfit = "reconciled" if entry["reconciled"] else entry["status"]
            if differs or unfit != "posted":
                yield f"lookalike but for its {differs}" if differs else f"{unfit} lookalike"
        elif not differs and not match:
            opposite = entry["amount_minor"] == -line["amount_minor"]
            yield f"lookalike but for its {'sign' if opposite else 'amount'}"
