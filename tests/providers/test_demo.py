from curator_flask.providers.demo import MODELS, NO_OPTIONS, choose

PROMPT = """Which is it?
- INVOICE: amount due
- RECEIPT: thank you, paid
- QUOTE

QUOTE
We will send an invoice later, and you may ask for a copy of that invoice at any time of the year.
Thank you for writing. Nothing has been paid yet, so thank you also for your patience with our reply.
"""


def test_models_reach_different_answers_from_a_prompt_they_have_never_seen():
    assert [choose(model, PROMPT) for model in MODELS.values()] == ["INVOICE", "RECEIPT", "QUOTE"]


def test_options_can_be_a_run_of_capitals():
    assert choose(MODELS["demo-small"], "Classify as ACORDAO, DESPACHO or OFICIO: Ofício nº 3") == "OFICIO"


def test_prompt_without_options_gets_an_honest_answer():
    assert choose(MODELS["demo-large"], "Summarise this.") == NO_OPTIONS
