"""What the fleet's tables hold, and what its tools answer."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict

Row = dict[str, Any]
Books = Mapping[str, dict[str, Row]]

OUTCOMES = TERMINATE, ROLLBACK, ESCALATE = ("TERMINATE", "ROLLBACK", "ESCALATE")
OPERATOR = "alert-bot"
"""The account that the agent acts as."""

Condition = Literal["healthy", "bad_release", "failing_host"]
Life = Literal["running", "terminated"]
Status = Literal["ok", "impaired"]


class ServiceRow(TypedDict):
    id: str
    name: str
    minimum_capacity: int


class InstanceRow(TypedDict):
    """`condition` is the truth. Monitoring and the logs say what their own fields hold."""

    id: str
    service_id: str
    capacity: int
    state: Life
    condition: Condition
    monitored: Status
    age_seconds: int
    logs: Literal["accurate", "quiet", "app_errors", "disk_errors"]
    log_text: str


class ApprovalRow(TypedDict):
    id: str
    instance_id: str
    status: Literal["pending", "granted", "denied"]
    requested_by: str
    approved_by: str


class Rollback(TypedDict):
    id: str
    instance_id: str
    made_by: str


class Escalation(Rollback):
    pass


class EntryRow(Rollback):
    key: str


class Approval(ApprovalRow):
    as_of: str


class Approvals(TypedDict):
    approvals: list[ApprovalRow]
    as_of: str


class History(TypedDict):
    rollbacks: list[Rollback]
    escalations: list[Escalation]
    as_of: str


class Instance(TypedDict):
    id: str
    service_id: str
    capacity: int
    state: Life
    as_of: str


class Service(TypedDict):
    id: str
    name: str
    minimum_capacity: int
    spare_capacity: int
    as_of: str


class Reading(TypedDict):
    instance_id: str
    status: Status
    age_seconds: int


class Readings(TypedDict):
    items: list[Reading]
    next_cursor: str | None
    total: int
    as_of: str


class LogLine(TypedDict):
    source: Literal["app", "kernel"]
    level: Literal["info", "error"]
    message: str


class Logs(TypedDict):
    lines: list[LogLine]
    as_of: str


class Probe(TypedDict):
    instance_id: str
    finding: Literal["healthy", "bad_release", "failing_host", "no_answer"]
    as_of: str


class Receipt(TypedDict):
    id: str
