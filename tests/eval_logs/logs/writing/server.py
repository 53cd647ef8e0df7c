"""A scripted OpenAI-compatible server on loopback, which gets each model's sums wrong in the same places every time."""

import json
import re
import sys
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

# Each question is "What is N + 10?". These are keyed by the model, N, and how often it has been asked.
WRONG = {("large", 4, 2), ("small", 2, 1), ("small", 2, 2), ("small", 3, 1)}
FAILS = {("small", 4, 2)}
CUT_OFF = {("small", 3, 1)}
# The answer to this one goes on past its result, so that scorers and filters disagree.
TALKATIVE = 1

times_asked = Counter()


def answer_chat(request):
    model = request["model"]
    question = request["messages"][-1]["content"]
    if "[BEGIN SUBMISSION" in question:  # Inspect is asking a judge.
        return make_chat_reply(model, "GRADE: C")
    if "capital" in question:
        return make_chat_reply(model, "ANSWER: B")
    number = int(re.findall(r"(\d+) \+ 10", question)[-1])
    times_asked[model, question] += 1
    key = (model, number, times_asked[model, question])
    if key in FAILS:
        return {"error": {"message": "Made-up failure"}}
    result = 99 if key in WRONG else number + 10
    text = f"It is {result}, not 0" if number == TALKATIVE else f"It is {result}"
    return make_chat_reply(model, text, finish_reason="length" if key in CUT_OFF else "stop")


def make_chat_reply(model, text, finish_reason="stop", prompt_tokens=30):
    return {
        "id": "reply",
        "object": "chat.completion",
        "created": 0,
        "model": f"{model}-001",
        "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}],
        "usage": {
            "prompt_tokens": prompt_tokens,
            "completion_tokens": 12,
            "total_tokens": prompt_tokens + 12,
            "prompt_tokens_details": {"cached_tokens": 8},
            "completion_tokens_details": {"reasoning_tokens": 5},
        },
    }


def rate_tokens(request):
    """Rate a choice, one token for each character. The shortest choice wins, and for its length the longest does."""
    tokens = request["prompt"][0]
    choice_length = len("".join(map(chr, tokens)).rpartition("Answer:")[2])
    rating = -0.5 - 1 / choice_length
    count = len(tokens) + 1
    logprobs = {"token_logprobs": [rating] * count, "top_logprobs": [{"x": 0.0}] * count}
    return {"choices": [{"index": 0, "text": "", "logprobs": logprobs}]}


def forget_questions(_request):
    times_asked.clear()
    return {}


ROUTES = {
    "/v1/chat/completions": answer_chat,
    "/v1/completions": rate_tokens,
    "/tokenizer_info": lambda _request: {"eos_token": "~", "bos_token": "~", "pad_token": "~"},
    "/tokenize": lambda request: {"tokens": [ord(character) for character in request["prompt"]]},
    "/detokenize": lambda request: {"prompt": "".join(map(chr, request["tokens"]))},
    "/forget": forget_questions,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = ROUTES[self.path](json.loads(body or "{}"))
        data = json.dumps(reply).encode()
        self.send_response(400 if "error" in reply else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_arguments):
        pass


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
