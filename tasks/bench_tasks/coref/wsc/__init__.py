"""SuperGLUE's Winograd schemas (Levesque et al. 2012; Wang et al. 2019), and ten simple pairs for shots."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench_harness import Card, Context, Document, Example, Mention, Options, Span, Task, digest, read_table, read_yaml
from bench_tasks.coref.markup import read_markup
from bench_tasks.coref.pairs import SPACE, Annotated

HERE = Path(__file__).parent


class Winograd(Task):
    def __init__(self, options: Options, context: Context) -> None:
        self.card = read_yaml(HERE / "card.yaml", Card)
        self._sample = context.sample

    def examples(self, split: str) -> Iterator[Example]:
        if self._sample:
            return _marked_up("sample.yaml", split)
        return (_example(row.values, split) for row in read_table(self.card.sources[split].fetch()).rows)


class Simple(Task):
    def __init__(self, options: Options, context: Context) -> None:
        self.card = Card(
            name="simple", inputs=("text", "a", "b"), kind="binary", labels=SPACE.labels, splits=("train",)
        )

    def examples(self, split: str) -> Iterator[Example]:
        return _marked_up("simple.yaml", split)


def _marked_up(file: str, split: str) -> Iterator[Example]:
    return (example for parts in read_markup(HERE / file, split) for example in Annotated.of(*parts).pairs(None))


def _example(row: Mapping[str, Any], split: str) -> Example:
    text, target, name = row["text"], row["target"], f"{split}-{row['idx']}"
    places = [_locate(text, target[f"span{n}_text"], int(target[f"span{n}_index"])) for n in (1, 2)]
    offsets = tuple(match.span() for match in re.finditer(r"\w+|\S", text))
    sentences = tuple(len(re.findall(r"(?<!Mr)(?<!Mrs)(?<!Dr)[.!?]\s", text[:start])) for start, _ in offsets)
    spans = []
    for key, (start, end) in zip("ab", places, strict=True):
        inside = [i for i, (left, right) in enumerate(offsets) if left < end and right > start]
        spans.append(Span(id=key, first=inside[0], last=inside[-1]))
    ordered = tuple(sorted(spans, key=lambda span: (span.first, span.last)))
    document = Document(id=name, text=text, offsets=offsets, sentences=sentences, mentions=ordered)
    mentions = {
        span.id: Mention(text=text[start:end], start=start, end=end, document=document, index=ordered.index(span))
        for span, (start, end) in zip(spans, places, strict=True)
    }
    example = Example(id=name, group=digest(text)[:12], inputs={"text": text, **mentions}, space=SPACE)
    return replace(example, labels=SPACE.names) if row["label"] else example


def _locate(text: str, span: str, word: int) -> tuple[int, int]:
    """The span nearest its word index. A few differ from the text in case, spacing or a final full stop."""
    pattern = r"\s*".join(map(re.escape, span.rstrip(".").split()))
    expected = [match.start() for match in re.finditer(r"\S+", text)][word]
    matches = re.finditer(rf"(?<!\w){pattern}", text, re.IGNORECASE)
    return min(matches, key=lambda match: abs(match.start() - expected)).span()
