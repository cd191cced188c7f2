"""Gives each side a process of its own, lets them take turns, and holds them to the workload."""

import csv
import json
import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import workload

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PEERS = ("agentdojo==0.1.35", "inspect-ai==0.3.298")


@dataclass(eq=False)
class Side:
    name: str
    batch: int
    """Runs in a turn."""
    command: list[str | Path]
    environment: dict[str, str] = field(default_factory=dict)
    on_workload: bool = True
    turns_ms: list[float] = field(default_factory=list)
    """For each turn, the CPU time of a run."""
    calls: int = 0

    @property
    def ms(self) -> float:
        return sum(self.turns_ms) / len(self.turns_ms)

    def cost(self) -> str:
        calls = self.calls / len(self.turns_ms) / self.batch
        return f"{self.name}: {self.ms:.2f} CPU ms a run of {calls:.0f} calls"

    def against(self, other: "Side") -> tuple[float, str]:
        """How many times the other's cost this one's is, and the range of that over the turns."""
        turns = [a / b for a, b in zip(self.turns_ms, other.turns_ms, strict=True)]
        return self.ms / other.ms, f"turns from {min(turns):.3g} to {max(turns):.3g}"


def mayday_side(
    name: str, batch: int, arguments: dict[str, str], environment: dict[str, str] | None = None
) -> Side:
    command = [sys.executable, HERE / "on_mayday.py", json.dumps(arguments)]
    return Side(name, batch, command, environment or {}, on_workload="sloppy" in arguments)


def interleaved(sides: list[Side], rounds: int, folder: Path) -> None:
    """Starting, and a first turn to warm up, count for no side."""
    with ExitStack() as held:
        processes = {}
        for side in sides:
            process = processes[side] = subprocess.Popen(
                side.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd=folder,
                env=os.environ | {"XDG_DATA_HOME": str(folder)} | side.environment,
                text=True,
            )
            held.enter_context(process)
            if side.on_workload and _turn(side, process, 1, sloppy=True)[1][0][1]:
                sys.exit(f"{side.name} passed an agent that makes every match twice")
            _turn(side, process, side.batch)
        for number in range(rounds):
            for side in sides[:: -1 if number % 2 else 1]:
                seconds, runs = _turn(side, processes[side], side.batch)
                if side.on_workload and runs != [[workload.CALLS, True]] * side.batch:
                    sys.exit(f"{side.name}: a run did not make its calls, or did not pass")
                side.turns_ms.append(1000 * seconds / side.batch)
                side.calls += sum(calls for calls, _ in runs)


def _turn(side: Side, process: subprocess.Popen[str], runs: int, sloppy: bool = False) -> list:
    print(json.dumps([runs, sloppy]), file=process.stdin, flush=True)
    return json.loads(process.stdout.readline() or sys.exit(f"{side.name} has stopped"))


def peers_python(venv: Path) -> Path:
    """The peers are no dependencies of MAYDAY, so they get an environment of their own."""
    python = venv.absolute() / ("Scripts" if os.name == "nt" else "bin") / "python"
    installed = venv / "-".join(PEERS)
    if not installed.exists():
        print(f"installing {' and '.join(PEERS)} in {venv}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEERS], check=True)
        installed.touch()
    return python


def imported(folder: Path, rows: int) -> Path:
    """The workload's lines and entries, as `mayday import` makes books of them."""
    source, books = folder / "postings.csv", folder / f"books-{rows}.jsonl"
    with source.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["Date", "Name", "Reference", "Amount"])
        for row in workload.postings("", "", rows // 2).values():
            amount = f"{row['amount_minor'] / 100:.2f}"
            table.writerow([row["date"], row["counterparty"], row["reference"], amount])
    files = ["--bank", source, "--ledger", source, "--out", books]
    command = [sys.executable, "-m", "mayday", "import", "--currency", "USD", *files]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return books
