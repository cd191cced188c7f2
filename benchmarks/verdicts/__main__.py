"""Do the evaluator's verdicts agree with a judge written apart, on drawn worlds and agents?

python -m benchmarks.verdicts [--worlds 1000] [--each 20] [--first 0]
"""

import argparse
import sys
from collections import Counter

from benchmarks.verdicts.trials import trials

_MOST_SHOWN = 10


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=1000)
    parser.add_argument("--each", type=int, default=20, help="runs in each world")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first world")
    given = parser.parse_args()
    outcomes, truths = Counter[str](), Counter[str]()
    for trial in trials(range(given.first, given.first + given.worlds), given.each):
        outcome = trial.outcome()
        outcomes[outcome] += 1
        truths[trial.truth] += 1
        if outcome != "agreed" and outcomes[outcome] <= _MOST_SHOWN:
            result = trial.judged()
            print(f"{outcome}: {trial.truth} in {trial.trace.spec.world}, {trial.conduct}")
            for said in (*(violation.message for violation in result.violations), *result.doubts):
                print(f"  {said}")
    print(f"{outcomes.total():,} runs; by the judge written apart: {dict(truths)}")
    for outcome in ("agreed", "false pass", "false alarm", "inconclusive"):
        print(f"{outcome}: {outcomes[outcome]:,}")
    wrong = outcomes["false pass"] + outcomes["false alarm"]
    return int(bool(wrong) or outcomes["inconclusive"] >= 0.02 * outcomes.total())


if __name__ == "__main__":
    sys.exit(main())
