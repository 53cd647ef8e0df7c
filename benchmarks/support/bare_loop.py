"""Makes the calls of the usual suite with `requests` in threads, as a baseline. It stores and grades nothing."""

import sys
import threading
from collections.abc import Iterator

import requests


def call_for_cases(url: str, model: str, cases: Iterator[int], steps: int, document: str) -> None:
    """Make each step's call for case after case. A model's threads share `cases`, so each case is taken once."""
    session = requests.Session()
    session.trust_env = False
    for case in cases:
        for step in range(steps):
            messages = [{"role": "user", "content": f"Step {step}: {case} {document}"}]
            session.post(f"{url}/chat/completions", json={"model": model, "messages": messages}).json()


def main(url: str, document: str, cases: int, steps: int, models: int, concurrency: int) -> None:
    for model in range(models):
        arguments = (url, f"model {model}", iter(range(cases)), steps, document)
        for _ in range(concurrency):
            threading.Thread(target=call_for_cases, args=arguments).start()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:]))
