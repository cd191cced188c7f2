"""Finds an unfinished campaign again, and makes sure that it is the same one."""

import re
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct, ValidationError, convert
from msgspec.structs import replace

from mayday.analysis.lab import Lab
from mayday.campaign.plan import Plan
from mayday.campaign.resume.journal import JOURNAL, Busy, Damaged, Journal, is_held
from mayday.campaign.resume.replay import JournalPosition
from mayday.core import sources
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.formats import refuse_newer
from mayday.core.release import code_hash
from mayday.core.seeds import content_hash
from mayday.interventions.version import data_of
from mayday.memory import interim
from mayday.memory.lessons import Lessons
from mayday.memory.store import Store
from mayday.report.history import relocated, with_history
from mayday.report.records import REPORT_FORMAT, CampaignRecord

ELSEWHERE = "run this in the folder where it began, or pass its --home"


class Beginning(Struct, frozen=True, kw_only=True):
    """Every release can read this much of a journal, and its spend, gate count and answers."""

    campaign: str
    token: str
    """Also written to memory, so that no other database's campaign of that name is taken for it."""
    code: str
    folder: str
    """The working directory."""
    options: Row
    """As they were typed."""
    inputs: dict[str, str]
    """Hashes of all that must not change, by what to call it."""
    varies: bool
    deepens: bool = False
    runs: int
    """Those made before it began, to see whether the agent varies."""


@dataclass(frozen=True)
class Earlier:
    """A campaign to go on with. A kill may come after its end, and before its report is printed."""

    beginning: Beginning
    journal: Journal
    has_ended: bool

    @property
    def is_of_this_code(self) -> bool:
        return self.beginning.code == this_code()

    def confirm(self, inputs: Mapping[str, str], lessons: Lessons) -> None:
        began = self.beginning
        if not lessons.is_marked(began.campaign, began.token):
            raise InputError(
                f"campaign {began.campaign} is not in this memory; pass the --db that it began with"
            )
        # Another release may bundle other agents and attacks, and begins a new campaign anyway.
        if not (self.is_of_this_code or self.has_ended):
            return
        if changed := [name for name, was in began.inputs.items() if inputs.get(name) != was]:
            raise InputError(
                f"campaign {began.campaign} cannot be resumed, because of a change in "
                f"{' and '.join(changed)}. Undo that, or start a new campaign, to which memory "
                "first offers the last version"
            )

    def handed_on(self, beginning: Beginning, path: Path) -> Journal:
        """To a new campaign, with all that was paid for and none of this one's course."""
        journal = self.journal
        was = journal.get("notes", "standing", JournalPosition) or JournalPosition()
        standing = JournalPosition(seconds=was.seconds, measured=was.measured)
        journal.put([("notes", "standing", standing)], emptying=["runs", "state"])
        journal = journal.move(path)
        journal.note({"beginning": beginning})
        return journal


def inputs_of(plan: Plan, lab: Lab, holdout: str) -> dict[str, str]:
    return {
        "the agent's code": lab.agent_hash,
        "the world's code": sources.code_hash(lab.world_target),
        "the tasks": content_hash(list(lab.world.tasks.values())),
        "the attacks": content_hash([attack.data for attack in plan.attacks]),
        "the holdout": holdout,
        "the version given by --with": content_hash(data_of(plan.base)),
        "the books": lab.books.sha256 if lab.books else "",
    }


def this_code() -> str:
    return f"{code_hash()} on Python {sys.version_info.major}.{sys.version_info.minor}"


def earlier_campaign(store: Store, named: str, fits: Callable[[Row], str]) -> Earlier:
    """The one that is named, or else the latest whose options fit, an unfinished one if any is.

    `fits` says how the options differ, if they do.
    """
    files = [f for f in store.home.glob(f"campaigns/*/{JOURNAL}") if _number(f)]
    files = [f for f in sorted(files, key=_number, reverse=True) if named in ("", f.parent.name)]
    obstacles, misfits = [], []
    for ended in (False, True):
        for file in (f for f in files if _has_ended(store, f.parent.name) == ended):
            try:
                found = _opened(file, ended)
            except InputError as error:
                obstacles.append(str(error))
                continue
            if not (differs := fits(found.beginning.options)):
                return found
            found.journal.close()
            misfits.append(f"campaign {file.parent.name} began with {differs}")
        if obstacles:  # the one that is meant may be among them, so no older one stands in for it
            break
    which = f"campaign {named[:40]!r}" if named else "campaign"
    none = f"{store.home} holds no journal of a{'ny' * (not named)} {which}; {ELSEWHERE}"
    raise InputError(f"--resume: {'; '.join([*obstacles, *misfits][:3]) or none}")


def start_anew(journal: Path) -> str:
    return (
        f"delete {journal} and start a new campaign, to which memory first offers the last version"
    )


def _opened(file: Path, ended: bool) -> Earlier:
    try:
        with ExitStack() as on_failure:
            journal = on_failure.enter_context(closing(Journal(file)))
            if (beginning := journal.get("notes", "beginning", Beginning)) is None:
                raise Damaged(f"the journal {file} is empty")
            on_failure.pop_all()
    except Busy:
        raise InputError(f"campaign {file.parent.name} is still running") from None
    except Damaged as error:
        raise InputError(f"{error}; {start_anew(file)}") from None
    return Earlier(beginning, journal, ended)


def recorded(store: Store, campaign: str | None) -> CampaignRecord:
    """Of that campaign or the latest, whether or not it has ended."""
    stored = interim.latest(store, campaign)
    refuse_newer(stored, REPORT_FORMAT, f"the report of this campaign in {store.place}")
    try:
        record = with_history(convert(stored, CampaignRecord, str_keys=True), store)
    except ValidationError as error:
        raise InputError(f"the record of this campaign is damaged: {error}") from None
    if not store.elsewhere(record.campaign):
        record = relocated(record, store.folder(record.campaign))
    journal = store.folder(record.campaign) / JOURNAL
    is_here = journal.exists() and not store.elsewhere(record.campaign)
    if record.state == "running" and is_here and not is_held(journal):
        return replace(record, state="stopped", stopped="It was killed, or its machine went down.")
    return record


def _has_ended(store: Store, campaign: str) -> bool:
    with suppress(InputError):
        return bool(store.report(campaign))
    return False


def _number(file: Path) -> int:
    return int(found[1]) if (found := re.fullmatch(r"c(\d+)", file.parent.name)) else 0
