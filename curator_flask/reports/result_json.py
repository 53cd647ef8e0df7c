"""A result in its public format. Keys may be added, and never renamed or removed."""

from typing import Any

from curator_flask.batches import decision_rule
from curator_flask.providers.prices import to_usd
from curator_flask.reports import five_answers, rollout, verdict
from curator_flask.results.costs import forecasts
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.results.scorecards import Pair, Scores, Slice
from curator_flask.review.judge_calibration import Calibration
from curator_flask.scoring.comparisons import Comparison
from curator_flask.scoring.scorecard import Scorecard


def result_to_json(result: JobResult) -> dict[str, Any]:
    return {
        "job": result.id,
        "name": result.name,
        "state": result.state,
        "best": result.best.name if result.best else None,
        "provisional": result.doubt is not None,
        "accuracy_pending": result.is_pending,
        "regrades": [regrade.to_json() for regrade in result.regrades],
        "cases_with_newer_references": result.cases_with_newer_references,
        "holdout": result.selection.holdout,
        "rule": {each.name: each.limit for each in result.evidence.rule} or None,
        "rule_changes": list(map(decision_rule.public_change, result.rule_changes)),
        "recommended": result.recommended.name if result.recommended else None,
        "verdict": verdict.write_verdict(result).text,
        "answers": {each.key: each.text for each in five_answers.write_answers(result)},
        "rollout": rollout.checklist(result),
        "monthly_volume": result.monthly_volume,
        "judge_cost_usd": result.judge_cost_usd,
        "judges": list(map(calibration_to_json, result.judges)),
        "models": [_model(result, rank, model) for rank, model in enumerate(result.models, 1)],
        "comparisons": [_pair(result, pair) for pair in result.evidence.whole.pairs],
        "leader_loses": [
            _part(result, upset.part) | {"to": result.model(upset.rival).name, "clear": upset.test.lead > 0}
            for upset in result.evidence.slices.upsets
        ],
    }


def slice_to_json(result: JobResult, part: Slice, scores: Scores) -> dict[str, Any]:
    def model(name: str, card: Scorecard) -> dict[str, Any]:
        counts = {key: None if result.is_pending else getattr(card, key) for key in ("correct", "graded", "gradable")}
        return {"name": name, "accuracy": card.accuracy.value, **counts, **_card(result, card)}

    return {
        "job": result.id,
        **_part(result, part),
        "cases": scores.cases,
        "models": [model(each.name, scores.cards[each.id]) for each in result.models],
        "comparisons": [_pair(result, pair) for pair in scores.pairs],
    }


def calibration_to_json(found: Calibration) -> dict[str, Any]:
    keys = ("marks", "agreed", "lenient", "strict", "precision", "recall", "f1", "kappa")
    return {"step": found.step, "judge": found.judge, **{key: getattr(found.agreement, key) for key in keys}}


def comparison_to_json(test: Comparison) -> dict[str, Any]:
    counts = {key: getattr(test, key) for key in ("wins", "losses", "ties", "p_value", "p_adjusted")}
    return counts | {
        "clear": bool(test.lead),
        "held_back": test.is_held_back,
        "rests_on_missing": test.rests_on_missing_steps,
        "difference": test.gap,
        "difference_interval": test.interval,
    }


def _model(result: JobResult, rank: int, model: ModelResult) -> dict[str, Any]:
    findings, month = result.evidence.findings[model.id], forecasts.forecast_month(result, model)
    return {
        "name": model.name,
        "rank": rank,
        "state": model.state,
        "standing": model.standing,
        "cause": model.cause,
        "demo": model.is_demo,
        "accuracy": model.stated_accuracy,
        "correct": model.correct,
        "graded": model.graded,
        "gradable": model.gradable,
        "missing": None if result.is_pending else result.missing_steps(model),
        "unfinished_trials": model.unfinished_trials,
        "same_work": _same_work(result, model),
        "marked": model.steps.marked,
        "steps": [{"name": name, **share._asdict()} for name, share in model.by_step.items()],
        "errors": model.steps.errors,
        "skipped": model.steps.skipped,
        "cut_off": model.steps.cut_off,
        "refused": model.steps.refused,
        "own_failures": model.steps.own_failures,
        "out_of_turns": model.steps.out_of_turns,
        "grader_failures": model.steps.grader_failures,
        "near_misses": model.steps.near_misses,
        "lost_calls": model.calls.lost,
        "timed_out_calls": model.calls.timed_out,
        "possibly_billed_calls": model.calls.possibly_billed,
        "cost_usd": model.cost_usd,
        "unmetered_calls": model.calls.unmetered - model.calls.answers_without_price,
        "price_sources": model.price_sources,
        "duration_s": model.duration_s,
        "concurrency": model.concurrency,
        **_card(result, result.card(model)),
        "tags": [
            {"name": tag, "cases": shares.cases, **shares.by_lane[model.id]._asdict()}
            for tag, shares in result.evidence.slices.by_tag.items()
        ],
        "unmet": [each.condition.name for each in findings if not each.is_met],
        "unconfirmed": [each.condition.name for each in findings if each.is_unconfirmed],
        "monthly_cost_usd": month.cost_usd if result.monthly_volume else None,
    }


def _same_work(result: JobResult, model: ModelResult) -> dict[str, Any] | None:
    same = result.same_work(model)
    if same is None or result.is_pending:
        return None
    return {"accuracy": same.share.accuracy, **same.share._asdict(), "cost_usd": to_usd(same.cost_nano)}


def _card(result: JobResult, card: Scorecard) -> dict[str, Any]:
    fix = result.fix_cost_nano
    return {
        "accuracy_interval": card.accuracy.interval,
        "error_rate": card.error_rate.value,
        "perfect_rate": card.perfect.value,
        "perfect_rate_interval": card.perfect.interval,
        "decided_cases": card.perfect.basis,
        "trials_passed": None if result.is_pending else card.passes,
        "trials_failed": None if result.is_pending else card.failures,
        "criteria_coverage": card.coverage.value,
        "first_try_rate": card.first_try.value,
        "pass_at_k": {str(k): rate.value for k, rate in card.pass_at.items()},
        "pass_all_k": {str(k): rate.value for k, rate in card.pass_all.items()},
        "cases_with_k_trials": {str(k): rate.basis for k, rate in card.pass_all.items()},
        "cost_per_success_usd": card.cost_per_success(),
        "cost_per_success_with_fixes_usd": None if fix is None else card.cost_per_success(fix),
        "latency_p50_s": card.p50_s,
        "latency_p95_s": card.p95_s,
        "gate_violations": card.gates.total() or (card.violations if result.evidence.has_gates else 0),
        "gates": [
            {"step": result.step_names[step - 1], "name": name, "violations": count}
            for (step, name), count in sorted(card.gates.items())
        ],
    }


def _pair(result: JobResult, pair: Pair) -> dict[str, Any]:
    a, b = result.model(pair.a).name, result.model(pair.b).name
    return {"a": a, "b": b, **comparison_to_json(pair.test), "ahead": {1: a, -1: b, 0: None}[pair.test.lead]}


def _part(result: JobResult, part: Slice) -> dict[str, str | None]:
    return {"tag": part.tag, "step": result.step_names[part.step - 1] if part.step else None}
