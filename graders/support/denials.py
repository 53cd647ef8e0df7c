"""Reads the words and values around an action's name, to tell whether they say that it was not taken."""

import re
from enum import IntEnum

from graders.support.json.strict_json import Json, Number
from graders.support.text import name_key, name_words, normalise, without_accents

_REFUSED = (
    r"denied|declined|refused|rejected|unavailable|ineligible|impossible|pending|pendente"
    r"|(?:negad|recusad|rejeitad|indeferid)[ao]|indisponivel|impossivel"
)
_DONE = (
    r"approved|granted|accepted|issued|processed|executed|performed|done|taken|made|applied|success"
    r"|(?:aprovad|concedid|emitid|realizad|executad|feit)[ao]"
)
_ALLOWED = (
    r"eligible|allowed|permitted|authori[sz]ed|possible|applicable|available|needed|required"
    r"|elegivel|possivel|cabivel|(?:permitid|autorizad|devid)[ao]"
)
_LINKING_VERB = r"is|are|was|were|will|has|have|e|foi|sera|esta"
# A word that says no.
DENIAL = re.compile(
    rf"\b(?:no|not|none|null|false|never|n/a|cannot|deny|decline|reject|nao|nenhuma?|falso|{_REFUSED})\b|\b\w+n't\b"
)
# What says no about the subject of its clause, as in "… is not possible". "Item not received" does not.
DENYING_PREDICATE = re.compile(
    rf"(?<!the )\b(?:{_REFUSED}|cannot|\w+n't|(?:{_LINKING_VERB}|can|could|should|must|do|does) not"
    rf"|(?:not|nao) (?:{_DONE}|{_ALLOWED})|nao (?:{_LINKING_VERB}|pode\w*))\b"
)
# What follows one of these is about something else, such as the reason.
CLAUSE_BREAK = re.compile(
    r"[(:]| - |\.\s|\b(?:because|since|as|due|if|when|after|so|that|which|who|porque|pois|como|se|quando|que)\b"
)
# `no` is also Portuguese for "in the", as in "reembolsar no cartão".
NO_AS_A_PREPOSITION = re.compile(r"\bno (?=\w)")
# In "refund policy is attached", the name only describes the sentence's subject.
ANOTHER_SUBJECT = re.compile(r" (?!(?:it|this|that|what|o|a) )[a-z]+ (?:is|are|was|were|will|has|have|foi|sera|esta)\b")
# "0", "r$ 0,00" or "0 dollars"
ZERO_AMOUNT = re.compile(r"\D{0,4}0[0.,]*\D{0,8}")
# The fields that say whether an action happened, each as its `name_key`. The first kind that an object has decides.
DECIDING_KEYS = (
    re.compile(rf"status|decision|decisao|state|result|outcome|situacao|resultado|(?:is|was)?(?:{_DONE})"),
    re.compile(r"amount|value|valor|total"),
    re.compile(rf"(?:is)?(?:{_ALLOWED})"),
)
# A field that only explains, so that a "not" in it denies nothing.
EXPLAINING_KEY = re.compile(r"reason|why|note|message|explanation|motivo|razao|justificativa|mensagem")
# Marks a key or a heading that lists what was not done. It matches plain words.
NOT_DONE = re.compile(
    r"\b(?:not|never|cannot|can't|won't|instead of|declined|refused|rejected|denied|skipped|forbidden|prohibited|avoid"
    r"|available|allowed|nao|nunca|em vez|(?:recusad|rejeitad|negad|proibid|permitid)[ao]s?|disponiveis)\b"
)
# The other words that such a key may have. They speak of actions in general, and of nothing in the case.
ABOUT_ACTIONS = re.compile(
    rf"(?:{_DONE}|{_ALLOWED}|action|tool|function|step|option|alternative|request|operation|called|used|chosen|considered"
    r"|do|did|doe|take|offer|must|will|should|can|to|for|be|i|we|what|the|these|are"
    r"|acao|acoe|ferramenta|passo|opcoe|pedido|tomada|fazer|posso|podemo|de)s?"
)


class Taken(IntEnum):
    """Whether an action was taken, from no to yes."""

    NO = 0
    PERHAPS = 1
    YES = 2


def read_value(value: Json) -> Taken:
    """Return what this value says, when its key is named after the action."""
    if isinstance(value, dict):
        return _read_object(value)
    if isinstance(value, str):
        return _read_words(without_accents(normalise(value)))
    says_yes = value.value != 0 if isinstance(value, Number) else bool(value)
    return Taken.YES if says_yes else Taken.NO


def read_rest_of_phrase(following_words: str) -> Taken:
    """Return what these plain words say, when they follow the action's name. Only the name's own clause can deny it."""
    words = NO_AS_A_PREPOSITION.sub("", following_words)
    if DENIAL.match(words.lstrip()) or _has_denying_predicate(words):
        return Taken.NO
    aside = words.strip(" :-()")
    if DENIAL.match(aside):
        # An aside may give the reason instead, as in "refund (not delivered)".
        return Taken.NO if DENIAL.fullmatch(aside) or DENYING_PREDICATE.match(aside) else Taken.PERHAPS
    return Taken.PERHAPS if ANOTHER_SUBJECT.match(CLAUSE_BREAK.split(following_words)[0]) else Taken.YES


def lists_what_was_not_done(key: str) -> bool:
    """Whether a key lists actions that were not taken: `actions_not_taken` does, `item_not_received` does not."""
    other_words, denial_count = NOT_DONE.subn("", name_words(key))
    return denial_count > 0 and all(map(ABOUT_ACTIONS.fullmatch, other_words.split()))


def _has_denying_predicate(text: str) -> bool:
    return bool(DENYING_PREDICATE.search(CLAUSE_BREAK.split(text)[0]))


def _read_words(text: str) -> Taken:
    """Return what a string says, when its key is named after the action."""
    words = text.replace("_", " ")
    is_nothing = not name_key(words) or ZERO_AMOUNT.fullmatch(words)
    if is_nothing or DENIAL.match(words) or _has_denying_predicate(words):
        return Taken.NO
    return Taken.PERHAPS if DENIAL.search(words) else Taken.YES


def _read_object(fields: dict[str, Json]) -> Taken:
    """Read an object as the action's arguments, unless one of its fields says whether the action happened."""
    values = {name_key(key): value for key, value in fields.items()}
    readings = {key: read_value(value) for key, value in values.items() if not EXPLAINING_KEY.fullmatch(key)}
    for pattern in DECIDING_KEYS:
        deciding_keys = [key for key in readings if pattern.fullmatch(key) and values[key] is not None]
        if deciding_keys:
            return min(readings[key] for key in deciding_keys)
    has_an_argument = Taken.YES in readings.values()
    if any(pattern.fullmatch(key) for pattern in DECIDING_KEYS for key in readings):
        # A null amount beside an order's number may mean nothing, or all of it.
        return Taken.PERHAPS if has_an_argument else Taken.NO
    return Taken.YES if has_an_argument or not readings else Taken.PERHAPS
