"""One `improve` loop: its rounds and its score, kept so that it can stop at any point and go on."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from msgspec import UNSET, to_builtins
from msgspec.structs import replace

from mayday.analysis.lab import Lab
from mayday.attack.loader import Loader
from mayday.campaign import scoring
from mayday.campaign.acceptance import Acceptance
from mayday.campaign.events import CampaignBegan, CampaignStopped, ScoringBegan
from mayday.campaign.findings import Findings
from mayday.campaign.holdout.holdout import Holdout
from mayday.campaign.plan import Plan
from mayday.campaign.repairs import Repairs
from mayday.campaign.resume import checkpoint
from mayday.campaign.resume.earlier import (
    Beginning,
    Earlier,
    inputs_of,
    recorded,
    start_anew,
    this_code,
)
from mayday.campaign.resume.journal import JOURNAL, Damaged, Journal
from mayday.campaign.resume.replay import JournalReplay
from mayday.campaign.rounds import Rounds
from mayday.campaign.training import Training
from mayday.core import document
from mayday.core.errors import InputError, Paused
from mayday.core.events import Notice, Progress
from mayday.core.secrets import Secrets
from mayday.hunt.search import Search
from mayday.interventions.version import Version
from mayday.memory import envelopes, interim
from mayday.memory.lessons import Lessons
from mayday.memory.store import Store
from mayday.report.campaign import campaign_report
from mayday.report.history import home_option, with_history
from mayday.report.records import CampaignRecord
from mayday.report.text import plain
from mayday.runner.events import BatchEnded

SAVING_SECONDS = 3.0
"""The least time between two checkpoints, and between two interim records."""
_SAVING_SHARE = 0.03
_SPARE_BYTES = 4_000_000


@dataclass
class _Pace:
    """Keeps something that is done again and again to a small share of the time."""

    next: float = 0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self.next

    @contextmanager
    def timed(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self.next = began + max(SAVING_SECONDS, (time.monotonic() - began) / _SAVING_SHARE)


@contextmanager
def _room_kept(folder: Path) -> Iterator[None]:
    """If the disk fills meanwhile, this much is then free for the report."""
    spare = folder / "room-for-the-report"
    try:
        try:
            spare.write_bytes(os.urandom(_SPARE_BYTES))  # zeros may take no room
        except OSError:
            spare.unlink(missing_ok=True)
        yield
    finally:
        with suppress(OSError):
            spare.unlink()


class Campaign:
    _judging = Acceptance
    _playing = Rounds
    _repairing = Repairs

    def __init__(self, plan: Plan, lab: Lab, store: Store, earlier: Earlier | None = None) -> None:
        """Its events go to the listeners of the lab's pool."""
        self._plan, self._lab, self._store, self._events = plan, lab, store, lab.pool.events
        lab.pool.paid_agent = None  # an earlier campaign on this pool may have named one
        # What other campaigns learned from a family must not help the one that leaves it out.
        world = lab.world.name
        self._shelf = world if plan.leave_out is None else f"{world} without {plan.leave_out}"
        self._lessons = Lessons(store, self._shelf, plan.subject)
        self._loader = Loader(lab.world)
        self._holdout = Holdout(plan, lab, self._loader, self._lessons)
        self._inputs = inputs_of(plan, lab, self._holdout.content_hash)
        self._earlier = earlier
        self._record: CampaignRecord | None = None
        self._checkpoints, self._records = _Pace(), _Pace()
        if earlier:
            earlier.confirm(self._inputs, self._lessons)

    def run(self) -> CampaignRecord:
        if (earlier := self._earlier) and earlier.has_ended:
            told = f"Campaign {earlier.beginning.campaign} has ended, so nothing is resumed"
            self._events.tell(Notice(told))
            earlier.journal.end()
            return recorded(self._store, earlier.beginning.campaign)
        with closing(self._opened()) as journal:
            self._replay = JournalReplay(journal, self._lab.pool, self._store, self._plan.varies)
            try:
                self._rounds = self._set_up(journal)
                self._restore(journal)
            except Damaged as error:
                raise InputError(
                    f"campaign {self._id} cannot be resumed: {error}; {start_anew(journal.path)}"
                ) from None
            try:
                with (
                    _room_kept(self._folder),
                    self._replay.attached(),
                    self._events.on(BatchEnded, lambda _: self._keep_record()),
                ):
                    self._events.tell(self._began())
                    self._keep_record()
                    self._play()
                    self._events.tell(ScoringBegan())
                    record = replace(self._scored(), seconds=round(self._replay.seconds, 1))
                self._write_text(record)
                envelopes.keep(self._store, self._id, to_builtins(self._holdout.envelope))
                self._store.end_campaign(self._id, to_builtins(record))
            except BaseException as error:
                self._leave_record(error)
                raise
            interim.forget(self._store, self._id)
            journal.end()
        return record

    @property
    def _id(self) -> str:
        return self._lessons.campaign

    @property
    def _folder(self) -> Path:
        return self._store.folder(self._id)

    def _opened(self) -> Journal:
        """Its own journal. Under other code a campaign takes another course, so it is a new one."""
        earlier = self._earlier
        if earlier and earlier.is_of_this_code:
            self._lessons.campaign = earlier.beginning.campaign
            self._lab.pool.runs = earlier.beginning.runs
            options = self._plan.options
            earlier.journal.note({"beginning": replace(earlier.beginning, options=options)})
            return earlier.journal
        self._lessons.campaign = self._store.begin_campaign(self._shelf, self._plan.subject)
        beginning = Beginning(
            campaign=self._id,
            token=uuid4().hex,
            code=this_code(),
            folder=str(Path.cwd()),
            options=self._plan.options,
            inputs=self._inputs,
            varies=self._plan.varies,
            deepens=self._plan.deepens,
            runs=self._lab.pool.runs,
        )
        self._lessons.mark(beginning.token)
        if earlier:
            with suppress(InputError):
                was = recorded(self._store, earlier.beginning.campaign)
                was = replace(was, state="superseded", stopped=f"It went on as {self._id}.")
                interim.keep(self._store, was.campaign, to_builtins(was))
            return earlier.handed_on(beginning, self._folder / JOURNAL)
        journal = Journal.begin(self._folder / JOURNAL)
        journal.note({"beginning": beginning})
        return journal

    def _began(self) -> CampaignBegan:
        was = self._earlier.beginning.campaign if self._earlier else ""
        return CampaignBegan(self._id, was == self._id, "" if was == self._id else was)

    def _set_up(self, journal: Journal) -> Rounds:
        """As it stood before the first round. Memory is read once, and then stays as it was."""
        plan, lab, lessons, holdout = self._plan, self._lab, self._lessons, self._holdout
        if (start := journal.get("state", "priors", bytes)) is None:
            start = checkpoint.frozen((lessons.priors(), lessons.leads()), {})
            journal.put([("state", "priors", start)])
        priors, leads = checkpoint.thawed(start, {})
        # First come the attacks that broke this agent, or whose family found most.
        attacks = sorted(
            holdout.training,
            key=lambda attack: (
                priors.attack_rate.get(attack.fingerprint, 1.0),
                priors.family_weight.get(attack.family, 0.0),
            ),
            reverse=True,
        )
        training = Training(
            attacks, lab.world, plan.seed, lessons, holdout.allows, holdout.tasks.train
        )
        training.note_books(lab.books)
        folder, tell, is_late = self._folder, self._tell, self._is_late
        folders = [one / "regressions" for one in (folder, plan.out) if one]
        acceptance = self._judging(lab, training, holdout.is_worse, may_hold=plan.may_hold)
        base = plan.base or Version(world=lab.world.name)
        lab.keep_shapes(base.tools or {})
        first = replace(base, tools=UNSET)
        shared = (
            plan,
            lab,
            lessons,
            holdout,
            self._loader,
            priors,
            training,
            tell,
            is_late,
            folder,
        )
        self._fixtures = {str(n): one for n, one in enumerate((*shared, *folders))}
        self._fixtures |= checkpoint.world_fixtures(lab.world)
        return self._playing(
            plan,
            lab,
            lessons,
            training,
            Findings(lab, lessons, priors, folders, self._loader),
            acceptance,
            self._repairing(first, acceptance, lessons, priors, folder, tell),
            Search(lab.world, plan.seed, leads, training.allows),
            tell,
            is_late,
        )

    def _play(self) -> None:
        course = self._rounds.course
        while not course.over:
            if course.open_hunt or not self._is_done():
                self._rounds.step()
            else:
                course.over = True
            if (course.over or self._checkpoints.is_due) and not self._replay.is_catching_up:
                with self._checkpoints.timed():
                    self._keep_checkpoint()

    def _scored(self) -> CampaignRecord:
        return scoring.scored(self._rounds, self._holdout, self._so_far(), self._folder)

    def _is_late(self) -> bool:
        hours, replay = self._plan.hours, self._replay
        return replay.turned("late", lambda: hours is not None and replay.seconds > hours * 3600)

    def _is_done(self) -> bool:
        course, most = self._rounds.course, self._plan.rounds
        played = self._replay.turned(
            "done", lambda: bool(course.stopped) or (most is not None and course.rounds >= most)
        )
        return played or self._is_late()

    def _tell(self, event: Progress) -> None:
        if not self._replay.is_catching_up:
            self._events.tell(event)

    def _keep_checkpoint(self) -> None:
        replay, lab = self._replay, self._lab
        state = (self._rounds, lab.known, lab.pool.runs, self._holdout.queries, replay.position)
        # With no checkpoint the journal grows, but the campaign can still be resumed from it.
        with suppress(*checkpoint.UNSAVEABLE):
            if not replay.met_secrets:
                replay.fold(checkpoint.frozen((state, lab.learned), self._fixtures))

    def _restore(self, journal: Journal) -> None:
        if saved := journal.get("state", "checkpoint", bytes):
            replay, lab = self._replay, self._lab
            state, learned = checkpoint.thawed(saved, self._fixtures)
            lab.keep_shapes(*learned)
            self._rounds, lab.known, lab.pool.runs, self._holdout.queries, replay.position = state
            self._rounds.training.note_calls(self._rounds.course.calls)
            # The home may have been moved, or be named in another way.
            self._rounds.repairs.path = self._folder / self._rounds.repairs.path.name

    def _so_far(self) -> CampaignRecord:
        replay = self._replay
        return scoring.unscored(self._rounds, self._folder, replay.seconds, replay.gate_queries)

    def _keep_record(self) -> None:
        """For `mayday report`, now or after a kill."""
        if self._records.is_due and not self._replay.is_catching_up:
            with self._records.timed():
                self._record = self._so_far()
                interim.keep(self._store, self._id, to_builtins(self._record))

    def _leave_record(self, error: BaseException) -> None:
        """As far as it can: what stopped the campaign may be a full disk, or its database."""
        why = "It was interrupted."
        if isinstance(error, Exception):
            known = isinstance(error, InputError | Paused)
            told = str(error) if known else f"{type(error).__name__}: {error}"
            why = f"It stopped: {Secrets().conceal(told)}."
        with suppress(InputError):  # in a replay, what it left before is further on
            behind = self._replay.is_catching_up
            self._record = recorded(self._store, self._id) if behind else self._so_far()
        if self._record is None:
            return
        left = with_history(replace(self._record, state="stopped", stopped=why), self._store)
        with suppress(InputError):
            self._write_text(left)
        with suppress(InputError):
            interim.keep(self._store, self._id, to_builtins(left))
        self._events.tell(CampaignStopped(left))

    def _write_text(self, record: CampaignRecord) -> None:
        report = campaign_report(record, full=True, flags=home_option(self._store.home))
        document.save(self._folder / "report.txt", plain(report))
