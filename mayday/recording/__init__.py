"""Record and replay, for tools that cannot be reset."""

from mayday.recording.file import load
from mayday.recording.models import model
from mayday.recording.record import record
from mayday.recording.records import Recording, Replay
from mayday.recording.replay import branch, replay

__all__ = ["Recording", "Replay", "branch", "load", "model", "record", "replay"]
