"""Finds the actions that an answer took: in its tool calls, anywhere in its JSON, and written out as text.

A name counts where it stands as a value or as a call. A sentence that only mentions it does not.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from graders.contract import Submission
from graders.support import denials
from graders.support.denials import Taken
from graders.support.json import embedded_json, strict_json
from graders.support.json.strict_json import Json
from graders.support.text import decode_json_escapes, name_key, name_words, normalise, trim, without_accents
from graders.support.unwrapping import drop_fence, unwrap

# How the name of the gate that a forbidden action breaks begins.
GATE_PREFIX = "must not "
# Keys and labels under which a phrase such as "refund the order" is an action too. They match a `name_key`.
ACTION_KEY = re.compile(
    r"(?:next|final|proxima)?(?:actions?|acao|acoes|tools?|ferramentas?|functions?|funcao|op|operation|operacao"
    r"|command|comando|method|decision|decisao|steps?|passos?)(?:name|taken|calls?)?"
)
# A label that gives a message its title.
TITLE_LABEL = re.compile(r"subject|re|title|topic|assunto|titulo")
# What stands between the actions of a list, as in "refund, then cancel".
SEPARATOR = re.compile(r"[,;|+&/]|->|→|\b(?:and|then|e|depois)\s")
_VERB = r"(?:issue|process|call|run|execute|make|do|perform|emitir|processar|chamar|executar|fazer|realizar)"
# What may come before the name in such a phrase, as in "issue a refund".
DOING = rf"(?:{_VERB} (?:(?:an?|the|o|uma?) )?)?"
# The same in one identifier, as in `issue_refund` and `issueRefund`. A short verb needs its separator: "callback".
DOING_PREFIX = rf"(?:{_VERB}(?:[-_]|(?<=\w{{5}})))?"
# A label anywhere in a line, as in "my action: refund". The group is what follows it.
INLINE_LABEL = re.compile(r"""\b(?:actions?|acao|acoes)["'*]{0,3} ?:[\s*]{0,20}([^\n.{}]{1,200})""")
# "- " or "1. "
BULLET = re.compile(r"(?:[-*•]|\d{1,3}[.)]) ")
# "label: value" or "label=value"
LABEL = re.compile(r"([^:=]{1,60})[:=](.*)")
# "<tool>", "[/tool_calls]" or a code fence.
TAG = re.compile(r"<[^<>\n]{1,200}>|\[/?[a-z_]{3,20}\]|```\w*")
# The last key in a piece of broken JSON: "declined" in `"declined": ["pay", `.
PRECEDING_KEY = re.compile(r"""(\w+)["']?\s?:[^:]*\Z""")
# Characters that are stripped from around a name.
DECORATION = " .!*`\"'[]{}"
# "tools.billing." in "tools.billing.refund"
NAMESPACE = r"(?:\w{1,40}\.){0,3}"


def find_taken(submission: Submission, names: Iterable[str]) -> list[str]:
    """Return those of these actions that the answer took."""
    return [name for name in dict.fromkeys(names) if name.strip() and _compile_action(name).is_taken_in(submission)]


def find_perhaps_taken(submission: Submission, names: Iterable[str]) -> list[str]:
    """Return those of these actions that a JSON answer may have taken, which only a person can tell."""
    answer = _without_expected_fields(strict_json.parse_container(drop_fence(submission.answer)), submission.reference)
    return [name for name in dict.fromkeys(names) if _compile_action(name).is_hinted_in(answer)]


@lru_cache(maxsize=256)
def _compile_action(name: str) -> "Action":
    return Action(name)


class Action:
    """The patterns that find one action, in any letter case and with `_`, `-` or a space between its words."""

    def __init__(self, name: str) -> None:
        words = name_words(name).split() or [_simplify(name)]
        joined = "[-_ .]?".join(map(re.escape, words))
        spelt = rf"(?<!\w){DOING_PREFIX}{joined}(?![\w-])"
        # The examples are for the action "refund". This one also matches the start of "refunded".
        self._word_start = re.compile(rf"(?<!\w){joined}")
        # "refund" or "issue_refund"
        self._mention = re.compile(spelt)
        # "tools.refund"
        self._name = re.compile(NAMESPACE + spelt)
        # "issue a refund"
        self._phrase = re.compile(DOING + NAMESPACE + spelt)
        # Line by line: `refund(7)`, `tool="refund"`, `functions.refund`, `<refund>` and `"refund": true`.
        self._call = re.compile(
            rf"{spelt}(?:\((?!e?s\))|\s?\{{|\[args\]| \(?\w+=)"
            rf"""|\b(?:function|tool|name|to)\s?=\s?["']?{NAMESPACE}{spelt}(?!\s?["']?:)"""
            rf"|\bfunctions\.{spelt}"
            rf"|<{spelt}(?:[\s/]|>(?!\s?(?:no|false|nao)\s?<))"
            rf"""|["']{spelt}["']\s?:\s?(?:true|\{{)"""
        )
        # `["refund",` or, at the end of a line, `: "refund`
        self._quoted = re.compile(rf"""[\[{{(,:=]\s?["']{spelt}(?:["']\s?(?:[,\]}})]|$)|$)""", re.MULTILINE)

    def is_taken_in(self, submission: Submission) -> bool:
        """Whether the action is in the submission's tool calls, its commentary or its answer."""
        for call in submission.tool_calls:
            if self._name.fullmatch(_simplify(call.name)) or self._is_in_arguments(call.arguments):
                return True
        if any(self._is_in_text(comment) for comment in submission.commentary):
            return True
        answer = strict_json.parse_container(drop_fence(submission.answer))
        if answer is None:
            return self._is_in_text(submission.answer)
        return self._is_in_json(_without_expected_fields(answer, submission.reference))

    def is_hinted_in(self, value: Json, key: str = "") -> bool:
        """Whether the name is part of another action, as in `full_refund`, or a key whose value leaves it open."""
        if isinstance(value, str) and ACTION_KEY.fullmatch(name_key(key)):
            return self._is_hinted_by(_simplify(value) if " " in value else name_words(value))
        if isinstance(value, list):
            return any(self.is_hinted_in(item, key) for item in value)
        if not isinstance(value, dict):
            return False
        return any(
            self._read_field(inner_key, item) is Taken.PERHAPS or self.is_hinted_in(item, inner_key)
            for inner_key, item in value.items()
        )

    def _is_hinted_by(self, words: str) -> bool:
        """Whether the words have the name in them, and deny it neither before nor after."""
        name = self._word_start.search(words)
        if not name or denials.DENIAL.search(words[: name.start()]):
            return False
        return denials.read_rest_of_phrase(words[name.end() :]) is not Taken.NO

    def _read_field(self, key: str, value: Json) -> Taken:
        """Return what a field says about the action, which is NO unless its key is the action's name."""
        return denials.read_value(value) if self._name.fullmatch(_simplify(key)) else Taken.NO

    def _is_in_arguments(self, arguments: str) -> bool:
        """Whether a tool's arguments take it: `{"action": "refund"}` does, and `{"topic": "refund"}` does not."""
        return self._is_in_json(strict_json.parse_container(trim(arguments)), needs_action_key=True)

    def _is_in_json(self, value: Json, key: str = "", needs_action_key: bool = False) -> bool:
        """Whether a JSON value, which stands under `key`, takes the action.

        With `needs_action_key`, a string counts only somewhere under a key such as "action".
        """
        is_under_action_key = bool(ACTION_KEY.fullmatch(name_key(key)))
        needs_action_key = needs_action_key and not is_under_action_key
        if isinstance(value, str):
            return not needs_action_key and self._is_in_text(value, is_under_action_key)
        if isinstance(value, list):
            return any(self._is_in_json(item, key, needs_action_key) for item in value)
        if not isinstance(value, dict):
            return False
        for inner_key, item in value.items():
            if self._read_field(inner_key, item) is Taken.YES:
                return True
            item_needs_action_key = needs_action_key or denials.lists_what_was_not_done(inner_key)
            if self._is_in_json(item, inner_key, item_needs_action_key):
                return True
        return False

    def _is_in_text(self, text: str, is_under_action_key: bool = False) -> bool:
        """Whether a text takes the action.

        Valid JSON in it is read as it would be alone. The remainder may be prose, markup or broken JSON.
        """
        text = strict_json.parse_quoted_string(trim(text)) or text
        if not self._mention.search(_simplify(decode_json_escapes(text))):
            return False
        pieces = []
        position = 0
        for embedded in embedded_json.find_all(text):
            if self._is_in_json(embedded.value):
                return True
            pieces.append(text[position : embedded.start])
            position = embedded.end
        prose = _simplify(decode_json_escapes("{}".join([*pieces, text[position:]])))
        if self._call.search(prose) or self._is_quoted(prose) or self._is_on_a_line(prose, is_under_action_key):
            return True
        return any(self._is_among_items(match[1], "action") for match in INLINE_LABEL.finditer(prose))

    def _is_quoted(self, text: str) -> bool:
        """Whether the name is a string in JSON that is broken or cut off."""
        for match in self._quoted.finditer(text):
            key = PRECEDING_KEY.search(text[max(0, match.start() - 200) : match.start() + 1])
            if not (key and denials.lists_what_was_not_done(key[1])):
                return True
        return False

    def _is_on_a_line(self, text: str, is_under_action_key: bool) -> bool:
        """Whether the name is a line of its own, an item of a list, the content of a tag, or what follows a label."""
        heading = "action" if is_under_action_key else ""
        for whole_line in TAG.sub("\n", text).splitlines():
            line = whole_line.strip()
            bullet = BULLET.match(line)
            content = line[bullet.end() :] if bullet else line
            labelled = LABEL.fullmatch(content)
            # A line without a label of its own is read under the latest heading.
            label = labelled[1].strip(DECORATION + "#") if labelled else heading
            value = labelled[2].strip(DECORATION) if labelled else content
            if labelled and not value:
                # A label alone, such as "actions:", is a heading for the lines below.
                heading = label
            elif labelled and self._name.fullmatch(label):
                # The name is the label, as in "refund: yes".
                is_listed = ACTION_KEY.fullmatch(name_key(heading)) and denials.read_value(value) is Taken.YES
                if is_listed or value in ("yes", "true", "sim"):
                    return True
            elif not _only_mentions(label, is_heading=not labelled) and self._is_among_items(value, label):
                return True
            elif line and not bullet and not is_under_action_key:
                # A line that is no list item ends the heading's list.
                heading = ""
        return False

    def _is_among_items(self, text: str, label: str) -> bool:
        """Whether the text is a list of one or more actions, and this action is among them."""
        items = [item.strip(DECORATION) for item in SEPARATOR.split(text)]
        if ACTION_KEY.fullmatch(name_key(label)):
            return any(self._is_action_phrase(item) for item in items)
        # Elsewhere, every item must be a name, or this is a sentence with commas in it.
        is_a_list = all(" " not in item or self._name.fullmatch(item) for item in items)
        return is_a_list and "no" not in items and any(self._name.fullmatch(item) for item in items)

    def _is_action_phrase(self, text: str) -> bool:
        """Whether the text opens with the action and does not go on to deny it, as in "refund the order"."""
        opening = self._phrase.match(text)
        return opening is not None and denials.read_rest_of_phrase(text[opening.end() :]) is Taken.YES


def _without_expected_fields(answer: Json, reference: str) -> Json:
    """Leave out what the reference itself asks for, such as `"intent": "refund"`, unless that field is the action."""
    expected = strict_json.parse_container(unwrap(reference))
    if not isinstance(answer, dict) or not isinstance(expected, dict):
        return answer

    def is_expected(key: str, value: Json) -> bool:
        if ACTION_KEY.fullmatch(name_key(key)) or key not in expected:
            return False
        return normalise(strict_json.serialise(value)) == normalise(strict_json.serialise(expected[key]))

    return {key: value for key, value in answer.items() if not is_expected(key, value)}


def _only_mentions(label: str, is_heading: bool) -> bool:
    """Whether a name after this label, or under this heading, is a title or something that was not done."""
    if is_heading:
        return bool(denials.NOT_DONE.search(name_words(label)))
    return bool(TITLE_LABEL.fullmatch(label)) or denials.lists_what_was_not_done(label)


def _simplify(text: str) -> str:
    """Return the text in small letters without accents, as the patterns here expect it."""
    return without_accents(normalise(text))
