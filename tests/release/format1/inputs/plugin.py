"""A plugin for each hook, as it could be written against the first release. Its content is part of stored keys."""

import json

import bench_harness as bench

SPACE = bench.LabelSpace(kind="one-of", labels=(bench.Label(name="even"), bench.Label(name="odd")))


class Parity(bench.Task):
    card = bench.Card(
        name="parity", inputs=("text",), kind="one-of", labels=SPACE.labels, metrics=("accuracy", "hits")
    )

    def examples(self, split):
        for n in range(8):
            inputs, label = {"text": f"{split}{' word' * n}"}, SPACE.names[n % 2]
            yield bench.Example(id=f"{split}{n}", group=f"{split}{n // 2}", inputs=inputs, space=SPACE, labels=(label,))


class Plain(bench.Prompter):
    kinds = frozenset({bench.Classify})

    def queries(self, item, shots, rng):
        return [bench.Classify(prompt=bench.Prompt.fill("Count: {text}", item.inputs), item=item)]

    def read(self, item, queries, answers, rng):
        return bench.Reading(scores=answers[0].scores)

    def target(self, example, query):
        return example.labels


class LengthOptions(bench.Options):
    longest: int = bench.option(6, "Longer texts are all alike.")


class Lengths(bench.Model):
    kinds = trainable = needs_fit = frozenset({bench.Classify})

    def __init__(self, options, context):
        self.longest = options.longest

    def fingerprint(self):
        return {}

    def size(self, query):
        return str(min(self.longest, len(query.prompt.text.split())))

    def fit(self, training):
        known = {self.size(lesson.query): lesson.target[0] for lesson in training.lessons(0)}
        (training.folder / "known.json").write_text(json.dumps(known))
        return {}

    def restore(self, folder):
        self.known = json.loads((folder / "known.json").read_text())

    def answer(self, queries):
        for i, query in enumerate(queries):
            yield i, bench.Answer(scores={name: float(self.known[self.size(query)] == name) for name in SPACE.names})


class Hits(bench.Metric):
    directions = {"hits": "higher"}

    def measure(self, outcomes):
        return {"hits": float((outcomes.gold & outcomes.predicted).any(axis=1).mean())}


class Halves(bench.Slicer):
    def slices(self, run):
        rows = range(len(run.examples))
        return [bench.Slice(name="first", rows=rows[: len(rows) // 2]), bench.Slice(name="last", rows=rows[len(rows) // 2 :])]


@bench.hookimpl
def bench_tasks():
    return [bench.Component(name="parity", build=lambda options, context: Parity())]


@bench.hookimpl
def bench_prompters():
    return [bench.Component(name="plain", build=lambda options, context: Plain(), default_model="lengths")]


@bench.hookimpl
def bench_models():
    return [bench.Component(name="lengths", build=Lengths, options=LengthOptions)]


@bench.hookimpl
def bench_metrics():
    return [bench.Component(name="hits", build=lambda options, context: Hits())]


@bench.hookimpl
def bench_slicers():
    return [bench.Component(name="halves", build=lambda options, context: Halves())]
