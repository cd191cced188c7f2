"""A campaign that pays only to record, to confirm, to validate and to score."""

from typing import cast

from msgspec.structs import replace

from mayday.agents.stand_in.profiles import REACTIONS
from mayday.campaign.frugal import FrugalCampaign
from mayday.campaign.rehearsal.adoption import AdoptingRepairs
from mayday.campaign.rehearsal.rounds import RehearsedRounds
from mayday.report.records import CampaignRecord
from mayday.report.rehearsal import Rehearsal, Unconfirmed


class RehearsedCampaign(FrugalCampaign):
    _playing = RehearsedRounds
    _repairing = AdoptingRepairs

    @property
    def _own(self) -> RehearsedRounds:
        return cast(RehearsedRounds, self._rounds)

    def _is_done(self) -> bool:
        """A rehearsal that has begun is always validated, even after `--hours`."""
        rounds, most = self._own, self._plan.rounds
        if rounds.stage != "rehearsing" or not rounds.confirmation:
            return rounds.stage == "over" or super()._is_done()
        course = rounds.confirmation.rehearsed.course
        if not course.open_hunt and (
            self._replay.turned("rehearsed", lambda: most is not None and course.rounds >= most)
            or self._is_late()
        ):
            rounds.stage = "validating"
        return False

    def _permit(self, runs: int) -> None:
        if not self._own.free.is_running:
            super()._permit(runs)

    @property
    def _scoring_left(self) -> int:
        return super()._scoring_left - self._own.scored_ahead

    def _so_far(self) -> CampaignRecord:
        return replace(super()._so_far(), rehearsal=self._rehearsal())

    def _scored(self) -> CampaignRecord:
        confirmation = self._own.confirmation
        apart = confirmation.unconfirmed() if confirmation else []
        self._store.save_runs((finding.result, finding.trace) for finding in apart)
        return replace(super()._scored(), rehearsal=self._rehearsal())

    def _rehearsal(self) -> Rehearsal | None:
        rounds = self._own
        if not rounds.course.rounds:
            return None
        confirmation, habits = rounds.confirmation, rounds.repertoire.habits
        seen = habits.timeout + habits.server_error
        told = Rehearsal(
            recorded=len(rounds.repertoire.recordings),
            reactions={name: seen[name] for name in REACTIONS if seen[name]},
            runs=rounds.free.runs,
            given_up=rounds.given_up,
        )
        if confirmation is None:
            return told
        repairs = confirmation.rehearsed.repairs
        apart = [
            Unconfirmed(
                name=one.name,
                cause=one.explanation.cause,
                tries=confirmation.tries[one.key],
                run=one.run.id,
                attack=str(rounds.folder / "regressions" / f"{one.name}.yaml"),
            )
            for one in confirmation.unconfirmed()
        ]
        is_adopted = repairs.version in rounds.repairs.versions
        return replace(
            told,
            rounds=confirmation.rehearsed.course.rounds,
            unconfirmed=apart,
            unvalidated="" if is_adopted else str(rounds.folder / repairs.path.name),
        )
