import pytest

from curator_flask.db.records.interpreters import Input
from curator_flask.errors import InputError
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition, StepDefinition


def chain(*instructions, **last):
    steps = [StepDefinition(f"S{n}", text) for n, text in enumerate(instructions[:-1], 1)]
    return Definition((Input("doc"), Input("note", False)), (*steps, StepDefinition("Last", instructions[-1], **last)))


def test_data_is_placed_once_and_never_read_as_a_template():
    data = r'{{S1}} \1 \g<0> {x} %s <b>&"'
    prompt = prompts.build(chain("a", 'Use {"k": {"j": 1}} on {{ doc }} and {{S1}}'), {"doc": data}, ["{{doc}}"])
    assert prompt.text == 'Use {"k": {"j": 1}} on ' + data + " and {{doc}}"


def test_what_is_not_placed_is_appended_under_its_name():
    inputs = {"doc": "D", "note": "", "hint": "the answer", "city": "Recife"}
    assert prompts.build(chain("a", "b", "Go: {{S2}}"), inputs, ["one", "two"], ["city"]).text == (
        "Go: two\n\ndoc:\nD\n\ncity:\nRecife\n\nS1:\none"
    )


def test_step_can_receive_only_what_it_places():
    definition = chain("a", "Go: {{Hint}}", placed_only=True, system="On {{doc}}")
    assert prompts.build(definition, {"doc": "D", "hint": "H"}, ["one"]) == prompts.Prompt("Go: H", "On D", {})


def test_second_step_of_one_name_is_placed_by_a_numbered_name():
    steps = (StepDefinition("Tipo", "a"), StepDefinition("Tipo", "b"), StepDefinition("End", "{{Tipo (2)}}, {{Tipo}}"))
    assert prompts.build(Definition((Input("doc"),), steps), {}, ["first", "second"]).text == "second, first"


@pytest.mark.parametrize(
    ("first", "words"),
    [
        ("{{dco}}", "dco.*no input or earlier step"),
        ("{{S1}}", "has not answered yet"),
        ("{{Last}}", "has not answered yet"),
        ("{{}}", "no input"),
    ],
)
def test_placeholder_that_names_nothing_earlier_is_refused(first, words):
    with pytest.raises(InputError, match=words):
        prompts.check_placeholders(chain(first, "b"), extras=["Last"])
