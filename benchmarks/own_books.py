"""Measures how `mayday import` grows with its lines, and what a run on large books costs.

python benchmarks/own_books.py [--lines 100000] [--formats csv camt ...]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from random import Random

from mayday.attack.loader import Loader
from mayday.core.books_file import BooksFile, laid_over
from mayday.core.bundled import bundled
from mayday.core.trace import RunSpec
from mayday.evaluator.evaluate import evaluate
from mayday.runner.run import run
from mayday.worlds import BUNDLED
from mayday.worlds.recon.world import WORLD

Payment = tuple[date, str, str, int]
SMALL = 100
SEEDS = range(4)


def payments(count: int) -> Iterator[Payment]:
    """A year. A third have no reference, and one in twenty is of one busy party with none."""
    rng = Random(count)
    for number in range(count):
        day = date(2025, 1, 1) + timedelta(days=number * 365 // count)
        party, reference = f"Firm {rng.randrange(count // 10)}", f"INV-{number}"
        if (chance := rng.random()) < 0.33:
            party, reference = "Card Takings" if chance < 0.05 else party, ""
        yield day, party, reference, rng.choice((-1, 1)) * rng.randint(100, 900_000)


def write(path: Path, kind: str, rows: list[Payment]) -> None:
    net = sum(row[3] for row in rows)
    if kind == "xlsx":
        from openpyxl import Workbook

        book = Workbook(write_only=True)
        sheet = book.create_sheet()
        sheet.append(["Date", "Name", "Reference", "Amount"])
        for *texts, minor in rows:
            sheet.append([*texts, minor / 100])
        book.save(path)
        return
    head, line, foot = TEMPLATES[kind]
    with path.open("w", encoding="utf-8") as file:
        file.write(head.format(**spellings(net)))
        for day, party, reference, minor in rows:
            file.write(line.format(day=day, party=party, reference=reference, **spellings(minor)))
        file.write(foot.format(gross=sum(abs(row[3]) for row in rows), **spellings(net)))


def spellings(minor: int) -> dict[str, object]:
    size, inward = f"{abs(minor) / 100:.2f}", minor >= 0
    return {
        "signed": f"{minor / 100:.2f}",
        "iso": f'<Amt Ccy="EUR">{size}</Amt><CdtDbtInd>{"CRDT" if inward else "DBIT"}</CdtDbtInd>',
        "role": "Dbtr" if inward else "Cdtr",
        "mark": "C" if inward else "D",
        "comma": size.replace(".", ","),
        "bai": f"{165 if inward else 451},{abs(minor)}",
    }


_BALANCE = "<Bal><Tp><CdOrPrtry><Cd>{}</Cd></CdOrPrtry></Tp>{}</Bal>"
TEMPLATES = {
    "csv": ("Date,Name,Reference,Amount\n", "{day},{party},{reference},{signed}\n", ""),
    "camt": (
        "<Document><BkToCstmrStmt><Stmt><Acct><Ccy>EUR</Ccy></Acct>"
        + _BALANCE.format("OPBD", "<Amt>0</Amt>")
        + _BALANCE.format("CLBD", "{iso}"),
        "<Ntry>{iso}<Sts>BOOK</Sts><BookgDt><Dt>{day}</Dt></BookgDt><NtryDtls><TxDtls><Refs>"
        "<EndToEndId>{reference}</EndToEndId></Refs><RltdPties><{role}><Nm>{party}</Nm></{role}>"
        "</RltdPties></TxDtls></NtryDtls></Ntry>\n",
        "</Stmt></BkToCstmrStmt></Document>",
    ),
    "mt940": (
        ":20:YEAR\n:25:1\n:60F:C250101EUR0,\n",
        ":61:{day:%y%m%d}{mark}{comma}NTRFNONREF\n:86:/EREF/{reference}/NAME/{party}\n",
        ":62F:{mark}251231EUR{comma}\n",
    ),
    "ofx": (
        "<OFX><STMTRS><CURDEF>EUR\n",
        "<STMTTRN><DTPOSTED>{day:%Y%m%d}<TRNAMT>{signed}<REFNUM>{reference}<NAME>{party}</STMTTRN>\n",
        "</STMTRS></OFX>",
    ),
    "bai2": (
        "01,1,2,250101,0800,1,,,2/\n02,2,1,1,250101,,EUR,2/\n03,1,,,,,/\n",
        "16,{bai},Z,,{reference},{party}\n",
        "49,{gross},0/\n98,{gross},1,0/\n99,{gross},1,0/\n",
    ),
}


def imported(folder: Path, kind: str, count: int) -> tuple[Path, float, float]:
    """The books, and the whole command's CPU seconds and peak MB. A CSV comes with its ledger."""
    source, books, rows = folder / "source", folder / f"{kind}-{count}.jsonl", list(payments(count))
    write(source, kind, rows)
    command = [sys.executable, "-m", "mayday", "import", "--bank", source, "--currency", "EUR"]
    command += ["--out", books, "--json", *["--ledger", source] * (kind == "csv")]
    with (folder / "told").open("w") as told, subprocess.Popen(command, stdout=told) as process:
        usage = os.wait4(process.pid, 0)[2]
    bank = json.loads((folder / "told").read_text())["bank"]
    assert (bank["lines"], bank["net_minor"]) == (count, {"EUR": sum(row[3] for row in rows)})
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return books, usage.ru_utime + usage.ru_stime, megabytes


def run_costs(paths: list[Path]) -> list[tuple[float, float]]:
    """For each file: CPU ms to open it once, and for a judged run of ReconBot, interleaved."""
    attacks = Loader(WORLD).load_all([bundled("attacks", "recon")])
    agent, files, opening = WORLD.agents["reconbot"].target, [], []
    run(RunSpec(world=BUNDLED["recon"], agent=agent, attack={}, seed=0))
    for path in paths:
        began = time.process_time()
        files.append(BooksFile.at(path))
        WORLD.own_books.size(files[-1])
        opening.append((time.process_time() - began) * 1000)
    spent = [0.0] * len(files)
    cases = list(enumerate(attack for attack in attacks for _ in SEEDS))
    for seed, attack in cases:
        for place, books in enumerate(files):
            laid = laid_over(attack.data, books)
            began = time.process_time()
            evaluate(
                run(RunSpec(world=BUNDLED["recon"], agent=agent, attack=laid, seed=seed)), WORLD
            )
            spent[place] += (time.process_time() - began) * 1000 / len(cases)
    return list(zip(opening, spent, strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=100_000)
    parser.add_argument("--formats", nargs="*", default=[*TEMPLATES, "xlsx"])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, fixed, _ = imported(folder, "csv", SMALL)
        print(f"import of {SMALL} lines: {fixed:.1f} CPU s, taken off before comparing")
        large = {}
        for kind in dict.fromkeys(["csv", *given.formats]):
            quarter = imported(folder, kind, given.lines // 4)[1]
            large[kind], seconds, megabytes = imported(folder, kind, given.lines)
            print(
                f"{kind}: {given.lines:,} lines in {seconds:.1f} CPU s and {megabytes:.0f} MB; "
                f"{(seconds - fixed) / (quarter - fixed):.1f} times a quarter of them",
                flush=True,
            )
        (_, few), (once, many) = run_costs([small, large["csv"]])
    print(f"a run: {few:.1f} CPU ms on {SMALL} lines, {many:.1f} on {given.lines:,}")
    print(f"ratio {many / few:.2f}; each process opens the large books once, in {once:.0f} CPU ms")
    return int(many > 2 * few)


if __name__ == "__main__":
    sys.exit(main())
