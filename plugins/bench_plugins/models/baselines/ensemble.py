"""`ensemble`: the weighted mean of several classifiers' scores."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from bench_harness import Answer, Classify, Context, Model, Query, Training, UserError
from bench_plugins.models.baselines.options import EnsembleOptions


class Ensemble(Model):
    """Members are fitted as they would be alone, so they share checkpoints with their own runs."""

    kinds = trainable = needs_fit = frozenset({Classify})

    def __init__(self, options: EnsembleOptions, context: Context) -> None:
        self._members = {name: context.model(name, settings) for name, settings in options.members.items()}
        weights = options.weights or (1.0,) * len(self._members)
        if len(self._members) < 2 or len(weights) != len(self._members) or min(weights) <= 0:
            raise UserError("an ensemble needs two or more model.members, and a positive weight for each if any.")
        self._weights = [weight / sum(weights) for weight in weights]
        for name, member in self._members.items():
            if Classify not in member.kinds:
                raise UserError(f"{name} is no classifier, so it cannot be in an ensemble.")
        members = self._members.values()
        self.traits = frozenset().union(*(m.traits for m in members)) & {"validates", "closed-labels", "fixed-labels"}
        if all("ignores-group" in member.traits for member in members):
            self.traits |= {"ignores-group"}
        self.inputs = tuple(dict.fromkeys(name for member in members for name in member.inputs))

    def fingerprint(self) -> Mapping[str, Any] | None:
        prints = {name: [member.fingerprint(), member.identity.version] for name, member in self._members.items()}
        return None if any(found is None for found, _ in prints.values()) else prints

    def former_fingerprint(self) -> Mapping[str, Any] | None:
        return {name: [member.former_fingerprint(), member.identity.version] for name, member in self._members.items()}

    def describe(self) -> Mapping[str, Any]:
        facts = {name: member.describe() for name, member in self._members.items()}
        return {"members": facts, "parameters": sum(member.get("parameters", 0) for member in facts.values())}

    def fit(self, training: Training) -> Mapping[str, Any]:
        folders = {name: training.fit_member(m) for name, m in self._members.items() if Classify in m.trainable}
        places = {name: os.path.relpath(folder, training.folder) for name, folder in folders.items()}
        (training.folder / "members.json").write_text(json.dumps(places), encoding="utf-8")
        facts = {name: json.loads((folder / "checkpoint.json").read_bytes()) for name, folder in folders.items()}
        return {"members": facts, "seconds": sum(member["seconds"] for member in facts.values())}

    def restore(self, folder: Path) -> None:
        for name, place in json.loads((folder / "members.json").read_bytes()).items():
            if not (folder / place).is_dir():
                raise UserError(f"the checkpoint of the member {name} is gone. Delete {folder} to train again.")
            self._members[name].restore(folder / place)

    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        answers = [dict(member.answer(queries)) for member in self._members.values()]
        for i in range(len(queries)):
            parts = [(weight, member[i]) for weight, member in zip(self._weights, answers, strict=True)]
            scores = {name: min(1.0, sum(w * part.scores[name] for w, part in parts)) for name in parts[0][1].scores}
            yield i, Answer(scores=scores, truncated=any(part.truncated for _, part in parts))
