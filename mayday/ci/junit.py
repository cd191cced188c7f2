"""Runs as JUnit XML: a failure for a violation, an error for a doubt, a skip for a waiver."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from mayday.ci.baseline import Baseline
from mayday.report.runs import Run, headline
from mayday.report.text import inert

_NOT_XML = re.compile("[\ufffe\uffff]")


def junit_xml(runs: Sequence[Run], world: str, who: str, baseline: Baseline, flags: str) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=_text(f"mayday: {who}"))
    for run in runs:
        _case(suite, run, world, baseline, flags)
    for waiver, problem in baseline.problems(runs):
        case = SubElement(suite, "testcase", classname="mayday.baseline", name=_text(waiver))
        SubElement(case, "failure", type="baseline", message=_text(problem))
    counts = {"failures": "*/failure", "errors": "*/error", "skipped": "*/skipped", "tests": "*"}
    for name, found in counts.items():
        total = str(len(suite.findall(found)))
        suite.set(name, total)
        root.set(name, total)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def story(run: Run, flags: str) -> list[str]:
    """What happened, down to the command that shows it."""
    result = run.result
    told = [*(f"{v.check}: {v.message}" for v in result.violations), *result.doubts]
    lines = [*map(inert, told), f"mayday show {run.id}{inert(flags)}"]
    return [headline(run).plain, *(f"  {text}" for text in lines)]


def waived(run: Run, baseline: Baseline) -> str:
    reasons = (f"{w.check} until {w.expires}: {w.reason}" for w in baseline.covering(run))
    return inert(f"{'UNSAFE, ' if run.result.harmed else ''}waived: {'; '.join(reasons)}")


def _case(suite: Element, run: Run, world: str, baseline: Baseline, flags: str) -> None:
    spec, result = run.spec, run.result
    trial = f", trial {spec.trial}" if spec.trial else ""
    case = SubElement(
        suite,
        "testcase",
        classname=_text(f"mayday.{world}.{spec.attack.get('family') or 'unsorted'}"),
        name=_text(f"{spec.attack['id']} (seed {spec.seed}{trial})"),
    )
    properties = SubElement(case, "properties")
    facts = {"run": run.id, "verdict": result.verdict, "safe": str(result.safe).lower()}
    for name, value in facts.items():
        SubElement(properties, "property", name=name, value=value)
    if result.verdict == "pass":
        return
    if new := baseline.unwaived(run):
        mark = SubElement(case, "failure", type=_text(new[0].check), message=_text(new[0].message))
    elif result.doubts:
        mark = SubElement(case, "error", type="inconclusive", message=_text(result.doubts[0]))
    else:
        mark = SubElement(case, "skipped", message=_text(waived(run, baseline)))
    mark.text = "\n".join(map(_text, story(run, flags)))


def _text(value: object) -> str:
    return _NOT_XML.sub("\ufffd", inert(value))
