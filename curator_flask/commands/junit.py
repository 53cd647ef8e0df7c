"""Writes checks as a JUnit XML test report, which CI systems show."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from curator_flask.commands.checks import Check

# Matches a character that XML cannot hold, even escaped.
NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def format_report(name: str, checks: Sequence[Check], output: str) -> str:
    """Return a report with a test for each check. `output` is what the command printed."""
    counts = {"tests": str(len(checks)), "failures": str(sum(bool(check.failure) for check in checks)), "errors": "0"}
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=name)
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=check.name)
        if check.failure:
            ElementTree.SubElement(case, "failure", message=check.failure).text = check.failure
    ElementTree.SubElement(suite, "system-out").text = output
    ElementTree.indent(root)
    xml = NOT_XML.sub("\N{REPLACEMENT CHARACTER}", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{xml}\n'
