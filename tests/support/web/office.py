"""A data folder as a Brazilian office would have it after some weeks. None of its own words are English."""

import json
import random
import secrets

from sqlalchemy import select, update

from curator_flask.comparisons import job_record
from curator_flask.db import database
from curator_flask.db.tables import Job, Lane, StepResult, User
from curator_flask.experiments import screening
from curator_flask.jobs.lookup import find_job
from curator_flask.lanes import leases
from curator_flask.review import marks
from tests.support import summonses
from tests.support.bench import KEY, wait_until
from tests.support.stored import play_lane, store_job
from tests.support.tools import SCHEMA, calling, turn_of

KINDS = ["Requisição de informações", "Bloqueio de valores", "Intimação"]
COURTS = ["Tribunal Regional do Trabalho da 2ª Região", "Tribunal de Justiça de São Paulo", "Receita Federal"]
LETTER = (
    "Ofício nº {}/2026. Senhor gerente, por ordem deste órgão ({}), fica Vossa Senhoria ciente do processo "
    "0001234-56.2026.5.02.0001 e obrigada a responder em quinze dias, sob pena de multa diária.\n\nCumpra-se."
)
CHAIN = [
    {
        "name": "Espécie do ofício",
        "system": "Você trabalha no jurídico de um banco.",
        "instruction": "Diga a espécie deste ofício: {{ofício}}",
        "options": {"ignore_punctuation": True},
        "gates": [{"name": "sem CPF", "forbid": r"\d{3}-\d\d"}],
        "model": "sabiá-3",
    },
    {"name": "Órgão emissor", "instruction": "Quem emitiu este ofício? {{ofício}}", "model": "gemini-3.5-flash"},
]
# Each model's chance of a right answer, and its price for a million tokens.
MODELS = {
    "claude-sonnet-5-5-20260917": (0.95, 6),
    "gemini-3.5-flash": (0.9, 0.6),
    "sabiá-3": (0.75, 1),
    "meta-llama/Llama-4-Maverick-17B-128E-FP8": (0.55, 0.3),
}
FIRST, SECOND, THIRD, FOURTH = MODELS
RULE = {"min_accuracy": 0.8, "max_latency_p95_s": 20, "tags": {"trabalhista": {"min_accuracy": 0.7}}}
CASES = [
    {
        "id": f"Ofício {100 + number}",
        "input": {"ofício": LETTER.format(100 + number, COURTS[number % 3]), "vara": f"{number + 1}ª Vara"},
        "expected": {"Espécie do ofício": KINDS[number // 2 % 3], "Órgão emissor": COURTS[number % 3]},
        "tags": [["trabalhista", "urgente"], ["cível"], ["fiscal"]][number % 3],
    }
    for number in range(12)
]


class Office:
    """Stores jobs in every state. Its attributes are the ids of those jobs, and the URLs of its tasks."""

    def __init__(self, bench, engine):
        self.bench = bench
        self.engine = engine

    def start(self):
        """Store the first batch and job: one case, which the provider never answers."""
        self.failed = self._store_job("Teste de conexão", [FIRST], CASES[:1])
        play_lane(self.engine, self.failed, FIRST, {}, "failed", "bad_key")
        self.bench.sql("UPDATE connections SET name = 'Servidor do jurídico'")

    def fill(self, visitor):
        """Store everything else.

        What needs a supervisor comes first, since one would also run the jobs that are meant to wait.
        """
        self._add_finished_jobs()
        self._add_judged_job_and_tasks(visitor)
        self._add_manual_job()
        self._add_unfinished_jobs()
        self._add_connection_without_its_key(visitor)
        self.waiting_try = self._start_try(visitor)
        self.waiting_task = visitor.press(f"/jobs/{self.earlier}/regrade", "Regrade").address

    def add_summonses(self, has_sheet):
        """Store a finished job on documents, and return its id. Without a sheet, it has no references."""
        job = store_job(self.engine, summonses.write_suite(self.bench, has_sheet=has_sheet))
        self.bench.provider.script = _reply
        for model in summonses.MODELS:
            play_lane(self.engine, job, model, {(case, 1): summonses.extract(model, case) for case in range(1, 7)})
        return job

    def add_screened_race(self):
        """Store a job of four models in three wordings, most of which screening has dropped, and return its id."""
        cases = [case | {"id": f"{case['id']}/{year}"} for year in range(2019, 2027) for case in CASES]
        cases = [case | {"input": {"ofício": f"{case['id']}. {case['input']['ofício']}"}} for case in cases]
        variants = [
            {"name": name, "steps": {CHAIN[1]["name"]: {"instruction": f"Diga {name} quem emitiu: {{{{ofício}}}}"}}}
            for name in ("em poucas palavras", "por extenso")
        ]
        keys = {"variants": variants, "screen": True, "sample": 50, "holdout_share": 0.1}
        job = self._store_job("Três redações", list(MODELS), cases, **keys)
        with database.reading(self.engine) as session:
            stored = find_job(session, job)
            references = [case.references for case in job_record.iter_cases(session, stored)]
            lanes = [(lane.name, MODELS[lane.model_name][0] * (1 if lane.variant else 0.9)) for lane in stored.lanes]
        for name, chance in lanes:
            rng = random.Random(name)
            is_weak = chance < 0.8  # It is dropped at the first look, and so runs 30 cases.
            answers = {
                (case, step): reference if rng.random() < (0.2 if is_weak else chance**2) else "Citação"
                for case, by_step in enumerate(references[: 30 if is_weak else None], 1)
                for step, reference in enumerate(by_step.values(), 1)
            }
            play_lane(self.engine, job, name, answers, "queued")
        with database.writing(self.engine) as session:
            screening.record(session, find_job(session, job), screening.take_look(session, find_job(session, job)))
            session.execute(update(Lane).filter_by(job_id=job).values(state="completed"))
        return job

    def step(self, job, **columns):
        """Return the id of the job's first step result that has these column values."""
        with database.reading(self.engine) as session:
            lanes = StepResult.lane_id.in_(find_job(session, job).lane_ids)
            return session.scalars(select(StepResult.id).where(lanes).filter_by(**columns).order_by("id")).first()

    def lanes(self, job):
        with database.reading(self.engine) as session:
            return find_job(session, job).lane_ids

    def batch(self, job):
        with database.reading(self.engine) as session:
            return find_job(session, job).batch_id

    def interpreter(self, job):
        with database.reading(self.engine) as session:
            return find_job(session, job).version.interpreter_id

    def step_key(self, job, index=0):
        with database.reading(self.engine) as session:
            return find_job(session, job).version.steps[index].key

    def _store_job(self, name, models, cases=CASES, steps=None, **keys):
        entries = [self.bench.model(model, price=_look_up_price(model)) for model in models]
        steps = steps or [step | {"model": step["model"] if step["model"] in models else models[0]} for step in CHAIN]
        return store_job(self.engine, self.bench.suite(cases, steps, entries, name=name, inputs=["ofício"], **keys))

    def _add_finished_jobs(self):
        name = "Triagem de ofícios judiciais"
        self.earlier = self._store_job(name, [SECOND, THIRD])
        for model in (SECOND, THIRD):
            play_lane(self.engine, self.earlier, model, _draw_answers(MODELS[model][0] - 0.2))
        steps = [CHAIN[0] | {"instruction": "Diga só a espécie do ofício, sem explicar: {{ofício}}"}, CHAIN[1]]
        cases = [*CASES, CASES[0] | {"id": "Ofício reservado", "tags": ["holdout"], "expected": {}}]
        self.decided = self._store_job(
            name,
            [*MODELS, "maritaca-local"],
            cases,
            steps,
            rule=RULE,
            repeats=2,
            as_configured=True,
            monthly_volume=12_000,
            fix_cost_usd=2,
        )
        overrides = {
            # The best at one step only, so that there is a mix to run.
            SECOND: {(case + 1, 2, trial): COURTS[case % 3] for case in range(11) for trial in (1, 2)},
            THIRD: {(2, 1, 1): "CPF 123.456.789-00", (5, 1, 1): "Intimacao"},
            FOURTH: {(case, 2, 1): None for case in (4, 5, 6, 7, 8)},
        }
        for model, (chance, _rate) in MODELS.items():
            play_lane(self.engine, self.decided, model, _draw_answers(chance, trials=2) | overrides.get(model, {}))
        play_lane(self.engine, self.decided, "As configured", _draw_answers(0.85, trials=2))
        play_lane(self.engine, self.decided, "maritaca-local", {}, "failed", "no_credit")
        self._mark(self.decided, marks.MarkInput(False, "Confundiu o tribunal.", "fabricated fact"), correct=False)

    def _add_judged_job_and_tasks(self, visitor):
        tool = {"name": "consultar", "description": "Acha o processo.", "json_schema": SCHEMA, "result": "Ativo"}
        rubric = {"model": "juiz", "rubric": "O resumo mantém o prazo e a multa."}
        steps = [
            {"name": "Resumo", "instruction": "Resuma: {{ofício}}", "grader": "judge", "options": rubric},
            {"name": "Consulta", "instruction": "Consulte o processo.", "grader": "outcome", "tools": [tool]},
        ]
        cases = [case | {"expected": {"Consulta": {"prazo": 15, "calls": ["consultar"]}}} for case in CASES[:3]]
        self.bench.provider.script = _reply
        self.judged = self._store_job("Resumos com juiz", [SECOND], cases, steps, judges=[self.bench.model("juiz")])
        self.finished_try = self._start_try(visitor)
        self.regrade = visitor.press(f"/jobs/{self.decided}/regrade", "Regrade").address
        token = visitor.get("/account").select_one("[name=csrf_token]")["value"]
        self.report = visitor.client.post(f"/jobs/{self.decided}/report.xlsx", data={"csrf_token": token}).location
        supervisor = self.bench.start("supervisor")
        unfinished = "SELECT id FROM {} WHERE state IN ('queued', 'running')"
        wait_until(lambda: not any(self.bench.sql(unfinished.format(table)) for table in ("lanes", "tasks")))
        supervisor.terminate()
        supervisor.wait()
        for case, correct in ((1, True), (2, False)):
            self._mark(self.judged, marks.MarkInput(correct), is_blind=True, case_position=case, step_position=1)

    def _add_manual_job(self):
        self.manual = self._store_job("Revisão das respostas de março", [SECOND, THIRD], CASES[:4], grading="manual")
        for model in (SECOND, THIRD):
            play_lane(self.engine, self.manual, model, _draw_answers(0.6, cases=4))
        self._mark(self.manual, marks.MarkInput(True), correct=True)

    def _add_unfinished_jobs(self):
        self.capped = self._store_job("Ofícios da Receita", [FIRST, SECOND], max_cost_usd=0.01)
        for model in (FIRST, SECOND):
            play_lane(self.engine, self.capped, model, _draw_answers(0.9, cases=3), "paused", "spending_cap")
        self.queued = self._store_job("Ofícios de abril", [FIRST])
        self.running = self._store_job("Ofícios de abril", [FIRST, SECOND, THIRD, FOURTH], max_cost_usd=5)
        play_lane(self.engine, self.running, FIRST, _draw_answers(0.8, cases=3) | {(4, 1, 1): None}, "queued")
        play_lane(self.engine, self.running, SECOND, _draw_answers(0.9))
        play_lane(self.engine, self.running, THIRD, _draw_answers(0.9, cases=2), "interrupted", "stopped")
        lane = self.lanes(self.running)[0]
        where = leases.LanePosition(at_case=5, at_step=1, furthest_case=5, wait_cause="rate_limited")
        with database.writing(self.engine) as session:
            claim = leases.claim(session.connection(), lane, secrets.token_hex())
            leases.renew(session.connection(), claim, elapsed_s=1, steps=0, spent_nano=0, wait_s=900, where=where)
            session.execute(update(Job).filter_by(id=self.decided).values(is_kept=True))

    def _add_connection_without_its_key(self, visitor):
        page = "/settings/connections/new/openai"
        visitor.press(page, "Save without testing", base_url=self.bench.provider.url, key=KEY, model="gpt-5.6-terra")
        self.bench.sql("UPDATE connections SET encrypted_key = NULL WHERE provider = 'openai'")

    def _start_try(self, visitor):
        page = visitor.get(f"/interpreters/{self.interpreter(self.judged)}/try")
        return visitor.press(page, "Make 2 calls").address

    def _mark(self, job_id, mark, is_blind=False, **columns):
        step_id = self.step(job_id, **columns)
        with database.writing(self.engine) as session:
            job = find_job(session, job_id)
            step = session.get(StepResult, step_id)
            user_id = session.scalar(select(User.id).order_by(User.id))
            seen = marks.step_fingerprint(session, job, step)
            marks.save_mark(
                session, job, step, mark, user_id=user_id, token=secrets.token_hex(), seen=seen, is_blind=is_blind
            )


def _look_up_price(model):
    return {"input": MODELS[model][1], "output": 4 * MODELS[model][1]} if model in MODELS else None


def _draw_answers(chance, cases=12, trials=1):
    """Return a model's answers, each right with this chance.

    Every model gives the last case the same other answer, which makes its reference suspect.
    """
    rng = random.Random(chance)
    answers = {}
    for number, case in enumerate(CASES[:cases], 1):
        for trial in range(1, trials + 1):
            for step, reference in enumerate(case["expected"].values(), 1):
                text = reference if rng.random() < chance else ["Citação", "Tribunal Superior do Trabalho"][step - 1]
                answers[number, step, trial] = "Procuradoria da Fazenda" if (number, step) == (12, 2) else text
    return answers


def _reply(request):
    if request.path.endswith("/models"):
        return {"data": [{"id": name} for name in (*MODELS, "sabiazinho-3")]}
    prompt = request.body["messages"][0]["content"]
    if request.model == "juiz":
        return json.dumps({"reason": "O resumo traz o prazo de quinze dias.", "verdict": "correct"})
    if prompt.startswith("Resuma"):
        return "O banco deve responder em quinze dias, sob pena de multa."
    return calling("consultar") | {"model": request.model} if turn_of(request) == 1 else '{"prazo": 15}'
