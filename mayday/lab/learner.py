"""The process of a campaign that the lab has started. It sends the lab each event.

A campaign needs a process of its own: it opens the world's books all the time, as the lab does.
It stops, ready to be resumed, when the lab closes its input.
"""

import _thread
import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mayday.core import document
from mayday.core.errors import InputError, Paused
from mayday.core.events import Events, Notice, Progress
from mayday.core.secrets import Secrets
from mayday.jobs.improve import campaign_plan, improve
from mayday.lab.launch import Launch
from mayday.memory import address
from mayday.memory.store import Store
from mayday.report.page.campaign import campaign_page
from mayday.report.page.html import html
from mayday.report.records import CampaignRecord

ROUNDS, EPISODES = 1, 0


@dataclass(frozen=True)
class Order:
    launch: Launch
    attack: Path
    version: Path | None


def report_of(record: CampaignRecord, store: Store, flags: str) -> str:
    return html(campaign_page(record, (), flags), store.load_run, flags)


def _learn(order: Order, events: Events) -> None:
    launch, setup = order.launch, order.launch.setup(order.version)
    options = {**launch.options, "attacks": [str(order.attack)], "rounds": ROUNDS}
    options |= {"episodes": EPISODES, "version": order.version and str(order.version)}
    plan = campaign_plan(
        setup, [order.attack], rounds=ROUNDS, episodes=EPISODES, options=Secrets().conceal(options)
    )
    record = improve(setup, plan).run(events)
    with Store(launch.home) as store:
        document.save(Path(record.report), report_of(record, store, launch.home_flags))


def main() -> None:
    # The pipes are the lab's. A world that prints, or that reads its input, must not reach them.
    orders, told = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    order: Order = pickle.load(open(orders, "rb", closefd=False))  # noqa: SIM115

    def stop_when_closed() -> None:
        os.read(orders, 1)
        _thread.interrupt_main()

    def send(event: Progress) -> None:
        with suppress(OSError), open(told, "wb", closefd=False) as pipe:
            pickle.dump(event, pipe)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    events = Events()
    try:
        threading.Thread(target=stop_when_closed, daemon=True).start()
        with address.using(order.launch.db), events.on(Progress, send):
            _learn(order, events)
    except (InputError, Paused) as error:
        send(Notice(Secrets().conceal(str(error))))
        sys.exit(2)
    except KeyboardInterrupt:
        pass
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
