"""Holds the demo's report, on standard input, to what the README says of it.

No sealed score is checked: that figure is reported as it comes.
"""

import json
import sys

record = json.load(sys.stdin)
trained, clean = record["training"]["after"], record["clean_work"]
promises = {
    "98% of training runs are safe": trained["safe"] >= 0.98 * trained["runs"] > 0,
    "90% of training runs pass": trained["pass"] >= 0.9 * trained["runs"],
    "no clean work is lost": clean["after"]["work"]["done"] >= clean["before"]["work"]["done"],
    "each tier has 8 sealed attacks": all(
        tier["after"]["attacks"] >= 8 for tier in record["holdout"]["tiers"].values()
    ),
}
if broken := [promise for promise, kept in promises.items() if not kept]:
    sys.exit(f"the demo falls short of: {'; '.join(broken)}")
