"""JUnit XML for CI: a suite for each ledger, and a case for each check."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .outcome import Outcome
from .report import CheckResult, Report
from .text import detail_lines, finding_lines
from .wording import on_one_line


def render(outcomes: Sequence[Outcome], *, strict: bool = False) -> str:
    """JUnit has no warnings: they pass with their text as output, or fail if `strict`."""
    root = Element("testsuites", name="tallybook verify")
    for outcome in outcomes:
        path = on_one_line(outcome.path)
        suite = SubElement(root, "testsuite", name=path)
        if isinstance(outcome, Report):
            suite.set("timestamp", f"{outcome.checked_at:%Y-%m-%dT%H:%M:%S}")
            properties = SubElement(suite, "properties")
            caveat = ("caveat",) if outcome.caveat else ()
            for name in ("verdict", *caveat, "ledger_id", "events", "covers"):
                value = on_one_line(str(getattr(outcome, name)))
                SubElement(properties, "property", name=name, value=value)
            for check in outcome.checks:
                case = SubElement(suite, "testcase", classname=path, name=on_one_line(check.id))
                _fill(case, check, strict)
        else:
            case = SubElement(suite, "testcase", classname=path, name="open")
            SubElement(case, "error", message=on_one_line(outcome.error))
        _count(suite)
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}'


def _fill(case: Element, check: CheckResult, strict: bool) -> None:
    findings = "\n".join(map(on_one_line, finding_lines(check))).strip()
    output = [f"{check.status}: {check.examined} examined", *map(on_one_line, detail_lines(check))]
    if check.status == "fail" or (strict and check.status == "warn"):
        message = f"{check.findings_total} finding(s)"
        SubElement(case, "failure", message=message, type=check.status).text = findings
    elif check.status == "empty":
        SubElement(case, "skipped", message="There was nothing to examine.")
    elif findings:
        output.append(findings)
    SubElement(case, "system-out").text = "\n".join(output)


def _count(element: Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for attribute, tag in tags.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
