"""Refusing a task that gives no mentions, for prompters that need them."""

from bench_harness import Context, Item
from bench_plugins.chains import documents_of, require_mentions


class MentionCheck:
    """Tells a document that happens to have no mention from a task that gives none at all."""

    def __init__(self, context: Context) -> None:
        self._task = context.own_task
        self._has_passed = False

    def __call__(self, item: Item) -> None:
        """Raise a `UserError` if neither this item nor any other of the task comes with a mention."""
        if not self._has_passed and not any(document.mentions for document in documents_of(item)):
            if self._task is None:
                require_mentions([item])
            else:
                task = self._task
                require_mentions(example.item for split in task.card.splits for example in task.examples(split))
        self._has_passed = True
