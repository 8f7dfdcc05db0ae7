"""ECB+ (Cybulska and Vossen 2014), as mention pairs."""

from collections.abc import Iterator, Mapping
from itertools import combinations, pairwise
from pathlib import Path

from bench_harness import Card, Context, Example, Reader, Task, UserError, read_table, read_yaml
from bench_tasks.coref import EcbOptions, EcbPaperOptions
from bench_tasks.coref.clusters import read_predicted_clusters
from bench_tasks.coref.ecb.corpus import DOCUMENTS, Article, read_articles
from bench_tasks.coref.markup import read_markup
from bench_tasks.coref.pairs import Annotated

HERE = Path(__file__).parent
NOT_IN_THE_PAPER = ("35_2ecbplus", "34_9ecbplus", "18_8ecbplus", "21_3ecbplus", "2_10ecbplus")


class Entities(Task):
    events = False

    def __init__(self, options: EcbOptions, context: Context) -> None:
        self.card = read_yaml(HERE / "card.yaml", Card)
        self._options, self._sample = options, context.sample

    def examples(self, split: str) -> Iterator[Example]:
        for annotated in self._documents(split):
            yield from annotated.pairs(self._options.max_gap)

    def readers(self) -> Mapping[str, Reader]:
        return {"clusters": read_predicted_clusters}

    def _documents(self, split: str) -> Iterator[Annotated]:
        validated = self._validated() if self._options.validated_only and not self._sample else None
        for article in self._articles(split):
            markables = [
                markable
                for markable in article.markables
                if (markable.kind == "event") == self.events
                and (validated is None or (article.name, article.sentences[markable.first]) in validated)
            ]
            tags, shown = {"topic": article.topic}, self._options.gold_types
            yield Annotated.of(article.name, article.tokens, article.sentences, markables, tags=tags, show_kinds=shown)

    def _articles(self, split: str) -> list[Article]:
        if self._sample:
            return [
                Article(name=name, topic=name, tokens=tokens, sentences=sentences, markables=markables)
                for name, tokens, sentences, markables in read_markup(HERE / "sample.yaml", split)
            ]
        source = self.card.sources["corpus"]
        folder = next(filter(Path.is_dir, (place.with_suffix("") for place in source.places)), None)
        location = folder or source.fetch()
        articles = list(read_articles(location, split))
        if len(articles) != DOCUMENTS[split]:
            raise UserError(
                f"{location} has {len(articles)} documents of {split}, and should have {DOCUMENTS[split]}. "
                f"Delete it to download it again, or replace it from {source.url}"
            )
        return articles

    def _validated(self) -> set[tuple[str, int]]:
        rows = (row.values for row in read_table(self.card.sources["sentences"].fetch()).rows)
        return {(f"{row['Topic']}_{row['File']}", int(row["Sentence Number"])) for row in rows}


class Events(Entities):
    events = True

    def __init__(self, options: EcbOptions, context: Context) -> None:
        super().__init__(options, context)
        self.card = self.card.model_copy(
            update={"name": "ecb-events", "summary": self.card.summary.replace("entity", "event")}
        )


class PaperPairs(Entities):
    def __init__(self, options: EcbPaperOptions, context: Context) -> None:
        super().__init__(EcbOptions(gold_types=options.gold_types, validated_only=False), context)
        shared = {"sources": self.card.sources, "options": self.card.options}
        self.card = read_yaml(HERE / "paper.yaml", Card).model_copy(update=shared)

    def examples(self, split: str) -> Iterator[Example]:
        for annotated in self._documents(split):
            if annotated.document.id in NOT_IN_THE_PAPER:
                continue
            sentences = annotated.document.sentences
            # The authors' code placed a mention in the sentence of the token after its first.
            places = [sentences[min(markable.first + 1, len(sentences) - 1)] for markable in annotated.markables]
            for window in pairwise(sorted(set(sentences))):
                for i, j in combinations([i for i, place in enumerate(places) if place in window], 2):
                    yield annotated.pair(i, j, window=window, suffix=f"@{window[0]}")
