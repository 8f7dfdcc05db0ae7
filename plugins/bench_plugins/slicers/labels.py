"""Slices of the labels: the analyses of Spiliopoulou et al. 2022, section 6."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from bench_harness import Context, Label, Options, Run, Slice, Slicer, SliceScore, UserError, list_runs, load_run
from bench_plugins.slicers import FrequencyOptions, TwinOptions


def _tagged(run: Run, tag: str) -> Sequence[Label]:
    labels = run.record.card.labels
    if len(labels) < 2 or not any(tag in label.tags for label in labels):
        raise UserError(f"this needs several labels with a `{tag}` tag, and {run.record.task} has none.")
    return labels


def _f1_by_label(run: Run) -> dict[str, float]:
    """For the labels that the split has."""
    return {name: scores["f1"] for name, scores in run.record.per_label.items() if scores["support"] and "f1" in scores}


def _correlation(name: str, pairs: Sequence[tuple[float, float]]) -> dict[str, Any]:
    from scipy import stats

    first, second = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    if len(pairs) < 3 or len(set(first)) < 2 or len(set(second)) < 2:
        return {}
    found = (stats.spearmanr if name == "spearman" else stats.pearsonr)(first, second)
    return {name: float(found.statistic), "p": float(found.pvalue), "labels": len(pairs)}


class EachLabel(Slicer):
    def __init__(self, options: Options, context: Context) -> None:
        pass

    def slices(self, run: Run) -> Iterator[Slice]:
        if not run.outcomes.labels:
            raise UserError(f"{run.record.task} has no fixed set of labels.")
        support = dict(zip(run.outcomes.labels, run.outcomes.gold.sum(axis=0).tolist(), strict=True))
        return (Slice(name=name, labels=[name]) for name in sorted(support, key=lambda name: -support[name]))


class Attribute(EachLabel):
    on_request = True


class SemanticType(EachLabel):
    def slices(self, run: Run) -> Iterator[Slice]:
        types = {label.name: label.tags.get("type", "(none)") for label in _tagged(run, "type")}
        return (Slice(name=kind, labels=[x for x in types if types[x] == kind]) for kind in sorted(set(types.values())))


class Frequency(Slicer):
    metrics = ("weighted-f1",)
    headline = "weighted_f1"

    def __init__(self, options: FrequencyOptions, context: Context) -> None:
        self._edges = sorted(set(options.edges))

    def _counts(self, run: Run) -> dict[str, int]:
        return {label.name: int(label.tags.get("frequency", 0)) for label in _tagged(run, "frequency")}

    def slices(self, run: Run) -> Iterator[Slice]:
        edges, counts = self._edges, self._counts(run)
        names = [
            f"under {edges[0]}",
            *(f"{low} to {high - 1}" for low, high in pairwise(edges)),
            f"{edges[-1]} or more",
        ]
        for band, name in enumerate(names):
            if labels := [label for label, count in counts.items() if bisect_right(edges, count) == band]:
                yield Slice(name=name, labels=labels)

    def summary(self, run: Run, scores: Sequence[SliceScore]) -> Mapping[str, Any]:
        counts = self._counts(run)
        return _correlation("spearman", [(counts[name], f1) for name, f1 in _f1_by_label(run).items()])


class Twins(Slicer):
    def __init__(self, options: TwinOptions, context: Context) -> None:
        self._in_domain = options.in_domain

    def slices(self, run: Run) -> Iterator[Slice]:
        for name, has_twin in (("matched", True), ("dissimilar", False)):
            yield Slice(name=name, labels=[x.name for x in _tagged(run, "twin") if ("twin" in x.tags) == has_twin])

    def summary(self, run: Run, scores: Sequence[SliceScore]) -> Mapping[str, Any]:
        other = load_run(self._in_domain) if self._in_domain else _sibling(run)
        if other is None:
            return {"pearson": "needs the same system's run in domain. Make one, or set slicer.in_domain=RUN."}
        twins, known = {x.name: x.tags.get("twin") for x in run.record.card.labels}, _f1_by_label(other)
        pairs = [(f1, known[str(twins[name])]) for name, f1 in _f1_by_label(run).items() if twins[name] in known]
        return {**_correlation("pearson", pairs), "in-domain run": other.id}


def _sibling(run: Run) -> Run | None:
    def system(x: Run) -> tuple[object, ...]:
        r = x.record
        return r.model, r.prompter, r.shots, r.split, r.sample, r.training.get("checkpoint")

    task = run.record.card.fit.partition("/")[0]
    siblings = [x for x in list_runs(run.path.parent) if x.record.task == task and system(x) == system(run)]
    return max(reversed(siblings), key=lambda x: x.record.examples, default=None)
