"""A comparison as JUnit XML, which CI systems show as a list of tests: one for each agent."""

from xml.etree import ElementTree

from phoneshell_pipeline.base.text import printable
from phoneshell_pipeline.report.compare import SweepComparison


def junit_xml(comparison: SweepComparison) -> bytes:
    """`worse` is a failure. An agent that could not be compared is an error, and so are unreliable grades."""
    title = f"{comparison.candidate} against {comparison.baseline}"
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=title)

    def case(name: str) -> ElementTree.Element:
        return ElementTree.SubElement(suite, "testcase", classname="phoneshell-pipeline.compare", name=printable(name))

    for change in comparison.agents:
        moves = [
            f"{move.task_id}: {move.passed_before}/{move.scored_before} to {move.passed}/{move.scored}"
            for move in change.moves
        ]
        own, summary = case(comparison.name(change)), printable(comparison.in_words(change))
        if change.verdict == "worse":
            ElementTree.SubElement(own, "failure", message=summary).text = "\n".join(map(printable, moves))
        ElementTree.SubElement(own, "system-out").text = "\n".join(map(printable, [summary, *moves, *comparison.notes]))
    for each in comparison.not_compared:
        kind = "error" if each.in_both or not comparison.agents else "skipped"
        ElementTree.SubElement(case(each.agent), kind, message=printable(each.why))
    for problem in comparison.grade_problems:
        ElementTree.SubElement(case("grades are comparable"), "error", message=printable(problem))
    for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(total, str(len(list(suite.iter(tag)))))
    ElementTree.indent(root)
    content: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return content
