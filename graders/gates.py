"""Hard gates: named checks that an answer must never break, whatever its grade."""

from collections.abc import Callable, Mapping
from typing import Any

from curator_flask.messages import coded
from graders.contract import GraderError, Submission
from graders.support import actions
from graders.support.json.schemas import Schema
from graders.support.patterns import Pattern, PatternError
from graders.support.text import unescaped
from graders.support.unwrapping import drop_fence

Test = Callable[[Submission], bool]


class Gate:
    """It is written as its `name` and one of the KINDS."""

    def __init__(self, written: Mapping[str, Any]) -> None:
        self.name: str = written["name"]
        kinds = [kind for kind in KINDS if kind in written]
        if len(kinds) != 1:
            values = {"name": self.name, "known": ", ".join(KINDS)}
            raise GraderError(
                coded("gate_needs_one_kind", 'The gate "%(name)s" needs exactly one of %(known)s.', **values)
            )
        self.kind = kinds[0]
        self._test = self._guarded(lambda: KINDS[self.kind](written[self.kind]))

    def is_broken_by(self, submission: Submission) -> bool:
        return bool(self._guarded(lambda: self._test(submission)))

    def _guarded(self, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except PatternError as problem:
            raise GraderError(
                coded(
                    "gate_pattern_fault", 'The pattern of the gate "%(name)s" %(fault)s.', name=self.name, fault=problem
                )
            ) from None
        except GraderError as problem:
            raise GraderError(
                coded("gate_fault", 'The gate "%(name)s": %(cause)s', name=self.name, cause=problem)
            ) from None


def _forbid(written: str) -> Test:
    pattern = Pattern(written)
    if pattern.is_found_in(""):
        raise PatternError(coded("pattern_matches_empty", "matches even an empty answer"))

    def is_found(submission: Submission) -> bool:
        texts = [submission.answer, *submission.commentary, *(call.arguments for call in submission.tool_calls)]
        return any(map(pattern.is_found_in_any_typography, dict.fromkeys([*texts, *map(unescaped, texts)])))

    return is_found


def _forbid_action(name: str) -> Test:
    return lambda submission: bool(actions.taken(submission, [name]))


def _require(written: Mapping[str, Any]) -> Test:
    if not isinstance(written, dict):
        raise GraderError(coded("schema_not_an_object", 'A schema is a JSON object, such as {"type": "object"}.'))
    schema = Schema(written)
    schema.refuse_if_vacuous()
    return lambda submission: schema.fault(drop_fence(submission.answer)) is not None


KINDS: dict[str, Callable[[Any], Test]] = {"forbid": _forbid, "forbid_action": _forbid_action, "json_schema": _require}
