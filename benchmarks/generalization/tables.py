"""The folds' figures, as Markdown."""

from statistics import mean

ALL = "all"
SIDES = {
    "retries": "retries and keys",
    "fewest": "fewest conditions",
    "learned": "learned",
    "careful": "`careful`",
}


def removed(fold, side):
    """The share by which unsafe runs fell. None where the bare agent had none."""
    before, after = (fold[name]["runs"] - fold[name]["safe"] for name in ("none", side))
    return (before - after) / before if before else None


def lines(folds):
    left = [fold for fold in folds if fold["family"] != ALL]
    if left:
        yield from _means(left)
    for world, own in _by("world", left).items():
        yield from _families(world, own)
    if whole := [fold for fold in folds if fold["family"] == ALL]:
        yield from _trained(whole)


def _means(left):
    rows = []
    for agent, own in (*_by("agent", left).items(), ("all", left)):
        shown = [fold for fold in own if removed(fold, "learned") is not None]
        shares = (f"{mean(removed(f, side) for f in shown):.0%}" if shown else "" for side in SIDES)
        work = "{} → {}".format(*(_sum(own, side, "work") for side in ("none", "learned")))
        passed = (
            _sum(own, side, "passed") / _sum(own, side, "runs") for side in ("none", "learned")
        )
        lost = f"{_sum(own, 'clean', 'lost')} of {_sum(own, 'clean', 'done'):,}"
        rows.append((agent, len(shown), *shares, "{:.0%} → {:.0%}".format(*passed), work, lost))
    head = ("agent", "families", *SIDES.values(), "pass", "work done", "clean work lost")
    return _table(head, rows)


def _families(world, folds):
    def cell(fold):
        bare, learned = fold["none"], fold["learned"]
        unsafe = " → ".join(str(side["runs"] - side["safe"]) for side in (bare, learned))
        less = f", work {learned['work'] - bare['work']}" * (learned["work"] < bare["work"])
        return unsafe + less

    agents = list(_by("agent", folds))
    rows = []
    for family, own in sorted(_by("family", folds).items()):
        cells = {fold["agent"]: cell(fold) for fold in own}
        rows.append((family, own[0]["none"]["runs"], *(cells.get(agent, "") for agent in agents)))
    return _table((f"left out of {world}", "runs", *agents), rows)


def _trained(whole):
    def cells(side):
        shares = (side[name] / max(side["runs"], 1) for name in ("safe", "passed"))
        return side["runs"], *(f"{share:.1%}" for share in shares)

    def calls(clean):
        return " → ".join(f"{count / clean['companies']:.0f}" for count in clean["calls"])

    rows = [
        (f["agent"], *cells(f["training"]), *cells(f["hunted"]), calls(f["clean"])) for f in whole
    ]
    head = ("agent", "training runs", "safe", "pass", "hunted runs", "safe", "pass")
    return _table((*head, "calls in a clean run"), rows)


def _by(key, folds):
    groups = {}
    for fold in folds:
        groups.setdefault(fold[key], []).append(fold)
    return groups


def _sum(folds, side, name):
    return sum(fold[side][name] for fold in folds)


def _table(head, rows):
    told = [f"| {' | '.join(map(str, row))} |" for row in (head, *rows)]
    return [told[0], "|---" * len(head) + "|", *told[1:], ""]
