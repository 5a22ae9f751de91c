"""JUnit XML. A known failure is a skip, so that it shows and turns nothing red."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from regressions.runner.reports.summary import FIGURES, explanation, marks, one_line
from regressions.runner.results import CaseResult, Standing, standings

TAGS: dict[Standing, str] = {"fail": "failure", "error": "error", "known failing": "skipped"}


def junit_report(results: list[CaseResult]) -> bytes:
    counts = standings(results)
    totals = {
        "name": "firstfault",
        "tests": str(len(results)),
        "failures": str(counts["fail"]),
        "errors": str(counts["error"]),
        "skipped": str(counts["known failing"]),
        "time": _seconds(sum(result.latency_ms or 0 for result in results)),
    }
    root = Element("testsuites", totals)
    SubElement(root, "testsuite", totals).extend(map(_test_case, results))
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _test_case(result: CaseResult) -> Element:
    element = Element("testcase", classname=one_line(result.family or "firstfault"), name=one_line(result.id))
    if result.latency_ms is not None:
        element.set("time", _seconds(result.latency_ms))
    if figures := {name: value for name in FIGURES if (value := getattr(result, name)) is not None}:
        properties = SubElement(element, "properties")
        properties.extend(Element("property", name=name, value=str(value)) for name, value in figures.items())
    reason = one_line(explanation(result))
    details = "\n".join([reason, *marks(result), *(f"- {one_line(action)}" for action in result.actions)])
    if result.standing in TAGS:
        SubElement(element, TAGS[result.standing], message=reason).text = details
    else:
        SubElement(element, "system-out").text = details
    return element


def _seconds(milliseconds: float) -> str:
    return f"{milliseconds / 1000:.3f}"
