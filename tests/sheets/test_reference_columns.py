import json

import pytest

from curator_flask.errors import InputError
from curator_flask.interpreters.definitions import Definition, Input, StepDefinition
from curator_flask.sheets.column_mapping import suggestions, unmatched
from curator_flask.sheets.column_mapping.columns import KnownHeaders
from curator_flask.sheets.reading import CaseFile, read_file
from curator_flask.sheets.tables import ReadOptions
from tests.support.letters import DEFINITION as TWO_STEPS

ONE_STEP = Definition((Input("doc"),), (StepDefinition("Class", "Classify {{doc}}"),))


@pytest.fixture
def read(tmp_path):
    def read(content, definition=ONE_STEP, **options):
        path = tmp_path / ("a.jsonl" if content.startswith("{") else "a.csv")
        path.write_text(content, encoding="utf-8")
        return read_file(path, definition, **options).cases

    return read


@pytest.mark.parametrize(
    "header",
    [
        "expected",
        "GABARITO",
        "Target",
        "ideal",
        "expected_output",
        "Expected Output",
        "expectedOutput",
        "Saída esperada",
    ],
)
def test_usual_name_is_the_reference_of_a_chain_of_one_step(read, header):
    for content in (f"input,{header}\ntext,A\n", json.dumps({"input": "text", header: "A"})):
        [case] = read(content)
        assert (case.inputs, case.references) == ({"doc": "text"}, {"Class": "A"})


def test_steps_own_name_wins_and_then_the_plainest_usual_name(read):
    assert read("doc,expected,Class\ntext,A,B\n")[0].references == {"Class": "B"}
    assert read("doc,answer,expected\ntext,A,B\n")[0].references == {"Class": "B"}
    assert read('{"input": "text", "target": "A", "expected": "B"}')[0].references == {"Class": "B"}
    with pytest.raises(InputError, match="mean the same thing"):
        read("doc,expected,gabarito\ntext,A,B\n")


def test_column_that_models_receive_stays_an_input(read):
    translating = Definition(ONE_STEP.inputs, (StepDefinition("Class", "Translate into {{target}}"),))
    for [case] in (read("doc,target\ntext,French\n", translating), read("doc,target\ntext,French\n", sent=["target"])):
        assert (case.inputs, case.references) == ({"doc": "text", "target": "French"}, {})


def test_column_that_an_instruction_places_is_not_the_label(read):
    greeting = Definition(ONE_STEP.inputs, (StepDefinition("Class", "Write to {{name}}"),))
    [case] = read('{"input": "text", "expected": "A", "name": "Ana"}', greeting)
    assert (case.label, case.inputs) == ("Case 1", {"doc": "text", "name": "Ana"})


def test_json_line_may_name_its_inputs_and_steps_directly(read):
    [case] = read('{"oficio": "text", "Espécie": "A", "expected_2": "B"}', TWO_STEPS)
    assert (case.inputs, case.references) == ({"ofício": "text"}, {"Espécie": "A", "Órgão": "B"})


def test_list_holds_alternatives_for_one_of_and_is_otherwise_kept_whole(read):
    line = '{"input": "text", "ideal": ["A", "B|C", 7, "A"]}'
    assert read(line, steps_with_alternatives=["Class"])[0].references == {"Class": r"A | B\|C | 7"}
    assert read(line)[0].references == {"Class": '["A", "B|C", 7, "A"]'}


@pytest.mark.parametrize(
    ("key", "grader", "correct"),
    [("answers", "one_of", 1), ("answers", "tolerant", 0), ("answers", None, None), ("Class", None, 0)],
)
def test_suite_must_say_how_lists_that_may_be_alternatives_are_graded(bench, provider, key, grader, correct):
    provider.script = lambda _request: "B"
    step = {"name": "Class", "instruction": "Classify"} | ({"grader": grader} if grader else {})
    suite = bench.suite([{"input": "text", key: ["A", "B"]}], [step], columns={"answers": "Class"})
    if correct is None:
        assert 'grader = "one_of"' in bench.curator("run", suite, status=2).stderr
    else:
        assert bench.result("run", suite)["models"][0]["correct"] == correct


@pytest.mark.parametrize(
    ("definition", "content", "words"),
    [
        (ONE_STEP, "doc,Verdict\na,A\n", '"Verdict" = "Class"'),
        (ONE_STEP, "doc,label\na,A\nb,A\n", '"label" = "Class"'),
        (TWO_STEPS, "oficio,expected\na,A\n", '"expected" = "Órgão"'),
        (TWO_STEPS, "oficio,Especies,Órgão,notes\na,A,B,c\n", '"Especies" = "Espécie"'),
    ],
)
def test_run_is_refused_when_references_seem_to_be_in_an_unused_column(read, definition, content, words):
    with pytest.raises(InputError, match=words):
        unmatched.check_references(definition, read(content, definition), free_steps=[], sent_extras=[])


@pytest.mark.parametrize(
    ("definition", "content", "free", "sent"),
    [
        (ONE_STEP, "label,doc\n1,a\n2,b\n", [], []),
        (ONE_STEP, "doc,notes\na,b\n", ["Class"], []),
        (ONE_STEP, "doc,notes\na,b\n", [], ["notes"]),
        (TWO_STEPS, "oficio,Órgão,notes\na,B,c\n", [], []),
    ],
)
def test_run_that_is_meant_to_lack_references_goes_ahead(read, definition, content, free, sent):
    assert unmatched.check_references(definition, read(content, definition), free, sent) is None


def checked_reference(folder, content, **options):
    path = folder / ("a.jsonl" if content.startswith("{") else "a.csv")
    path.write_text(content, encoding="utf-8")
    found = read_file(path, ONE_STEP, **options)
    unmatched.check_ambiguous_header(ONE_STEP, found, options.get("sent", []))
    return found.cases[0].references["Class"]


@pytest.mark.parametrize("header", ["reference", "Answer", "resposta"])
@pytest.mark.parametrize(
    "template", ["doc,%s,category\ntext,INV-001,A\n", '{"doc": "text", "%s": "INV-001", "category": "A"}']
)
def test_ambiguous_header_beside_an_unused_column_is_refused_until_settled(tmp_path, header, template):
    content = template % header
    with pytest.raises(InputError, match=f'"{header}" = "Class".*"category" = "Class"'):
        checked_reference(tmp_path, content)
    assert checked_reference(tmp_path, content, renamed={"category": "Class"}) == "A"
    for settled in ({"renamed": {header: "Class"}}, {"ignored": ["category"]}, {"sent": ["category"]}):
        assert checked_reference(tmp_path, content, **settled) == "INV-001"


@pytest.mark.parametrize(
    "content",
    [
        "label,doc,answer,tags\n1,text,A,x\n",
        "doc,target,source\ntext,A,b\n",
        "doc,expected,answer,notes\ntext,A,B,c\n",
        '{"input": "text", "expected": "A", "answer": "B"}',
    ],
)
def test_reference_with_no_rival_needs_no_choice(tmp_path, content):
    assert checked_reference(tmp_path, content) == "A"


@pytest.mark.parametrize(("content", "guesses"), [("doc,answer,correct\na,b,c\n", {1}), ("doc,answer\na,b\n", set())])
def test_mapping_screen_marks_an_ambiguous_header_with_a_rival_as_a_guess(tmp_path, content, guesses):
    (tmp_path / "a.csv").write_text(content)
    table = CaseFile(tmp_path / "a.csv", "a.csv").table(KnownHeaders(ONE_STEP), ReadOptions())
    assert suggestions.suggest_mapping(table, KnownHeaders(ONE_STEP), []).guessed_columns == guesses
