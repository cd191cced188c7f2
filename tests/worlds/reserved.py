"""What a bundled holdout reserves, over all its files."""

import yaml

from mayday.core.bundled import bundled


def reserved_in(world):
    paths = sorted(bundled("holdout", world).glob("reserved*.yaml"))
    files = [yaml.safe_load(path.read_text("utf-8")) for path in paths]
    return {name: [one for file in files for one in file[name]] for name in ("parts", "pairs")}
