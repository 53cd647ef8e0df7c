"""A team's own endpoint for tests, which the scripted provider plays."""

import re

CHAT = [
    {"role": "system", "content": "You work at the registry."},
    {"role": "user", "content": 'Is "letter 0" <b>in</b>?'},
    {"role": "assistant", "content": "It is.\nAnything else?"},
    {"role": "user", "content": "This is letter 1."},
]


def endpoint(bench, name="agent", **keys):
    """Return a suite's entry for an endpoint that costs a cent a call. A key set to None is left out."""
    entry = {"name": name, "provider": "http", "url": f"{bench.provider.url}/ask", "body": {"q": "{{prompt}}"}}
    entry |= {"answer": "data.text", "price": {"call": 0.01}, **keys}
    return {key: value for key, value in entry.items() if value is not None}


def place_of(request):
    """Return the case and step that an endpoint or a model was asked about."""
    prompt = request.body.get("q") or request.prompt
    return int(re.findall(r"letter (\d+)", prompt)[-1]), int(re.search(r"Question (\d+)", prompt)[1])


def right_reply(request, **fields):
    """Answer rightly, as the endpoint or as a model. `fields` are added to the endpoint's reply."""
    case, step = place_of(request)
    text = f"answer {step} to letter {case}"
    return {"data": {"text": text}, **fields} if "q" in request.body else text
