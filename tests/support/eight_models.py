"""Stores finished jobs of eight models with long names, one for each kind of decision."""

from sqlalchemy import update

from curator_flask.db import database
from curator_flask.db.tables import Lane
from curator_flask.i18n.lane_names import AS_CONFIGURED, BEST_MIX
from tests.support.stored import play_lane, right_answers, store_job

CASES = 60
STEP_NAMES = ("Kind of letter", "Deadline")
SONNET, FULL, MINI = "claude-sonnet-4-5-20250929", "gpt-4.1-2025-04-14", "gpt-4.1-mini-2025-04-14"
# Each model's dollars per million tokens, of which an answer has 250, and how many of its 120 answers are wrong.
MODELS = {
    SONNET: (135, 1),
    FULL: (90, 16),
    MINI: (18, 17),
    "gemini-2.5-flash-preview-09-2025": (21, 20),
    "meta-llama/Llama-3.3-70B-Instruct-Turbo": (30, 24),
    "claude-haiku-4-5-20251001": (45, 27),
    "gemini-2.5-flash-lite-preview-09-2025": (5, 38),
    "gpt-4.1-nano-2025-04-14": (4.5, 45),
}
# For each kind of decision, the wrong answers that differ from the above, and the suite's further keys.
DECISIONS = {
    "clear lead": ({}, {}),
    "no clear lead": ({SONNET: 13}, {}),
    "rule": ({}, {"rule": {"min_accuracy": 0.85}}),
    "nobody qualifies": ({SONNET: 13}, {"rule": {"min_accuracy": 0.98}}),
    "mix": ({SONNET: 13, AS_CONFIGURED: 0}, {"as_configured": True}),
}


def store_decision(bench, engine, kind, **suite):
    """Store a job of 50,000 cases a month that ends in this kind of decision, and return its id."""
    changes, keys = DECISIONS[kind]
    steps = [
        {"name": name, "instruction": f"{name}: {{{{text}}}}", "model": model}
        for name, model in zip(STEP_NAMES, (MINI, SONNET), strict=True)
    ]
    references = right_answers(CASES, 2)
    cases = [
        {
            "input": {"text": f"Letter {case}."},
            "expected": {name: references[case, step] for step, name in enumerate(STEP_NAMES, 1)},
        }
        for case in range(1, CASES + 1)
    ]
    models = [bench.model(name, price={"input": rate, "output": rate}) for name, (rate, _wrong) in MODELS.items()]
    job = store_job(engine, bench.suite(cases, steps, models, **{"monthly_volume": 50_000} | keys | suite))
    for name, wrong in ({name: wrong for name, (_rate, wrong) in MODELS.items()} | changes).items():
        play_lane(engine, job, name, references | {(case, 1 + case % 2): "no" for case in range(1, wrong + 1)})
    with database.writing(engine) as session:
        session.execute(update(Lane).filter_by(job_id=job, name=AS_CONFIGURED).values(name=BEST_MIX))
    return job
