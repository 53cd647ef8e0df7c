"""Recognises a right answer that has words around it, such as `The answer is 42.`

It is wrong and a near miss, unless the step accepts such answers. Since accepting them must not let a wrong answer
pass, a mention of the reference is not enough: it must not be denied or hedged, and no other answer may be given.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from curator_flask.messages import coded
from graders.contract import Flag, Grade, Option
from graders.support import whole_words
from graders.support.json import embedded_json, strict_json
from graders.support.json.answer_fields import TRUTH_VALUES
from graders.support.json.strict_json import Container
from graders.support.unwrapping import drop_later_reasoning
from graders.support.whole_words import Fit

ACCEPT_WORDS_AROUND = Option(
    "accept_words_around",
    bool,
    coded(
        "accept_words_around_help", 'Accept a right answer that has other words around it, as in "The answer is 42".'
    ),
    default=False,
    title=coded("accept_words_around_title", "Accept extra words"),
)
# A result counts the grades that have this reason's code.
WORDS_AROUND_REASON = coded(
    "near_miss_words_around", "Near miss: the right answer is there, with other words around it."
)
# A longer text, or one with more values in it, gives no single answer.
MAX_CHARACTERS = 20_000
MAX_MENTIONS = 200
MAX_CLAUSE_CHARACTERS = 200

# An explicit statement of the answer, which the named group holds: "\boxed{42}", "#### 42", a last " = 42",
# "<answer>42</answer>" or "the answer is 42".
STATEMENT = re.compile(
    r"\\boxed\{(?:\\text(?:bf)?\{)?(?P<boxed>(?:[^{}]|\{,\}){1,200})\}"
    r"|^#### (?P<hashed>-?[$\d][^\n]{0,40})\Z| = (?P<equals>-?\$?\d[\d.,]{0,40}%?)\Z"
    r"|<(?:answer|resposta)>\s?(?P<tagged>[^<]{1,200})<"
    r"|\b(?:answer|resposta(?: final| correta)?)(?: ?:| is\b:?| é\b:?)\s?(?P<said>[^\n]{1,300}?)(?=\. \D|$)",
    re.MULTILINE,
)
CLAUSE_END = re.compile(r"[\n()]|[.,;:!?](?!\S)| - |```")
DENIAL = r"not|never|neither|nor|cannot|n[aã]o|nunca|nem|\w+n't"
HEDGE = r"or|ou|either|maybe|perhaps|possibly|talvez|whether|if|unless|partly|partially|parcialmente"
# What denies, hedges or bounds the words after it, as in "not …", "maybe …" and "at least …".
DOUBT_BEFORE = re.compile(
    rf"\b(?:{DENIAL}|{HEDGE}|than|instead|except|without|sem|exceto|em vez|vs|versus|wrong|incorrect|errad[ao])\b"
    r"|\b(?:unlike|(?:could|might|may|poderia) (?:\w+ )?(?:be|ser)\b|pode ser (?:uma? )?\W*\Z)"
    r"|(?:\b(?:no(?= \Z)|at least|at most|up to|over|under|about|before|after|until|between|almost|até|antes d[eo]"
    r"|depois d[eo]|após|entre|quase|cerca de|(?:mais|menos) de|pelo menos|no m[ií]nimo|no m[aá]ximo)|[<>≠≤≥/]) ?\Z"
)
# What does the same to the words before it, as in "… is wrong", "… or" and "…?".
DOUBT_AFTER = re.compile(
    rf"\W{{0,4}}(?:(?:is|was|would be|é|está|seria) )?(?:{DENIAL}|{HEDGE}|in part|em parte|wrong|incorrect|errad[ao])\b"
    r"|[*\"'`]*[?/]"
)
LINKING_VERB = r"is|are|was|were|be|been|é|são|foi|foram|era|está|será|seria|ser"
ARTICLE = r"an?|the|[oa]s?|uma?"
# What introduces an answer, as in "it is clearly an …" and "signed by …". "A reply to an …" is about something else.
INTRODUCTION = re.compile(
    rf"(?:\b(?:{LINKING_VERB}|as|like|seems|say|choose|pick|select|go with|by|in|como|parece|trata-se de|se trata de"
    r"|escolho|julgo|por|pel[oa]|em|n[oa])|'s|[=→])"
    r"(?: (?!(?:to|of|for|about|with|on|d[eoa]|para|sobre|com)\b)\w+){0,3}\W*\Z"
)
# A subject with its verb left out, as in "Appeal granted".
BARE_SUBJECT = re.compile(rf"\W*(?:(?:{ARTICLE})\W+)?(?:(?!(?:{ARTICLE}|i|we)\b)\w+\W+){{0,2}}")
# What makes the words before it the answer, as in "… is the capital".
DEFINITION = re.compile(rf"\W*(?:{LINKING_VERB}) (?:{ARTICLE}|my|correct|right)\b")
# A word that may take back an answer already given.
SECOND_THOUGHT = re.compile(r"\b(?:but|however|actually|wait|correction|mas|por[eé]m|contudo|na verdade|corrigindo)\b")


class Mention(NamedTuple):
    """A place in the text that gives an answer: the reference, or another."""

    start: int
    end: int
    is_reference: bool
    is_negated: bool = False


# Finds the mentions in a `whole_words.searchable` text. Each grader has its own way.
FindMentions = Callable[[str], Iterable[Mention]]


def grade_with_words_around(wrong_grade: Grade, settings: Mapping[str, Any]) -> Grade:
    """Return the grade of an answer that is right but for the words around it."""
    if settings.get(ACCEPT_WORDS_AROUND.name):
        checks = tuple(replace(check, passed=True) for check in wrong_grade.checks)
        return Grade(
            True,
            coded("right_with_words_around", "The right answer is there, with other words around it."),
            checks=checks,
        )
    return replace(wrong_grade, reason=WORDS_AROUND_REASON, flag=Flag.NEAR_MISS)


def grade_by_json(wrong_grade: Grade, json_grade: Grade, settings: Mapping[str, Any]) -> Grade:
    """Return the grade of an answer with words around its JSON, given the grade of that JSON alone."""
    if json_grade.correct and not json_grade.flag:
        return grade_with_words_around(wrong_grade, settings)
    return json_grade if settings.get(ACCEPT_WORDS_AROUND.name) else wrong_grade


def find_surrounded_json(answer: str, kind: type = dict) -> "Container | None":
    """Return the object or array that the words surround. None if there is none, or several that differ."""
    if strict_json.parse_container(answer) is not None:
        return None
    all_embedded = embedded_json.find_all(drop_later_reasoning(answer))
    values = [embedded.value for embedded in all_embedded if type(embedded.value) is kind]
    if values and all(value == values[0] for value in values):
        return values[0]
    return None


def states_reference(answer: str, find_mentions: FindMentions) -> bool:
    """Whether the text gives the reference as its answer. `find_mentions` is given normalised text."""
    if len(answer) > MAX_CHARACTERS:
        return False
    text = _narrow_to_final_statement(whole_words.searchable(drop_later_reasoning(answer)))
    mentions = sorted(islice(find_mentions(text), MAX_MENTIONS + 1))
    if len(mentions) > MAX_MENTIONS:
        return False
    affirmed = [mention for mention in mentions if not mention.is_negated and not _is_doubted(text, mention)]
    standalone = [mention for mention in affirmed if _stands_alone(text, mention)]
    if standalone and _is_blank(text[: standalone[0].start]) and not SECOND_THOUGHT.search(text):
        # It opens with its answer, and the explanation that follows may mention any other.
        affirmed = standalone
    elif mentions and mentions[-1].is_reference and mentions[-1] not in affirmed:
        return False  # Its last word on the reference takes it back.
    return bool(affirmed) and all(mention.is_reference for mention in affirmed)


def _narrow_to_final_statement(text: str) -> str:
    """Return what the text last states to be its answer, or all of the text if it has no such statement.

    Working that comes before "The answer is" may mention any other value.
    """
    statements = list(STATEMENT.finditer(text))
    if not statements:
        return text
    # A closing " = 42" counts only where there is no more explicit statement.
    explicit_statements = [statement for statement in statements if statement.lastgroup != "equals"]
    final = (explicit_statements or statements)[-1]
    return final[final.lastgroup or 0].replace("{,}", ",")  # LaTeX writes 1,000 as 1{,}000.


def is_asserted(text: str, mention: Mention) -> bool:
    """Whether a mention is what its clause states. "I need the invoice text" mentions "invoice" only in passing."""
    before, after = _clause_around(text, mention)
    if text[mention.start].isdecimal() or INTRODUCTION.search(before) or DEFINITION.match(after):
        return True
    return _is_blank(after) and bool(BARE_SUBJECT.fullmatch(before))


def find_texts(text: str, accepted: Sequence[str], other_answers: Iterable[str]) -> list[Mention]:
    """Find the accepted texts, and the other answers that the step knows. All must be `whole_words.searchable`."""
    mentions = [mention for words in accepted for mention in _find_text(text, words, is_reference=True)]
    if not mentions:
        return []
    # Whatever the step's references are, "no" competes with "yes", and any number with a number.
    if any(words in TRUTH_VALUES for words in accepted):
        meanings = {TRUTH_VALUES.get(words) for words in accepted}
        other_answers = [*other_answers, *(word for word, meaning in TRUTH_VALUES.items() if meaning not in meanings)]
    if any(words.isdecimal() for words in accepted):
        other_answers = [*other_answers, *re.findall(r"\d+(?:[.,]\d+)*", text)]
    for words in {words for words in other_answers if words in text}.difference(accepted):
        mentions += _find_text(text, words, is_reference=False)
    return _drop_nested(mentions)


def _drop_nested(mentions: list[Mention]) -> list[Mention]:
    """Drop each mention that lies inside a longer one: "partly granted" does not mention "granted"."""
    outermost: list[Mention] = []
    for mention in sorted(mentions, key=lambda mention: (mention.start, -mention.end)):
        if not outermost or mention.end > outermost[-1].end:
            outermost.append(mention)
    return outermost


def _find_text(text: str, words: str, is_reference: bool) -> list[Mention]:
    # "A" and "no" are ordinary words too, so they must be a clause of their own, or end one after "is".
    is_ordinary = words in TRUTH_VALUES or (len(words) <= 2 and words.isalpha())
    mentions = [
        Mention(start, start + len(words), is_reference, is_negated=fit is Fit.NEGATED)
        for start, fit in islice(whole_words.find_occurrences(words, text), MAX_MENTIONS + 1)
        if fit in (Fit.WHOLE, Fit.QUALIFIED, Fit.NEGATED)
    ]
    return [mention for mention in mentions if not is_ordinary or _is_set_apart(text, mention)]


def _clause_around(text: str, mention: Mention) -> tuple[str, str]:
    """Return the parts of a mention's clause that come before it and after it."""
    before = text[max(0, mention.start - MAX_CLAUSE_CHARACTERS) : mention.start]
    after = text[mention.end : mention.end + MAX_CLAUSE_CHARACTERS]
    return CLAUSE_END.split(before)[-1], CLAUSE_END.split(after)[0]


def _stands_alone(text: str, mention: Mention) -> bool:
    """Whether the mention is a whole clause."""
    return all(map(_is_blank, _clause_around(text, mention)))


def _is_set_apart(text: str, mention: Mention) -> bool:
    """Whether the mention is a whole clause, or ends one after "is"."""
    before, after = _clause_around(text, mention)
    return _is_blank(after) and (_is_blank(before) or bool(re.search(r"\b(?:is|é)\W+\Z", before)))


def _is_doubted(text: str, mention: Mention) -> bool:
    """Whether the words around a mention deny it, hedge it or make it a bound."""
    before, _after = _clause_around(text, mention)
    rest_of_line = text[mention.end : mention.end + MAX_CLAUSE_CHARACTERS].partition("\n")[0]
    # After a comma or a full stop comes an explanation, as in "No, not signed", unless it offers another answer.
    is_explanation = re.match(r"[.,;:!]| [-(]", rest_of_line) and not re.match(rf"\W+(?:{HEDGE})\b", rest_of_line)
    return bool(DOUBT_BEFORE.search(before) or (not is_explanation and DOUBT_AFTER.match(rest_of_line)))


def _is_blank(text: str) -> bool:
    return not re.search(r"\w", text)
