"""Makes links to summaries, and jobs that are worth summarising."""

from urllib.parse import urlsplit

from tests.support.stored import played, right
from tests.support.web.visitor import words

FULL, MINI, NANO = "gpt-4.1-2025-04-14", "gpt-4.1-mini-2025-04-14", "gpt-4.1-nano-2025-04-14"
# The dollars that one answer costs.
PRICES = {FULL: 2, MINI: 1, NANO: 0.1}


def share(member, job=1, **typed):
    """Make a link to a job's summary, and return its path."""
    page = member.press(f"/jobs/{job}/share", "Make the link", **typed)
    return urlsplit(words(page.select_one(".to-copy"))).path


def race(bench, engine, right_counts, cases=40, prices=PRICES, **suite):
    """Store a finished job of one step, in which each model gets its first so many cases right. Return its id."""
    rates = {name: prices[name] and dict.fromkeys(("input", "output"), prices[name] * 4000) for name in right_counts}
    answers = {name: right(count, of=cases) for name, count in right_counts.items()}
    return played(bench, engine, answers, models=[bench.model(name, price=rates[name]) for name in rates], **suite)
