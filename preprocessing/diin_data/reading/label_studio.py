"""Label Studio's export, where a task keeps its text apart from its annotations."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any


def is_task(item: Mapping[str, Any]) -> bool:
    return isinstance(item.get("data"), dict) and isinstance(_annotations(item), list)


def row_of_task(task: Mapping[str, Any], is_label: Callable[[str], bool]) -> dict[str, Any]:
    """The label is the ground truth's, or the commonest choice. A tie leaves none, as in SNLI."""
    done = [a for a in _dicts(_annotations(task)) if not a.get("was_cancelled")]
    votes: Counter[tuple[str, ...]] = Counter()
    for annotation in [a for a in done if a.get("ground_truth")] or done:
        values = _dicts([result.get("value") for result in _dicts(annotation.get("result"))])
        choices = [str(choice) for value in values for choice in value.get("choices") or ()]
        if choices:  # a form may ask other questions too
            votes[tuple(filter(is_label, choices)) or tuple(choices)] += 1
    commonest = [list(choice) for choice, count in votes.items() if count == max(votes.values())]
    return {**task, **task["data"], "label": commonest[0] if len(commonest) == 1 else None}


def _annotations(task: Mapping[str, Any]) -> Any:
    return task.get("annotations", task.get("completions"))  # the name before version 1


def _dicts(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
