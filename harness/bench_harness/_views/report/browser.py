"""The data of the report's example browser, which `browser.js` reads."""

from collections.abc import Mapping, Sequence
from typing import Any

from bench_harness._analysis.mistakes import answer_text, as_lines, kinds_of
from bench_harness._api.data import Example, Mark, Mention, Prediction, text_of
from bench_harness._store.runs import Run
from bench_harness._views import chains
from bench_harness._views.charts import Named
from bench_harness._views.mistakes import raw_answer

QUERIES_SHOWN = 5


class _Texts:
    """Texts recur in many examples and prompts, so each is stored once and referred to by its number."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def __call__(self, text: str) -> int:
        return self.numbers.setdefault(text, len(self.numbers))


def browser_data(runs: Named) -> dict[str, Any]:
    """The examples that these runs share, and each run's prediction for each."""
    number = _Texts()
    first = next(iter(runs.values()))
    inputs = first.record.card.inputs
    examples = [_example(example, inputs, number) for example in first.examples]
    systems = [{"name": name, "rows": _rows(run, first.examples, number)} for name, run in runs.items()]
    labels = list(map(number, first.outcomes.labels))
    return {
        "labelled": first.record.labelled,
        "inputs": inputs,
        "labels": labels,
        "examples": examples,
        "systems": systems,
        "texts": list(number.numbers),
    }


def _example(example: Example, inputs: Sequence[str], number: _Texts) -> dict[str, Any]:
    mentions = [value for value in example.inputs.values() if isinstance(value, Mention) and value.input in inputs]
    return {
        "id": example.id,
        "inputs": [number(as_lines(example.inputs.get(name, ""))) for name in inputs],
        "mentions": [[inputs.index(mention.input), mention.start, mention.end] for mention in mentions],
        "gold": _answer(example, number),
        "tags": [number(f"{key}: {value}") for key, value in example.tags.items()],
    }


def _answer(answer: Example | Prediction, number: _Texts) -> list[int]:
    """The labels, or else the structure as one text."""
    if answer.labels or answer.structure is None:
        return list(map(number, answer.labels))
    return [number(answer_text(answer) or "(none)")]


def _rows(run: Run, examples: Sequence[Example], number: _Texts) -> list[list[Any]]:
    """For each example: whether it is right, the answer, its kinds of mistake, its queries, and any verdict."""
    row_of = {example.id: row for row, example in enumerate(run.examples)}
    correct = run.outcomes.correct.tolist()
    rows = []
    for example in examples:
        prediction = run.predictions[row_of[example.id]]
        is_right = correct[row_of[example.id]]
        is_mistake = run.record.labelled and not is_right
        kinds = kinds_of(example, prediction, run.record.card.synonym_tags) if is_mistake else ()
        queries = _queries(example, prediction, run.answers.get(example.id, ()), number)
        row = [int(is_right), _answer(prediction, number), list(map(number, kinds)), queries]
        if verdict := prediction.verdict:
            row += [list(map(number, verdict.notes)), _passages(example, verdict.marks)]
        rows.append(row)
    return rows


def _queries(
    example: Example, prediction: Prediction, answers: Sequence[Mapping[str, Any]], number: _Texts
) -> list[list[int]]:
    """The first answers, each with the pieces of its prompt. Those about a wrong label, or else a gold one, lead."""
    of_interest = (set(example.labels) ^ set(prediction.labels)) or set(example.labels)
    ordered = sorted(answers, key=lambda answer: of_interest.isdisjoint(answer.get("about", ())))
    longest_input = max(map(text_of, example.inputs.values()), key=len, default="")
    queries = []
    for answer in ordered[:QUERIES_SHOWN]:
        # The input is stored already, so the prompt is cut around it.
        pieces = answer["prompt"].partition(longest_input) if longest_input else [answer["prompt"]]
        queries.append(list(map(number, [raw_answer(answer), answer["shots"], *pieces])))
    return queries


def _passages(example: Example, marks: Sequence[Mark]) -> list[dict[str, Any]]:
    """Each marked passage: its document, whether the two sides differ in it, and its pieces on each side."""
    colours = chains.colours_of(marks)
    misplaced = chains.misplaced(marks, colours)
    passages = []
    for passage in chains.passages_of(example, marks):
        content: dict[str, Any] = {"document": passage.document.id, "differs": not misplaced.isdisjoint(passage.marks)}
        for side in chains.SIDES:
            pieces = chains.pieces_of(passage, side, colours[side])
            content[side] = [[piece.role, piece.text, piece.colour] for piece in pieces]
        passages.append(content)
    return passages
