"""Gives a step's fields other names, and takes their references and the rule's conditions along."""

from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy.orm import Session

from curator_flask.batches import batches, case_editing, case_search, decision_rule
from curator_flask.batches.revisions import StoredCase
from curator_flask.db.tables import Batch
from curator_flask.grading import step_fields
from curator_flask.names import fold, full_field_name


def rename(session: Session, batch: Batch, step_key: str, step_name: str, new_names: Mapping[str, str]) -> None:
    """Rename these fields, which go by their old names. Call it while the batch's grader still has those."""
    split = step_fields.make_splitter(batches.get_grader(batch, step_key))

    def move_references(case: StoredCase) -> StoredCase:
        reference = case.references.get(step_key, "")
        moved = {new_names[name]: text for name, text in split(reference).items() if name in new_names}
        if not moved:
            return case
        renamed = step_fields.lay_over(
            step_fields.lay_over(reference, dict.fromkeys(new_names, ""), split), moved, split
        )
        return replace(case, references=case.references | {step_key: renamed})

    case_editing.change(session, batch, case_search.case_ids_in_order(session, batch), move_references)
    full_names = {
        fold(full_field_name(step_name, old)): full_field_name(step_name, new) for old, new in new_names.items()
    }
    conditions = [
        replace(condition, field=full_names.get(fold(condition.field or ""), condition.field))
        for condition in decision_rule.load(batch)
    ]
    batches.configure(session, batch, rule=decision_rule.to_json(conditions))
