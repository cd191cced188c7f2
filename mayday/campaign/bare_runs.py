"""Runs the bare agent on the findings that only a repaired one has met, to show beside it."""

from collections.abc import Mapping

from msgspec.structs import replace

from mayday.analysis.finding import Finding
from mayday.analysis.lab import Lab
from mayday.core.calls import Row
from mayday.interventions.version import Version
from mayday.memory.store import Store
from mayday.report.records import FindingRecord


def with_bare_runs(
    records: list[FindingRecord],
    findings: Mapping[str, Finding],
    bare: Version | None,
    lab: Lab,
    store: Store,
) -> list[FindingRecord]:
    """Where runs cost money, `bare` is the first version, which the scoring runs on them anyway."""
    given = _interventions(bare.data() if bare else None)
    by_name = {finding.name: finding for finding in findings.values()}

    def with_run(record: FindingRecord) -> FindingRecord:
        finding = by_name[record.name]
        if _interventions(finding.trace.spec.version) == given:
            return record
        saved = store.save_runs(lab.traced([finding.case], bare))
        return replace(record, bare_run=next(iter(saved), None))

    return list(map(with_run, records))


def _interventions(version: Row | None) -> list[Row]:
    return list((version or {}).get("interventions", ()))
