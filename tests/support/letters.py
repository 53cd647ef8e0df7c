"""A small interpreter, and two cases for it as a file holds them and as they should be read."""

import csv
import io

from curator_flask.batches.cases import CaseContent
from curator_flask.db.records.interpreters import Input
from curator_flask.interpreters.definitions import Definition, StepDefinition

DEFINITION = Definition((Input("ofício"),), (StepDefinition("Espécie", "a"), StepDefinition("Órgão", "b")))
HEADER = ["label", "ofício", "Espécie", "Órgão", "tags"]
ROWS = [["007", 'Cumpra-se; “já”, em "5" dias.\nÀs 9h', "AÇÃO", "N/A", "trt; sp"], ["", " Intime-se ", "15%", "", ""]]
WANTED = [
    CaseContent("007", {"ofício": ROWS[0][1]}, {"Espécie": "AÇÃO", "Órgão": "N/A"}, ("trt", "sp")),
    CaseContent("Case 2", {"ofício": "Intime-se"}, {"Espécie": "15%"}),
]


def table(rows, separator=","):
    """Return the rows as the text of a CSV file."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()
