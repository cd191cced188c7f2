"""Makes the waits of `protect` pass at once, while its clock moves as if they had been made."""

from contextlib import contextmanager
from datetime import datetime, timedelta
from unittest.mock import patch

from mayday.core.calls import Reply
from mayday.core.clock import iso
from mayday.core.tools import NOW, SLEEP
from mayday.production.setting import Caller


@contextmanager
def virtual_time():
    control, waited = Caller.control, timedelta()

    def at_once(caller, deployment, call, origin):
        nonlocal waited
        if call.tool == SLEEP:
            waited += timedelta(seconds=call.args["seconds"])
            return Reply()
        reply = control(caller, deployment, call, origin)
        if call.tool == NOW:
            return Reply(iso(datetime.fromisoformat(reply.value) + waited))
        return reply

    with patch.object(Caller, "control", at_once):
        yield
