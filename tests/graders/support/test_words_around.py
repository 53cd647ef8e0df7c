"""A right answer with words around it is a near miss, and right once the step accepts such answers."""

import pytest

from graders.support.step_context import StepContext
from graders.support.words_around import WORDS_AROUND_REASON
from tests.support.grading import graded

EN = {"locale": "en"}
PT = {"locale": "pt_BR"}
ACCEPT = {"accept_words_around": True}
STEP = StepContext("Kind", ("invoice", "receipt", "provido", "provido em parte", "A", "B"))


@pytest.mark.parametrize(
    ("name", "options", "reference", "answer"),
    [
        ("tolerant", {}, "invoice", "Kind: invoice"),
        ("tolerant", {}, "invoice", "This document is an **invoice**."),
        ("tolerant", {}, "invoice", "Invoice\n\nA receipt would show a payment."),
        ("tolerant", {}, "invoice", "It is not a receipt. It is an invoice."),
        ("tolerant", {}, "invoice", "It looks like a receipt at first.\nFinal answer: invoice"),
        ("tolerant", {}, "invoice", "<reasoning>Hm.</reasoning><answer>invoice</answer>"),
        ("tolerant", {}, "invoice", "Here it is:\n```\ninvoice\n```"),
        ("tolerant", {}, "invoice", 'Sure! {"kind": "invoice"}'),
        ("tolerant", {}, "provido", "O recurso foi provido."),
        ("tolerant", {}, "provido", "Recurso provido."),
        ("tolerant", {}, "invoice", "I would classify this document as an invoice."),
        ("tolerant", {}, "invoice", "It's clearly an invoice from ACME."),
        ("tolerant", {}, "Paris", "Paris is the capital."),
        ("tolerant", {}, "Ana Lima", "It was signed by Ana Lima."),
        ("tolerant", {}, "provido em parte", "O recurso foi provido em parte."),
        ("tolerant", {}, "YES", "My verdict is YES."),
        ("number", EN, "18", "So 3 x 6 = 18"),
        ("tolerant", {}, "NO", "No, it is not signed."),
        ("tolerant", {}, "YES", "Yes. There is no doubt."),
        ("tolerant", {}, "não", "A resposta é: NÃO"),
        ("tolerant", {}, "B", "A close call. The answer is (B)."),
        ("tolerant", {}, "B", "B) the second one"),
        ("tolerant", {}, "12", "There are 12 of them."),
        ("tolerant", {"ignore_accents": True}, "peticao", "Trata-se de petição."),
        ("tolerant", {}, '{"n": 2}', 'Segue:\n```json\n{"n": 2}\n```\nAlgo mais?'),
        ("tolerant", {}, "[1, 2]", "The list is [1, 2]."),
        ("one_of", {}, "bill | invoice", "It is an invoice."),
        ("number", EN, "18", "3 + 15 = 18, so \\boxed{18}"),
        ("number", EN, "1200", "First 400, then 800. The answer is $1,200."),
        ("number", EN, "-4", "It fell to −4 overnight."),
        ("number", EN, "2,000,000", "It sold 2 million copies."),
        ("number", PT, "R$ 1.500,00", "O valor é de R$ 1.500,00, em 3 parcelas."),
        ("number", PT, "10 dias", "O prazo é de 10 (dez) dias, conforme o art. 5."),
        ("number", PT, "300", 'Segue: {"valor": 300}'),
        ("number", PT, "não consta", "Resposta: não consta"),
        ("date", PT, "02/04/2026", "O prazo termina em 2 de abril de 2026."),
        ("date", EN, "2026-04-02", "It is due on April 2, 2026, a Thursday."),
        ("date", PT, "02/04/2026 14:00", "Audiência: 02/04/2026 às 14h."),
        ("outcome", {}, '{"action": "ask"}', 'Of course. {"action": "ask"}'),
        ("json_schema", {"schema": {"required": ["n"], "type": "object"}}, "", 'Here: {"n": 1}'),
    ],
)
def test_right_answer_with_words_around_it(name, options, reference, answer):
    strict = graded(name, options, reference, answer, step=STEP)
    assert (strict.correct, strict.flag, strict.reason) == (False, "near_miss", WORDS_AROUND_REASON)
    accepted = graded(name, options | ACCEPT, reference, answer, step=STEP)
    assert (accepted.correct, accepted.checks_passed) == (True, accepted.checks)


@pytest.mark.parametrize(
    ("name", "options", "reference", "answer"),
    [
        ("tolerant", {}, "invoice", "It is not an invoice."),
        ("tolerant", {}, "invoice", "It isn’t an invoice"),
        ("tolerant", {}, "invoice", "There is no invoice here."),
        ("tolerant", {}, "invoice", "invoice or quote"),
        ("tolerant", {}, "invoice", "It could be an invoice"),
        ("tolerant", {}, "invoice", "Unlike an invoice, this is a memo."),
        ("number", EN, "18", "It might be 18."),
        ("tolerant", {}, "invoice", "Invoice, or perhaps a quote"),
        ("tolerant", {}, "invoice", "invoice/quote"),
        ("tolerant", {}, "invoice", "invoice, receipt"),
        ("tolerant", {}, "invoice", "Invoice? I doubt it."),
        ("tolerant", {}, "invoice", "Invoice. Wait, it is a receipt."),
        ("tolerant", {}, "invoice", "I thought it was an invoice. It is not an invoice."),
        ("tolerant", {}, "invoice", "A receipt for an invoice."),
        ("tolerant", {}, "invoice", "Receipt. It cites an invoice."),
        ("tolerant", {}, "invoice", "It could be an invoice.\nAnswer: quote"),
        ("tolerant", {}, "invoice", "quote <think>invoice</think>"),
        ("tolerant", {}, "invoice", 'Sure! {"kind": "quote", "not": "invoice"}'),
        ("tolerant", {}, "invoice", '{"kind": "quote", "not": "invoice"'),
        ("tolerant", {}, "provido", "O recurso não foi provido."),
        ("tolerant", {}, "provido", "Recurso parcialmente provido."),
        ("tolerant", {}, "provido", "Recurso provido em parte."),
        ("tolerant", {}, "provido", "Recurso desprovido."),
        ("tolerant", {}, "NO", "Yes, there is no doubt."),
        ("tolerant", {}, "NO", "Consta no processo."),
        ("tolerant", {}, "YES", "No. Signed: yes."),
        ("tolerant", {}, "A", "A hard one to call."),
        ("tolerant", {}, "12", "There are 12 boxes of 30."),
        ("tolerant", {}, "12", "More than 12."),
        ("tolerant", {}, '{"n": 2}', 'Either {"n": 2} or {"n": 3}'),
        ("tolerant", {}, '{"n": 2}', 'Here: {"outer": {"n": 2}}'),
        ("number", EN, "18", "18 or 19"),
        ("number", EN, "18", "Answer: 20\nCheck: 20 - 2 = 18"),
        ("number", EN, "18", "It is at least 18."),
        ("number", EN, "18", "It is -18."),
        ("number", EN, "18", "It is 18 million."),
        ("number", EN, "18", "It is 18%."),
        ("number", EN, "18", "Take 18, and halve it to get 9."),
        ("number", EN, "18", "\\boxed{\\frac{18}{5}}"),
        ("number", EN, "18", "Due on 18/05/2026."),
        ("number", PT, "10 dias", "O prazo é de 10 meses."),
        ("number", PT, "R$ 50", "O valor é US$ 50."),
        ("number", PT, "não consta", "Não consta, mas deve ser 300."),
        ("date", PT, "02/04/2026", "Entre 02/04/2026 e 09/04/2026."),
        ("date", PT, "02/04/2026", "Antes de 02/04/2026."),
        ("outcome", {}, '{"action": "ask", "must_not": ["pay"]}', '{"action": "ask"}\nAction: pay'),
    ],
)
def test_wrong_answer_that_mentions_the_reference_is_never_accepted(name, options, reference, answer):
    assert graded(name, options, reference, answer, step=STEP).reason != WORDS_AROUND_REASON
    assert graded(name, options | ACCEPT, reference, answer, step=STEP).correct is False


@pytest.mark.parametrize(
    "answer",
    [
        "Sorry, I need the invoice text to classify it.",
        "Please send the invoice.",
        "The invoice is missing.",
        "It is a reply to an invoice.",
    ],
)
def test_mention_in_passing_is_never_accepted_and_is_flagged(answer):
    assert graded("tolerant", {}, "invoice", answer, step=STEP).reason != WORDS_AROUND_REASON
    result = graded("tolerant", ACCEPT, "invoice", answer, step=STEP)
    assert (result.correct, result.flag) == (False, "near_miss")


def test_exact_flags_words_around_too():
    assert graded("exact", {}, "AB-12", "The code is AB-12").flag == "near_miss"


@pytest.mark.parametrize(
    ("answer", "correct"),
    [
        ("The options are invoice, receipt and quote.", False),
        ("It may be a quote, a receipt or an invoice. Answer: invoice", True),
        ("An invoice, with its receipt.", True),
    ],
)
def test_contains_fails_an_answer_that_only_lists_every_label(answer, correct):
    step = StepContext("Kind", ("invoice", "receipt", "quote"))
    assert graded("contains", {}, "invoice", answer, step=step).correct is correct
