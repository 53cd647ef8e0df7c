"""Writes a result in its public JSON format. Keys may be added, and never renamed or removed."""

from typing import Any

from curator_flask.batches import decision_rule
from curator_flask.providers.prices import to_usd
from curator_flask.reports import five_answers, rollout, screening_text, verdict
from curator_flask.results.costs import forecasts, further_trials
from curator_flask.results.job_result import JobResult
from curator_flask.results.model_result import ModelResult
from curator_flask.results.scorecards import Scores, Slice
from curator_flask.review.judge_calibration import Calibration
from curator_flask.scoring.comparisons import Comparison
from curator_flask.scoring.looks import ComparedPair
from curator_flask.scoring.scorecard import Scorecard


def result_to_json(result: JobResult) -> dict[str, Any]:
    drops = _drops_to_json(result)
    return {
        "job": result.id,
        "name": result.name,
        "state": result.state,
        "best": result.best.name if result.best else None,
        "provisional": result.doubt is not None or result.by_field.unbuilt_references > 0,
        "accuracy_pending": result.is_pending,
        "regrades": [regrade.to_json() for regrade in result.regrades],
        "cases_with_newer_references": result.cases_with_newer_references,
        "agreed_references": result.by_field.agreed_references,
        "unbuilt_references": result.by_field.unbuilt_references,
        "holdout": result.selection.holdout,
        "rule": {condition.name: condition.limit for condition in result.evidence.rule} or None,
        "rule_changes": list(map(decision_rule.public_change, result.rule_changes)),
        "recommended": result.recommended.name if result.recommended else None,
        "verdict": verdict.write_verdict(result).text,
        "answers": {key: answer.text for key, _question, answer in five_answers.write_answers(result)},
        "rollout": rollout.write_checklist(result),
        "monthly_volume": result.monthly_volume,
        "paid_usd": result.paid_usd,
        "screen": result.is_screened,
        "reuse_days": result.reuse_days,
        "extensions": [extension.to_json() for extension in result.extensions],
        "judge_cost_usd": result.judge_cost_usd,
        "judges": list(map(calibration_to_json, result.judges)),
        "models": [
            _model_to_json(result, rank, model) | {"dropped": drops.get(model.id)}
            for rank, model in enumerate(result.models, 1)
        ],
        "comparisons": [_pair_to_json(result, pair) for pair in result.evidence.whole.pairs],
        "leader_loses": [
            _slice_names_to_json(result, loss.part) | {"to": result.model(loss.rival).name, "clear": loss.test.lead > 0}
            for loss in result.evidence.slices.losses
        ],
    }


def slice_to_json(result: JobResult, part: Slice, scores: Scores) -> dict[str, Any]:
    def model_to_json(name: str, card: Scorecard) -> dict[str, Any]:
        return {
            "name": name,
            "accuracy": card.accuracy.value,
            "correct": None if result.is_pending else card.correct,
            "graded": None if result.is_pending else card.graded,
            "gradable": None if result.is_pending else card.gradable,
            **_card_to_json(result, card),
        }

    return {
        "job": result.id,
        **_slice_names_to_json(result, part),
        "cases": scores.cases,
        "models": [model_to_json(model.name, scores.cards[model.id]) for model in result.models],
        "comparisons": [_pair_to_json(result, pair) for pair in scores.pairs],
    }


def calibration_to_json(calibration: Calibration) -> dict[str, Any]:
    agreement = calibration.agreement
    return {
        "step": calibration.step,
        "judge": calibration.judge,
        "marks": agreement.marks,
        "agreed": agreement.agreed,
        "lenient": agreement.lenient,
        "strict": agreement.strict,
        "precision": agreement.precision,
        "recall": agreement.recall,
        "f1": agreement.f1,
        "kappa": agreement.kappa,
    }


def comparison_to_json(test: Comparison) -> dict[str, Any]:
    return {
        "wins": test.wins,
        "losses": test.losses,
        "ties": test.ties,
        "p_value": test.p_value,
        "p_adjusted": test.p_adjusted,
        "clear": bool(test.lead),
        "held_back": test.is_held_back,
        "rests_on_missing": test.rests_on_missing_steps,
        "difference": test.gap,
        "difference_interval": test.interval,
    }


def _model_to_json(result: JobResult, rank: int, model: ModelResult) -> dict[str, Any]:
    findings = result.evidence.findings[model.id]
    month = forecasts.forecast_month(result, model)
    return {
        "name": model.name,
        "model": model.model_name,
        "variant": model.variant,
        "settings": model.settings,
        "rank": None if result.has_only_answers else rank,
        "state": model.state,
        "standing": model.standing,
        "cause": model.cause,
        "demo": model.is_demo,
        "recorded": model.is_recorded,
        "logs": [
            {
                "tool": log.tool,
                "task": log.task,
                "scorer": log.scorer,
                "reported_accuracy": log.reported_accuracy,
                "cautions": log.cautions,
            }
            for log in model.logs
        ],
        "retires_on": model.retirement.day.isoformat() if model.retirement else None,
        "price_rises_on": model.price_rise.day.isoformat() if model.price_rise else None,
        "accuracy": model.stated_accuracy,
        "correct": model.correct,
        "graded": model.graded,
        "gradable": model.gradable,
        "missing": None if result.is_pending else result.missing_steps(model),
        "unfinished_trials": model.unfinished_trials,
        "same_work": _same_work_to_json(result, model),
        "marked": model.steps.marked,
        "steps": [{"name": name, **share._asdict()} for name, share in model.by_step.items()],
        "fields": [
            {"step": job_field.step_name, "field": job_field.name, **field.on_all.share(model.id)._asdict()}
            for job_field, field in result.by_field.fields.items()
        ],
        "on_peoples_references": (
            result.by_field.on_peoples_references.share(model.id)._asdict()
            if result.by_field.agreed_references
            else None
        ),
        "documents": dict(result.document_forms.get(model.id, {})),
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
        "paid_usd": model.paid_usd,
        "reused": model.calls.reused_answers,
        "unmetered_calls": model.calls.unmetered - model.calls.answers_without_price,
        "price_sources": model.price_sources,
        "duration_s": model.duration_s,
        "concurrency": model.concurrency,
        **_card_to_json(result, result.card(model)),
        "tags": [
            {"name": tag, "cases": shares.cases, **shares.by_lane[model.id]._asdict()}
            for tag, shares in result.evidence.slices.by_tag.items()
        ],
        "unmet": [finding.condition.name for finding in findings if not finding.is_met],
        "unconfirmed": [finding.condition.name for finding in findings if finding.is_unconfirmed],
        "monthly_cost_usd": month.cost_usd if result.monthly_volume else None,
    }


def _drops_to_json(result: JobResult) -> dict[int, dict[str, Any]]:
    savings = further_trials.price_drops(result)
    by_lane = {}
    for model, _when, why, _saving in screening_text.describe_drops(result):
        drop = result.evidence.drops[model.id]
        by_lane[model.id] = {
            "after_cases": model.size.cases,
            "reason": drop.reason.kind,
            "rival": result.model(drop.reason.rival_id).name if drop.reason.rival_id else None,
            "condition": drop.reason.condition.name if drop.reason.condition else None,
            "why": why,
            "holds": drop.holds,
            "saved_calls": savings[model.id].calls,
            "saved_usd": savings[model.id].cost_usd,
        }
    return by_lane


def _same_work_to_json(result: JobResult, model: ModelResult) -> dict[str, Any] | None:
    same_work = result.same_work(model)
    if same_work is None or result.is_pending:
        return None
    return {"accuracy": same_work.share.accuracy, **same_work.share._asdict(), "cost_usd": to_usd(same_work.cost_nano)}


def _card_to_json(result: JobResult, card: Scorecard) -> dict[str, Any]:
    fix_nano = result.fix_cost_nano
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
        "cost_per_success_with_fixes_usd": None if fix_nano is None else card.cost_per_success(fix_nano),
        "latency_p50_s": card.p50_s,
        "latency_p95_s": card.p95_s,
        "gate_violations": card.gates.total() or (card.violations if result.evidence.has_gates else 0),
        "gates": [
            {"step": result.step_names[step - 1], "name": name, "violations": count}
            for (step, name), count in sorted(card.gates.items())
        ],
    }


def _pair_to_json(result: JobResult, pair: ComparedPair) -> dict[str, Any]:
    name_a = result.model(pair.a).name
    name_b = result.model(pair.b).name
    leader_by_lead = {1: name_a, -1: name_b, 0: None}
    return {"a": name_a, "b": name_b, **comparison_to_json(pair.test), "ahead": leader_by_lead[pair.test.lead]}


def _slice_names_to_json(result: JobResult, part: Slice) -> dict[str, str | None]:
    return {"tag": part.tag, "step": result.step_names[part.step - 1] if part.step else None}
