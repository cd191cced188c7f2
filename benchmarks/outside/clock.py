"""Makes the waits of `protect` pass at once, while its clock moves as if they had been made."""

import time
from unittest.mock import patch

from mayday.production import setting


class VirtualTime:
    waited = 0.0

    def now(self):
        return time.time() + self.waited

    def wait(self, event, seconds):
        self.waited += seconds


def virtual_time():
    return patch.object(setting, "TIME", VirtualTime())
