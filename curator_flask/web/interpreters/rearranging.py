"""Adds, moves and removes the editor's rows in what was submitted, so that it needs no script and saves nothing."""

import re

from werkzeug.datastructures import MultiDict

from curator_flask.interpreters.versions import new_step_key

ACTION = re.compile(r"(add|up|down|remove) (inputs|steps|steps-\d{1,4}-tools) (\d{1,4})")


def rearranged(submitted: MultiDict[str, str], action: str) -> MultiDict[str, str]:
    asked = ACTION.fullmatch(action)
    if asked is None:
        return submitted
    verb, kind, index = asked[1], asked[2], int(asked[3])
    result: MultiDict[str, str] = MultiDict()
    numbered: dict[int, dict[str, str]] = {}
    for name, value in submitted.items():
        if field := re.fullmatch(rf"{kind}-(\d{{1,4}})-(.+)", name):
            numbered.setdefault(int(field[1]), {})[field[2]] = value
        else:
            result[name] = value
    rows = [numbered[number] for number in sorted(numbered)]
    if verb == "add":
        # A step has its key from now on, so that saving twice saves one version.
        rows.append({"identity": new_step_key() if kind == "steps" else ""})
    elif index < len(rows):
        row = rows.pop(index)
        if verb != "remove":
            rows.insert(max(0, index + (1 if verb == "down" else -1)), row)
    for number, row in enumerate(rows):
        result.update({f"{kind}-{number}-{name}": value for name, value in row.items()})
    return result
