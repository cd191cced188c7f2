"""Whether saved attacks fail again, and need each fault. `python -m benchmarks.hunt.saved [BUG...]`

Each agent is hunted until it has a finding. `mayday run` then runs every saved file, and a copy of
it without each of its faults.
"""

import io
import json
import sys
import tempfile
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path

from benchmarks.hunt.agents import BUGS, target
from benchmarks.hunt.inline import collect_rarely, lab_for
from benchmarks.hunt.power import CAP, SEEDS
from mayday.attack.loader import Loader
from mayday.campaign.events import FailureFound
from mayday.campaign.hunting import Hunt, HuntPlan
from mayday.cli.main import main
from mayday.core import document
from mayday.memory.store import Store
from mayday.worlds.recon.world import WORLD


def outcomes(agent, home):
    out, found = home / "found", []
    plan = HuntPlan(agent_name="bug", agent_label="scripted", episodes=CAP, out=out, seed=SEEDS[0])
    lab = lab_for(agent)
    with Store(home) as store, lab.pool.events.on(FailureFound, found.append):
        record = Hunt(plan, lab, store).run(lambda: bool(found))
    checks = {}
    for finding in record.findings:
        checks[finding.name] = finding.check
        attack = Loader(WORLD).load(Path(finding.attack)).data
        for place in range(len(faults := attack.get("faults", []))):
            name = f"{finding.name}-without-{place}"
            less = {**attack, "id": name, "faults": faults[:place] + faults[place + 1 :]}
            document.save(out / f"{name}.yaml", document.dump(less))
    yield from ["listed apart"] * len(record.unfair)
    for run in _run(out, agent, home):
        name, _, without = run["attack"].partition("-without-")
        same = checks[name] in {violation["check"] for violation in run["violations"]}
        ending = "fails the same check" if same else run["verdict"]
        yield f"{'less one fault' if without else 'as saved'}: {ending}"


def _run(folder, agent, home):
    with redirect_stdout(io.StringIO()) as printed:
        main(
            ["run", str(folder), "--agent", agent, "--home", str(home), "--workers", "1", "--json"]
        )
    return json.loads(printed.getvalue())["runs"]


if __name__ == "__main__":
    collect_rarely()
    total = Counter()
    for name in sys.argv[1:] or BUGS:
        with tempfile.TemporaryDirectory() as home:
            counts = Counter(outcomes(target(name), Path(home)))
        total += counts
        print(json.dumps({"agent": name, **counts}), flush=True)
    print(json.dumps(total))
