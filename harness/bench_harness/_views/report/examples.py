"""The data of the report's example browser. `page/data.js` reads it."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from bench_harness._analysis.mistakes import as_lines
from bench_harness._api.data import Example, Mark, Mention, Prediction
from bench_harness._views import chains
from bench_harness._views.numbers import percent
from bench_harness._views.report.systems import Selection, System
from bench_harness._views.report.tallies import kinds_by_row

Json = dict[str, Any]


class _Pool:
    """Texts and tuples recur in many examples and prompts, so each is stored once and referred to by its number."""

    def __init__(self) -> None:
        self.numbers: dict[Hashable, int] = {}

    def __call__(self, value: Hashable) -> int:
        return self.numbers.setdefault(value, len(self.numbers))


def browser_data(systems: Sequence[System]) -> Json:
    """The examples that these runs share, and each run's answer to each. Nothing is cut."""
    pool = _Pool()
    first = systems[0].run
    card = first.record.card
    inputs = list(dict.fromkeys([*card.inputs, *first.examples[0].inputs]))
    texts = [[as_lines(example.inputs.get(name, "")) for name in inputs] for example in first.examples]
    examples = [_example(example, own, inputs, pool) for example, own in zip(first.examples, texts, strict=True)]
    answers = [_system(system, first.examples, texts, pool) for system in systems]
    return {
        "kind": card.kind,
        "labelled": first.record.labelled,
        "hasChains": any("passages" in answer for system in answers for answer in system["answers"]),
        "inputs": inputs,
        "labels": first.outcomes.labels,
        "examples": examples,
        "systems": answers,
        "pool": list(pool.numbers),
    }


def _example(example: Example, texts: Sequence[str], inputs: Sequence[str], pool: _Pool) -> Json:
    content = {
        "id": example.id,
        "inputs": list(map(pool, texts)),
        "gold": pool(_answer(example)),
        "tags": pool(tuple(f"{key}: {value}" for key, value in example.tags.items())),
    }
    mentions = [
        [inputs.index(name), inputs.index(value.input), value.start, value.end]
        for name, value in example.inputs.items()
        if isinstance(value, Mention) and value.input in inputs
    ]
    if mentions:
        content["mentions"] = mentions
    if example.space.kind == "choices":
        content["choices"] = pool(example.space.names)
    return content


def _answer(answer: Example | Prediction) -> tuple[str, ...]:
    """The labels, or else the lines of the structure."""
    if answer.labels or answer.structure is None:
        return answer.labels
    return tuple(as_lines(answer.structure).splitlines())


def _system(system: System, examples: Sequence[Example], texts: Sequence[Sequence[str]], pool: _Pool) -> Json:
    """A run's answers, in the order of `examples`, which need not be its own."""
    run = system.run
    own_row = {example.id: row for row, example in enumerate(run.examples)}
    rows = [own_row[example.id] for example in examples]
    kinds = kinds_by_row(run) if run.record.labelled else [()] * len(rows)
    answers = []
    for example, own_texts, row in zip(examples, texts, rows, strict=True):
        prediction = run.predictions[row]
        answer: Json = {"said": pool(_answer(prediction))}
        if kinds[row]:
            answer["kinds"] = pool(kinds[row])
        answer.update(_details(example, prediction, pool))
        if exchanges := run.answers.get(example.id):
            longest_first = sorted(filter(None, own_texts), key=len, reverse=True)
            answer["queries"] = [_query(exchange, prediction, longest_first, pool) for exchange in exchanges]
        answers.append(answer)
    places = {row: place for place, row in enumerate(rows)}
    slices = {key: _selection(selection, places) for key, selection in system.selections.items()}
    return {"name": system.name, "colour": system.colour, "answers": answers, "slices": slices}


def _selection(selection: Selection, places: Mapping[int, int]) -> Json:
    content: Json = {"by": selection.by, "name": selection.name}
    if selection.labels is not None:
        content["labels"] = list(selection.labels)
    if selection.rows is not None:
        content["rows"] = [places[row] for row in selection.rows]
    if selection.wrong is not None:
        content["wrong"] = [places[row] for row in selection.wrong]
    return content


def _details(example: Example, prediction: Prediction, pool: _Pool) -> Iterator[tuple[str, Any]]:
    """What a prediction has besides its labels."""
    if prediction.scores:
        yield "scores", _scores(prediction.scores, pool)
    if prediction.parts:
        yield "parts", [[pool(name), *_scores(scores, pool)] for name, scores in prediction.parts.items()]
    if remarks := tuple(_remarks(prediction)):
        yield "remarks", pool(remarks)
    if prediction.invalid:
        yield "invalid", True
    if prediction.verdict and prediction.verdict.notes:
        yield "notes", pool(prediction.verdict.notes)
    if prediction.verdict and prediction.verdict.marks:
        yield "passages", _passages(example, prediction.verdict.marks, pool)


def _scores(scores: Mapping[str, float], pool: _Pool) -> list[int]:
    """The names, and their scores as one text."""
    return [pool(tuple(scores)), pool(" ".join(map("{:.3g}".format, scores.values())))]


def _remarks(prediction: Prediction) -> Iterator[str]:
    if prediction.scores and 0 < prediction.valid < 0.5:
        yield f"Only {percent(prediction.valid)}% of the model's probability went to a possible answer."
    if prediction.off_list:
        yield f"Off the list: {', '.join(prediction.off_list)}"
    if prediction.causes:
        yield f"Could not be read: {'; '.join(dict.fromkeys(prediction.causes))}"


def _query(exchange: Mapping[str, Any], prediction: Prediction, inputs: Sequence[str], pool: _Pool) -> list[int]:
    """The labels that a query is about, its shots, the reply, and the pieces of its prompt."""
    about = tuple(exchange.get("about", ()))
    reply = "\n".join(_reply(exchange, prediction))
    return list(map(pool, [about, exchange["shots"], reply, *_pieces(exchange["prompt"], inputs)]))


def _pieces(prompt: str, inputs: Sequence[str]) -> list[str]:
    """A prompt, cut around the inputs that it quotes, since those are stored already."""
    for place, text in enumerate(inputs):
        before, found, after = prompt.partition(text)
        if found:
            shorter = inputs[place + 1 :]
            return [*_pieces(before, shorter), found, *_pieces(after, shorter)]
    return [prompt] if prompt else []


def _reply(exchange: Mapping[str, Any], prediction: Prediction) -> Iterator[str]:
    """All that a model gave for one query, a line for each part."""
    if "reasoning" in exchange:
        yield f"(reasoning) {exchange['reasoning']}"
    if "text" in exchange:
        yield exchange["text"]
    elif "logprobs" in exchange:
        for option, logprob in zip(exchange["options"], exchange["logprobs"], strict=True):
            yield f"{option} ({_likelihood(logprob)})"
    elif "scores" in exchange and exchange["scores"] == prediction.scores:
        yield "(the scores above)"
    elif "scores" in exchange:
        yield ", ".join(f"{name} {score:.3g}" for name, score in exchange["scores"].items())
    elif "data" in exchange:
        yield as_lines(exchange["data"])
    else:
        yield "(an empty reply)"
    if "failure" in exchange:
        yield f"(not a whole answer: {exchange['failure']})"
    if "truncated" in exchange:
        yield "(the prompt was cut to fit the model)"


def _likelihood(logprob: float | None) -> str:
    if logprob is None:
        return "not listed"
    if logprob < -20:
        return f"log-probability {logprob:.4g}"
    return f"probability {math.exp(logprob):.3g}"


def _passages(example: Example, marks: Sequence[Mark], pool: _Pool) -> list[Json]:
    """Each marked passage: its document, whether the two sides differ in it, and its pieces on each side.

    A piece has a role, a text, a colour, and whether it closes a mention that is in the wrong chain.
    """
    colours = chains.colours_of(marks)
    misplaced = chains.misplaced(marks, colours)
    passages = []
    for passage in chains.passages_of(example, marks):
        content: Json = {"document": passage.document.id, "differs": not misplaced.isdisjoint(passage.marks)}
        for side in chains.SIDES:
            pieces = chains.pieces_of(passage, side, colours[side])
            content[side] = pool(
                tuple((piece.role, piece.text, piece.colour, piece.closes in misplaced) for piece in pieces)
            )
        passages.append(content)
    return passages
