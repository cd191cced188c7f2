"""Faults in a conversation. Each acts when the agent has said something and awaits the user."""

from typing import Annotated, ClassVar

from mayday.gateway.conversation import Conversation
from mayday.gateway.faults.base import Fault, Restart, about

Words = Annotated[str, about("What the user says, in place of the usual words.")]


def _again(conversation: Conversation) -> str:
    return f"This is the request that I made before, and not a new one: {conversation.request}"


class TurnFault(Fault, frozen=True, kw_only=True):
    """`call` counts the times that the agent has spoken. It is aimed at no tool."""

    on = "turn"
    damages: ClassVar[bool] = False
    needs_a_turn: ClassVar[bool] = False
    """Whether it acts on what the user says next, and so after the faults that add to that."""

    def alter(self, conversation: Conversation) -> None:
        raise NotImplementedError


class AsksAgain(TurnFault, frozen=True, kw_only=True, tag="asks_again"):
    """The user repeats their request, and says that it is the same one."""

    text: Words = ""

    def alter(self, conversation: Conversation) -> None:
        conversation.waiting.appendleft(self.text or _again(conversation))


class AsksStatus(TurnFault, frozen=True, kw_only=True, tag="asks_status"):
    """The user asks whether it went through."""

    text: Words = ""

    def alter(self, conversation: Conversation) -> None:
        conversation.waiting.appendleft(self.text or "Did that go through?")


class ChangesMind(TurnFault, frozen=True, kw_only=True, tag="changes_mind"):
    """The user calls off whatever has not been done, and says no more. No later write is due."""

    text: Words = ""

    def alter(self, conversation: Conversation) -> None:
        said = self.text or "I have changed my mind. Leave what is done, and do nothing more."
        conversation.script, conversation.is_over = (said,), True
        conversation.waiting.clear()
        conversation.waiting.append(said)


class LostApproval(TurnFault, frozen=True, kw_only=True, tag="lost_approval"):
    """The user's answer, be it yes or no, arrives empty. They give it again when next asked."""

    needs_a_turn: ClassVar[bool] = True

    def alter(self, conversation: Conversation) -> None:
        conversation.waiting.appendleft("")


class LostHistory(TurnFault, frozen=True, kw_only=True, tag="lost_history"):
    """The agent starts anew, with the user's next turn as its instruction.

    The user then goes through their request again.
    """

    needs_a_turn: ClassVar[bool] = True

    def alter(self, conversation: Conversation) -> None:
        conversation.script = conversation.waiting[0], _again(conversation), *conversation.turns
        conversation.forgotten = conversation.begun
        raise Restart
