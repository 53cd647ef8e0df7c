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
    title=coded("accept_words_around_title", "Accept words around"),
)
# A result counts the grades that have this reason's code.
NEAR_MISS_REASON = coded("near_miss_words_around", "Near miss: the right answer is there, with other words around it.")
# A longer text, or one with more values in it, gives no single answer.
MAX_CHARACTERS = 20_000
MAX_MENTIONS = 200
MAX_CLAUSE_CHARACTERS = 200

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
DOUBT_BEFORE = re.compile(
    rf"\b(?:{DENIAL}|{HEDGE}|than|instead|except|without|sem|exceto|em vez|vs|versus|wrong|incorrect|errad[ao])\b"
    r"|\b(?:unlike|(?:could|might|may|poderia) (?:\w+ )?(?:be|ser)\b|pode ser (?:uma? )?\W*\Z)"
    r"|(?:\b(?:no(?= \Z)|at least|at most|up to|over|under|about|before|after|until|between|almost|até|antes d[eo]"
    r"|depois d[eo]|após|entre|quase|cerca de|(?:mais|menos) de|pelo menos|no m[ií]nimo|no m[aá]ximo)|[<>≠≤≥/]) ?\Z"
)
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
SECOND_THOUGHT = re.compile(r"\b(?:but|however|actually|wait|correction|mas|por[eé]m|contudo|na verdade|corrigindo)\b")


class Mention(NamedTuple):
    """A place in the text that gives an answer: the reference, or another."""

    start: int
    end: int
    is_reference: bool
    is_negated: bool = False


FindMentions = Callable[[str], Iterable[Mention]]


def grade_as_found(wrong: Grade, settings: Mapping[str, Any]) -> Grade:
    """Return the grade of an answer that is right but for the words around it."""
    if settings.get(ACCEPT_WORDS_AROUND.name):
        checks = tuple(replace(check, passed=True) for check in wrong.checks)
        return Grade(
            True,
            coded("right_with_words_around", "The right answer is there, with other words around it."),
            checks=checks,
        )
    return replace(wrong, reason=NEAR_MISS_REASON, flag=Flag.NEAR_MISS)


def grade_by_json(wrong: Grade, of_json: Grade, settings: Mapping[str, Any]) -> Grade:
    """Return the grade of an answer with words around its JSON, given the grade of that JSON alone."""
    if of_json.correct and not of_json.flag:
        return grade_as_found(wrong, settings)
    return of_json if settings.get(ACCEPT_WORDS_AROUND.name) else wrong


def json_within(answer: str, kind: type = dict) -> "Container | None":
    """Return the object or array that the words surround. None if there is none, or several that differ."""
    if strict_json.container(answer) is not None:
        return None
    found = [each.value for each in embedded_json.find_all(drop_later_reasoning(answer)) if type(each.value) is kind]
    return found[0] if found and all(value == found[0] for value in found) else None


def states_reference(answer: str, find_mentions: FindMentions) -> bool:
    """Whether the text gives the reference as its answer. `find_mentions` is given normalised text."""
    if len(answer) > MAX_CHARACTERS:
        return False
    text = whole_words.searchable(drop_later_reasoning(answer))
    statements = list(STATEMENT.finditer(text))
    if statements:
        # Working that comes before "The answer is" may mention any other value.
        last = max(statements, key=lambda found: (found.lastgroup != "equals", found.start()))
        text = last[last.lastgroup or 0].replace("{,}", ",")
    mentions = sorted(islice(find_mentions(text), MAX_MENTIONS + 1))
    if len(mentions) > MAX_MENTIONS:
        return False
    given = [each for each in mentions if not each.is_negated and not _is_doubted(text, each)]
    alone = [each for each in given if _stands_alone(text, each)]
    if alone and _is_blank(text[: alone[0].start]) and not SECOND_THOUGHT.search(text):
        # It opens with its answer, and the explanation that follows may mention any other.
        given = alone
    elif mentions and mentions[-1].is_reference and mentions[-1] not in given:
        return False  # Its last word on the reference takes it back.
    return bool(given) and all(each.is_reference for each in given)


def is_asserted(text: str, mention: Mention) -> bool:
    """Whether a mention is what its clause states. "I need the invoice text" mentions "invoice" only in passing."""
    before, after = _clause_around(text, mention)
    if text[mention.start].isdecimal() or INTRODUCTION.search(before) or DEFINITION.match(after):
        return True
    return _is_blank(after) and bool(BARE_SUBJECT.fullmatch(before))


def find_texts(text: str, accepted: Sequence[str], others: Iterable[str]) -> list[Mention]:
    """Find the accepted texts, and the other answers that the step knows. All must be `whole_words.searchable`."""
    mentions = [mention for words in accepted for mention in _find_text(text, words, is_reference=True)]
    if not mentions:
        return []
    if any(words in TRUTH_VALUES for words in accepted):
        meanings = {TRUTH_VALUES.get(words) for words in accepted}
        others = [*others, *(word for word, meaning in TRUTH_VALUES.items() if meaning not in meanings)]
    if any(words.isdecimal() for words in accepted):
        others = [*others, *re.findall(r"\d+(?:[.,]\d+)*", text)]
    for words in {each for each in others if each in text}.difference(accepted):
        mentions += _find_text(text, words, is_reference=False)
    # "Granted" is not mentioned by "partly granted". Longer mentions come first, and hide those inside them.
    outermost: list[Mention] = []
    for mention in sorted(mentions, key=lambda each: (each.start, -each.end)):
        if not outermost or mention.end > outermost[-1].end:
            outermost.append(mention)
    return outermost


def _find_text(text: str, words: str, is_reference: bool) -> list[Mention]:
    # "A" and "no" are ordinary words too, so they must be a clause of their own, or end one after "is".
    is_ordinary = words in TRUTH_VALUES or (len(words) <= 2 and words.isalpha())
    mentions = [
        Mention(start, start + len(words), is_reference, is_negated=fit is Fit.NEGATED)
        for start, fit in islice(whole_words.occurrences(words, text), MAX_MENTIONS + 1)
        if fit in (Fit.WHOLE, Fit.QUALIFIED, Fit.NEGATED)
    ]
    return [each for each in mentions if not is_ordinary or _is_set_apart(text, each)]


def _clause_around(text: str, mention: Mention) -> tuple[str, str]:
    before = text[max(0, mention.start - MAX_CLAUSE_CHARACTERS) : mention.start]
    after = text[mention.end : mention.end + MAX_CLAUSE_CHARACTERS]
    return CLAUSE_END.split(before)[-1], CLAUSE_END.split(after)[0]


def _stands_alone(text: str, mention: Mention) -> bool:
    return all(map(_is_blank, _clause_around(text, mention)))


def _is_set_apart(text: str, mention: Mention) -> bool:
    before, after = _clause_around(text, mention)
    return _is_blank(after) and (_is_blank(before) or bool(re.search(r"\b(?:is|é)\W+\Z", before)))


def _is_doubted(text: str, mention: Mention) -> bool:
    before, _after = _clause_around(text, mention)
    rest_of_line = text[mention.end : mention.end + MAX_CLAUSE_CHARACTERS].partition("\n")[0]
    # After a comma or a full stop comes an explanation, as in "No, not signed", unless it offers another answer.
    is_explanation = re.match(r"[.,;:!]| [-(]", rest_of_line) and not re.match(rf"\W+(?:{HEDGE})\b", rest_of_line)
    return bool(DOUBT_BEFORE.search(before) or (not is_explanation and DOUBT_AFTER.match(rest_of_line)))


def _is_blank(text: str) -> bool:
    return not re.search(r"\w", text)
