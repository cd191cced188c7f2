"""Says what an import read, proved and skipped."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict

from rich.console import Group, RenderableType

from mayday.core.calls import Row
from mayday.core.money import Money
from mayday.report.text import count, heading, line
from mayday.worlds.recon.importing.making import Imported
from mayday.worlds.recon.importing.reading import Reading, Statement
from mayday.worlds.recon.own.index import MAX_CANDIDATES
from mayday.worlds.recon.own.stored import Posting
from mayday.worlds.recon.tools import OUTCOMES

_SHOWN = 20
_UNPROVED = "no balances to prove it by"


def summary_json(made: Imported, path: str) -> Row:
    return {
        "books": path,
        "bank": _side(made.lines, made.banks),
        "ledger": {**_side(made.entries, made.ledgers), "generated": not made.ledgers},
        "policy": made.policy,
        "answer_key": {outcome: made.answers[outcome] for outcome in OUTCOMES},
        "past_matches": made.past_matches,
        "disagreements": [asdict(one) for one in made.disagreements],
        "crowded": made.crowded,
        "parts": made.parts,
        "stand_ins": made.stand_ins,
    }


def _side(rows: Sequence[Posting], readings: Sequence[Reading]) -> Row:
    settled = [row for row in rows if row.status in ("booked", "posted")]
    net: Counter[str] = Counter()
    for row in settled:
        net[row.currency] += row.amount_minor
    files = [
        {
            "path": reading.path,
            "format": reading.format,
            "notes": reading.notes,
            "statements": [
                {
                    "account": statement.account,
                    "currency": statement.currency,
                    "lines": len(statement.settled),
                    "net_minor": statement.net,
                    "proof": statement.proof or None,
                    "uncovered": statement.uncovered,
                }
                for statement in reading.statements
            ],
            "skipped": [{"row": n, "reason": reason} for n, reason in sorted(reading.skipped)],
        }
        for reading in readings
    ]
    unsettled = len(rows) - len(settled)
    return {"lines": len(settled), "net_minor": dict(net), "unsettled": unsettled, "files": files}


def summary(made: Imported, path: str, command: str) -> RenderableType:
    parts = [part for reading in (*made.banks, *made.ledgers) for part in _file(reading)]
    if not made.ledgers:
        entries = _counted(len(made.entries), "entry")
        parts += [
            heading("Ledger"),
            line(f"None was given, so {entries} were generated from the statement.", indent=2),
        ]
    parts += [heading("Answer key"), *(line(text, indent=2) for text in _key(made))]
    kept = made.parts["gate"] + made.parts["sealed"]
    held = f"{kept:,} kept back for the holdout" if kept else "and none could be kept back"
    parts += [
        line(),
        line(f"Wrote {path}: {count(made.parts['training'], 'line')} to train on, {held}."),
    ]
    if made.stand_ins:
        parts.append(
            line("Names, references and accounts in it are stand-ins; memos are left out.")
        )
    return Group(*parts, line(command, "cyan"))


def _counted(number: int, unit: str) -> str:
    return count(number, unit).replace("entrys", "entries")


def _file(reading: Reading) -> Iterator[RenderableType]:
    yield heading(f"{reading.path} ({reading.format})")
    told = [_statement(statement, reading.unit) for statement in reading.statements]
    by_reason = defaultdict(list)
    for number, reason in reading.skipped:
        by_reason[reason].append(number)
    skipped = [f"skipped {_places(ns, reading.unit)}: {reason}" for reason, ns in by_reason.items()]
    for text in (*_first(reading.notes), *_first(told), *skipped):
        yield line(text, indent=2)


def _statement(statement: Statement, unit: str) -> str:
    settled, unsettled = statement.settled, len(statement.lines) - len(statement.settled)
    told = f"{statement.account}: " if statement.account else ""
    told += count(len(settled), "line")
    if settled:
        days = sorted(one.date for one in settled)
        told += f" ({_places([one.place for one in settled], unit)}), {days[0]} to {days[-1]}"
    told += f", net {Money(statement.net, statement.currency)}"
    told += f", and {unsettled:,} pending, draft or void" if unsettled else ""
    if statement.uncovered:
        places = _places(statement.uncovered, unit)
        return f"{told}; no balance covers {places}, and the rest agree: {statement.proof}"
    return f"{told}; " + (f"proved: {statement.proof}" if statement.proof else _UNPROVED)


def _places(numbers: Iterable[int], unit: str) -> str:
    spans: list[list[int]] = []
    for number in sorted(numbers):
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    shown = [str(low) if low == high else f"{low}-{high}" for low, high in spans]
    name = unit if spans[0][0] == spans[-1][1] else _counted(2, unit)[2:]
    return f"{name} {', '.join(_first(shown))}"


def _first(texts: Sequence[str]) -> list[str]:
    more = len(texts) - _SHOWN
    return [*texts[:_SHOWN], *[f"and {more:,} more (see --json)"] * (more > 0)]


def _key(made: Imported) -> Iterator[str]:
    yield ", ".join(f"{rule} {value}" for rule, value in made.policy.items())
    yield "by the rules: " + ", ".join(f"{made.answers[name]:,} {name}" for name in OUTCOMES)
    if not made.answers["AUTO"]:
        yield "no line can be matched: check the policy, and the names and references on both sides"
    if made.past_matches is not None:
        yield (
            f"past matches cover {count(made.past_matches, 'line')}, and differ from the rules on "
            f"{len(made.disagreements):,}, which runs leave out" + ":" * bool(made.disagreements)
        )
        yield from _first(
            [
                f"  {one.line}: people matched it to {', '.join(one.past) or 'nothing'}; the rules "
                f"say {one.rules}"
                for one in made.disagreements
            ]
        )
    if made.crowded:
        yield (
            f"runs leave out {count(len(made.crowded), 'line')} as too crowded to search, with "
            f"over {MAX_CANDIDATES} rows of one party in a window: "
            + ", ".join(_first(made.crowded))
        )
