"""Gives each run of a task a lane of its own."""

from collections import defaultdict
from collections.abc import Sequence

from curator_flask.eval_logs.drafts import Draft
from curator_flask.messages import coded
from curator_flask.names import fold, make_distinct


def separate_lanes(drafts: Sequence[Draft]) -> None:
    """Number a model that has run the same task in two logs, so that neither log's answers replace the other's."""
    # The tasks of one run are renamed together, so that a lane never mixes two runs of them.
    groups: list[list[Draft]] = []
    for draft in drafts:
        if groups and _is_same_run(groups[-1], draft):
            groups[-1].append(draft)
        else:
            groups.append([draft])

    lanes_by_task: dict[str, list[str]] = defaultdict(list)
    for lane_drafts in groups:
        model = lane_drafts[0].model
        taken = {fold(lane) for draft in lane_drafts for lane in lanes_by_task[draft.task]}
        lane = make_distinct([*taken, model])[-1]
        for draft in lane_drafts:
            draft.model = lane
            lanes_by_task[draft.task].append(lane)
            if lane != model:
                draft.add_caution(
                    coded(
                        "log_model_repeated",
                        '"%(model)s" ran the same task more than once. Its run in %(file)s is called "%(lane)s".',
                        model=model,
                        file=draft.file_name,
                        lane=lane,
                    )
                )


def _is_same_run(group: Sequence[Draft], draft: Draft) -> bool:
    """Whether a draft is one more task of a group's model and file. Two uploaded files can have the same name."""
    has_same_source = group[0].file_name == draft.file_name and group[0].model == draft.model
    return has_same_source and all(other.task != draft.task for other in group)
