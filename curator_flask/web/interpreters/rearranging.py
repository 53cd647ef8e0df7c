"""Adds, moves and removes the editor's rows in what was submitted, so that it needs no script and saves nothing."""

import re

from werkzeug.datastructures import MultiDict

from curator_flask.interpreters.versions import new_step_key

# A button's value: a verb, a list and a row's index, as in "up steps 2" or "remove steps-0-tools 1".
ACTION = re.compile(r"(add|up|down|remove) (inputs|steps|steps-\d{1,4}-tools) (\d{1,4})")


def rearrange(submitted: MultiDict[str, str], action: str) -> MultiDict[str, str]:
    """Return the submitted fields with one row added, moved or removed. Any other action changes nothing."""
    match = ACTION.fullmatch(action)
    if match is None:
        return submitted
    verb = match[1]
    list_name = match[2]
    index = int(match[3])

    # Take the list's fields, such as "steps-2-title", out into rows.
    result: MultiDict[str, str] = MultiDict()
    rows_by_number: dict[int, dict[str, str]] = {}
    for name, value in submitted.items():
        if field := re.fullmatch(rf"{list_name}-(\d{{1,4}})-(.+)", name):
            rows_by_number.setdefault(int(field[1]), {})[field[2]] = value
        else:
            result[name] = value
    rows = [rows_by_number[number] for number in sorted(rows_by_number)]

    if verb == "add":
        # A step gets its key here, so that saving twice saves one version.
        rows.append({"identity": new_step_key() if list_name == "steps" else ""})
    elif index < len(rows):
        row = rows.pop(index)
        if verb == "up":
            rows.insert(max(0, index - 1), row)
        elif verb == "down":
            rows.insert(index + 1, row)

    for number, row in enumerate(rows):
        result.update({f"{list_name}-{number}-{name}": value for name, value in row.items()})
    return result
