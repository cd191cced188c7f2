"""Starts a campaign on one attack, and shows the home's latest campaign as it runs."""

import pickle
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mayday.campaign.events import CampaignBegan
from mayday.campaign.resume.earlier import recorded
from mayday.core.calls import Row
from mayday.core.errors import InputError
from mayday.core.events import Progress
from mayday.core.spend import Spend
from mayday.jobs.models import ModelOptions
from mayday.lab.learner import Order
from mayday.llm.meter import Meter
from mayday.memory.store import Store
from mayday.report.page.campaign import campaign_page
from mayday.report.page.steps import tamed
from mayday.report.records import CampaignRecord
from mayday.runner.events import RunsMade

MOST_LINES = MOST_FINDINGS = 200
_STOPPING_SECONDS = 30
_MAIN = "from mayday.lab.learner import main; main()"


class Learning:
    """A campaign in a process of its own, as far as its events have told."""

    def __init__(self, order: Order) -> None:
        self.campaign, self.runs, self.is_stopping = "", 0, False
        self.lines = deque[str](maxlen=MOST_LINES)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _MAIN],
            cwd=order.launch.project,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C reaches the lab, which then stops it once
        )
        assert self._process.stdin, "it is a pipe"
        self._orders = self._process.stdin
        pickle.dump(order, self._orders)
        self._orders.flush()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def is_running(self) -> bool:
        return self._listener.is_alive()

    @property
    def has_failed(self) -> bool:
        return not self.is_running and bool(self._process.returncode) and not self.is_stopping

    def stop(self) -> None:
        self.is_stopping |= self.is_running
        with suppress(OSError):
            self._orders.close()

    def close(self) -> None:
        self.stop()
        self._listener.join(_STOPPING_SECONDS)
        self._process.kill()

    def _listen(self) -> None:
        assert self._process.stdout, "it is a pipe"
        with self._process.stdout as pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._hear(pickle.load(pipe))
        if self._process.wait() not in (0, 2) and not self.is_stopping:
            self.lines.append(f"Its process ended with status {self._process.returncode}.")

    def _hear(self, event: Progress) -> None:
        if isinstance(event, CampaignBegan):
            self.campaign = event.campaign
        elif isinstance(event, RunsMade):
            self.runs += event.count
        if line := event.line.strip():
            # Only such an error can name a file of the holdout.
            is_overlap = "the holdout overlaps training" in line
            self.lines.append("The holdout overlaps training." if is_overlap else line)


class Campaigns:
    def __init__(self, store: Store, meter: Meter, flags: str) -> None:
        self._store, self._meter, self._flags = store, meter, flags
        self._learning: Learning | None = None
        self._is_counted = True
        self._handed_over = Spend()

    @property
    def is_learning(self) -> bool:
        learning = self._learning
        if learning is None or learning.is_running:
            return learning is not None
        if not self._is_counted and learning.campaign:
            self._is_counted = True
            try:
                self._meter.add(recorded(self._store, learning.campaign).spend)
            except InputError:  # with no record of its spend, it may have used all that it had
                self._meter.add(self._handed_over)
        return False

    def start(self, order: Order) -> None:
        """It may spend what is left of the lab's budget."""
        if self.is_learning:
            raise InputError("the lab's campaign is still running; wait for it, or stop it")
        self.close()
        models = with_what_is_left(order.launch.models, self._meter.spent)
        budget = {"budget_usd": models.budget_usd, "budget_tokens": models.budget_tokens}
        launch = replace(order.launch, models=models, options=order.launch.options | budget)
        self._handed_over = Spend(usd=models.budget_usd, input_tokens=models.budget_tokens or 0)
        self._learning, self._is_counted = Learning(replace(order, launch=launch)), False

    def stop(self) -> None:
        if self._learning:
            self._learning.stop()

    def close(self) -> None:
        if self._learning:
            self._learning.close()

    def status(self) -> Row:
        """Of the lab's own campaign while that runs, and otherwise of the home's latest."""
        own, is_learning, record = self._learning, self.is_learning, None
        trouble = ""
        try:
            if own is None or own.campaign or not (is_learning or own.has_failed):
                record = recorded(self._store, own.campaign if own and is_learning else None)
        except InputError as error:
            has_none = is_learning or not (self._store.home / "campaigns").exists()
            trouble = "" if has_none else str(error)
        told: Row = {"record": record and self._shown(record), "own": None, "trouble": trouble}
        if own and (record is None or record.campaign == own.campaign):
            told["own"] = {
                "campaign": own.campaign,
                "running": is_learning,
                "stopping": is_learning and own.is_stopping,
                "failed": own.has_failed,
                "runs": own.runs,
                "lines": list(own.lines.copy()),
            }
        return dict(tamed(told))

    def _shown(self, record: CampaignRecord) -> Row:
        page = campaign_page(record, (), self._flags)
        answers = ("question", "figure", "lines", "tone", "when")
        return {
            "id": record.campaign,
            "state": record.state,
            "subject": page.subject,
            "headline": page.headline,
            "warnings": page.warnings if record.state == "ended" else [],
            "answers": [{name: getattr(one, name) for name in answers} for one in page.answers],
            "resume": f"mayday improve --resume {record.campaign}{self._flags}",
            "findings": [
                {
                    "name": one.name,
                    "title": one.still or one.title,
                    "status": one.status,
                    "runs": [run.id for run in one.runs],
                }
                for one in page.findings[:MOST_FINDINGS]
            ],
            "accepted": [
                {"name": Path(one.version or "").stem, "summary": one.summary}
                for one in record.accepted[-MOST_FINDINGS:]
            ],
        }


def with_what_is_left(models: ModelOptions, spent: Spend) -> ModelOptions:
    usd, tokens = models.budget_usd, models.budget_tokens
    usd = None if usd is None else round(usd - (usd if spent.usd is None else spent.usd), 9)
    tokens = None if tokens is None else tokens - spent.tokens
    if any(left is not None and left <= 0 for left in (usd, tokens)):
        raise InputError("the lab's budget is spent; start it again with a larger one")
    return replace(models, budget_usd=usd, budget_tokens=tokens)
