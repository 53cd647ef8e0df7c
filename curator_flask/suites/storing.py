"""Stores a suite's models, interpreter and batch, and notes the work of people that this undoes."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace

from sqlalchemy.orm import Session

from curator_flask.batches import batches, case_editing, case_search, decision_rule, holdout, holdout_members, revisions
from curator_flask.batches.cases import CaseContent, with_labels
from curator_flask.batches.revisions import StoredCase
from curator_flask.connections import connections, models, urls
from curator_flask.db.records.batches import CaseCounts
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.tables import Batch, Model, Version
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.errors import InputError, quote_names
from curator_flask.interpreters import prompts, versions
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold, full_field_name
from curator_flask.providers.prices import to_nano
from curator_flask.scoring.rule import Condition
from curator_flask.suites import holdouts, ownership, snapshots
from curator_flask.suites.holdouts import SuiteHoldout
from curator_flask.suites.model_entries import ModelEntry
from curator_flask.suites.schema import SuiteFile
from curator_flask.suites.snapshots import FIX_COST, HOLDOUT, MONTHLY_VOLUME, PRICE, SETTINGS


@dataclass
class SuiteWriter:
    """Stores the parts of a suite within the caller's transaction. Call `check` before committing it."""

    session: Session
    losses: list[str] = field(default_factory=list)
    # The one of the losses that takes cases out of the holdout. That needs consent even if a suite put them there.
    release: str | None = None

    def check(self, overwrite: bool) -> None:
        """Refuse if what was stored undid people's work, unless `overwrite` allows that."""
        if overwrite or not self.losses:
            return
        if self.release and self.losses == [self.release]:
            raise holdouts.WouldReleaseError(self.release)
        raise ownership.WouldOverwriteError(self.losses)

    def model(self, entry: ModelEntry, suffix: str = "") -> Model:
        """Return the model in Settings that the entry names, or else store the entry with `suffix` after its name."""
        try:
            if entry.connection:
                return _find_in_settings(self.session, entry.connection, entry.model_id)
            return self._store_own_model(entry, entry.name + suffix)
        except InputError as problem:
            raise InputError(f'The model "{entry.name}" cannot run. {problem}') from None

    def store_interpreter(self, name: str, definition: Definition, batch_name: str) -> Version:
        """Save the definition as the latest version of the interpreter of this name, which may be a new one.

        `batch_name` is that of the suite's own batch, which is about to be stored too.
        """
        old = versions.find_interpreter(self.session, name)
        if old is None:
            version = versions.save(self.session, None, name, definition)
            ownership.record_change(self.session, version.interpreter, None, snapshots.capture_version(version))
            return version
        old_version = versions.latest_version(self.session, old.id)
        own_batch = batches.find_by_name(self.session, old.id, batch_name)
        old_tallies = {
            batch: batch.tally
            for batch in batches.list_batches(self.session, old.id)
            if batch is not own_batch and batch.pinned_version_id is None
        }
        definition = versions.with_inherited_keys(self.session, old, definition)
        version = batches.save_interpreter(self.session, old, name, definition)
        self.losses += ownership.record_change(
            self.session, old, snapshots.capture_version(old_version), snapshots.capture_version(version)
        )
        for batch, tally in old_tallies.items():
            self.losses += _describe_breakages(batch, tally, old_version, version)
        return version

    def store_batch(
        self, file: SuiteFile, version: Version, cases: Sequence[CaseContent], graders: Sequence[GraderChoice]
    ) -> Batch:
        """Make the batch of the suite's name hold exactly these cases, with a grader for each step."""
        old = batches.find_by_name(self.session, version.interpreter_id, file.name)
        before = snapshots.capture_batch(self.session, old) if old else None
        record = ownership.find_record(self.session, old) if old else None
        last_draw = SuiteHoldout(**record.holdout) if record and record.holdout else SuiteHoldout()
        batch = old or batches.create(self.session, version.interpreter_id, file.name)
        next_version = batch.version + 1
        left_alone = self._configure(batch, file, version, graders)
        draw = self._replace_cases(batch, file, cases, last_draw)
        batch.version = min(batch.version, next_version)  # New settings and new cases are one change.

        after = snapshots.capture_batch(self.session, batch)
        own_holdout = set(map(snapshots.holdout_field, (*draw.drawn_ids, *draw.tagged_ids)))
        left_alone += [(HOLDOUT, case) for case in after.values[HOLDOUT] if case not in own_holdout]
        self.losses += ownership.record_change(self.session, batch, before, after, left_alone)
        if record := ownership.find_record(self.session, batch):
            record.holdout = asdict(draw)
        return batch

    def _store_own_model(self, entry: ModelEntry, name: str) -> Model:
        base_url = urls.clean_base_url(entry.provider, entry.address)
        connection = connections.save_for_suite(
            self.session, entry.provider, base_url, entry.api_key_env, entry.headers_env
        )
        old = models.find_by_name(connection, name)
        # Saving a model in the pages clears `rates_from_suite`, so one that has it holds nobody's work.
        before = snapshots.capture_model(old) if old and not old.rates_from_suite else None
        model_settings = replace(entry.model_settings(), name=name)
        if old and entry.timeout_s is None and not ownership.find_record(self.session, old):
            model_settings = replace(model_settings, timeout_s=old.timeout_s)  # No suite is known to have set it.
        model = models.save_for_suite(self.session, connection, model_settings)
        left_alone = [(SETTINGS, PRICE)] if model.rates and not entry.price else []
        self.losses += ownership.record_change(self.session, model, before, snapshots.capture_model(model), left_alone)
        return model

    def _configure(
        self, batch: Batch, file: SuiteFile, version: Version, graders: Sequence[GraderChoice]
    ) -> list[tuple[str, str]]:
        """Apply the suite's settings, and return those that it does not state."""
        batches.configure(
            self.session,
            batch,
            graders={step.key: grader for step, grader in zip(version.steps, graders, strict=True)},
            pinned_version_id=None,
            sent_extras=file.send_columns,
            grading_mode=GradingMode(file.grading),
            rule=decision_rule.to_json(list_conditions(file)),
        )
        left_alone = []
        if file.monthly_volume is None:
            left_alone.append((SETTINGS, MONTHLY_VOLUME))
        else:
            batch.monthly_volume = file.monthly_volume
        if file.fix_cost_usd is None:
            left_alone.append((SETTINGS, FIX_COST))
        else:
            batch.fix_cost_nano = to_nano(file.fix_cost_usd)
        return left_alone

    def _replace_cases(
        self, batch: Batch, file: SuiteFile, cases: Sequence[CaseContent], last_draw: SuiteHoldout
    ) -> SuiteHoldout:
        """Replace the batch's cases, with the holdout that the suite asks for. Return the draw to record."""
        definition = versions.load_batch_definition(self.session, batch)
        # Taking the tag off a case that the suite drew is moving it out.
        untagged = set(last_draw.drawn_ids) - revisions.load_holdout_ids(self.session, batch)
        holdout.bar_from_draws(self.session, sorted(untagged))
        members = holdout_members.load(self.session, batch)
        plan = holdouts.plan_holdout(
            file,
            [StoredCase.from_content(case, definition) for case in with_labels(cases)],
            members,
            last_draw,
            holdout.find_ids_run_outside(self.session, batch) if file.holdout_share else set(),
        )
        self.release = holdouts.describe_release(plan, members)
        if self.release:
            self.losses.append(self.release)
        case_editing.replace_stored(self.session, batch, plan.cases)
        ids = case_search.case_ids_in_order(self.session, batch)
        if file.holdout_share:
            draw = SuiteHoldout(file.holdout_share, file.holdout_seed)
        elif file.holdout or file.holdout_share is None:
            draw = last_draw
        else:
            draw = SuiteHoldout()
        return replace(
            draw, drawn_ids=[ids[index] for index in plan.drawn], tagged_ids=[ids[index] for index in plan.tagged]
        )


def list_conditions(file: SuiteFile) -> list[Condition]:
    """Return the rule's conditions. A plain `data` becomes `Dados.data`, if no other step has that field."""
    fields = [(step.name, name) for step in file.steps for name in step.fields]
    conditions = []
    for condition in file.rule.list_all_conditions() if file.rule else []:
        matches = [full_field_name(*field) for field in fields if fold(field[1]) == fold(condition.field or "")]
        conditions.append(replace(condition, field=matches[0]) if len(matches) == 1 else condition)
    return conditions


def _describe_breakages(
    batch: Batch, old_tally: CaseCounts, old_version: Version, new_version: Version
) -> Iterator[str]:
    """Describe what another batch of the interpreter loses by following it to its new version."""
    old = versions.load_definition(old_version)
    new = versions.load_definition(new_version)
    name = quote_names([batch.name])
    for step_name, key in old.step_keys_by_name.items():
        is_used = old_tally.references.get(step_name) or batches.get_grader(batch, key) != GraderChoice()
        if is_used and key not in new.step_keys_by_name.values():
            yield f"remove the step {quote_names([step_name])}, which the batch {name} grades"
    new_tally = batch.tally
    lacks_inputs = new_tally.missing_input > old_tally.missing_input
    if lacks_inputs or (_can_fill_placeholders(old, old_tally) and not _can_fill_placeholders(new, new_tally)):
        yield f"need an input that cases of the batch {name} do not have"


def _can_fill_placeholders(definition: Definition, tally: CaseCounts) -> bool:
    """Return whether a batch has all that the instructions place. One without cases lacks nothing yet."""
    steps = range(len(definition.steps))
    return not tally.cases or not any(
        prompts.find_unknown_placeholder(definition, index, tally.extras) for index in steps
    )


def _find_in_settings(session: Session, connection_name: str, name: str) -> Model:
    """Return the connection's model that has this name, or else this id at the provider."""
    connection = connections.find_by_name(session, connection_name)
    if connection is None:
        known = quote_names(stored.name for stored in connections.list_connections(session)) or "none"
        raise InputError(f"Settings has no connection {quote_names([connection_name])}. It has {known}.")
    model = models.find_by_name(connection, name) or next(
        (candidate for candidate in connection.models if candidate.model == name), None
    )
    if model is None:
        known = quote_names(candidate.name for candidate in connection.models) or "none"
        raise InputError(
            f"The connection {quote_names([connection.name])} has no model {quote_names([name])}. It has {known}."
        )
    connections.load_endpoint(session, connection)  # Refuses now, rather than fail the lane, when there is no key.
    return model
