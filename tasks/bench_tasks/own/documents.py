"""Own coreference data, paired as `ecb` is."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from bench_harness import Example, Reader, Task, UserError
from bench_tasks.coref.clusters import read_predicted_clusters
from bench_tasks.coref.formats import read_documents
from bench_tasks.coref.pairs import SPACE, Annotated
from bench_tasks.own import CardOptions
from bench_tasks.own.card import OwnCard, split_groups


class DocumentTask(Task):
    def __init__(self, own: OwnCard, path: Path, options: CardOptions) -> None:
        self._max_gap = options.max_gap
        self._documents: dict[str, Annotated] = {}
        self._splits: dict[str, str] = {}
        files = own.files(path)
        for split, file in files.items():
            if file.suffix.lower() in (".csv", ".tsv", ".parquet"):
                raise UserError(f"{path}, line 1: the keys 'inputs' and 'label' are missing.")
            for raw in read_documents(file):
                if raw.name in self._documents:
                    raise UserError(f"{raw.where}: the document '{raw.name}' is repeated.")
                self._documents[raw.name] = Annotated.of(raw.name, raw.tokens, raw.sentences, raw.markables)
                self._splits[raw.name] = split
        if "" in files:
            self._splits = split_groups(self._documents, options.split_seed, str(files[""]))
        card = own.as_card(SPACE, ("text", "a", "b"), ("train", "dev", "test") if "" in files else files)
        tuned = {
            model: {"decision.threshold": "tune"} for model in ("logreg", "streamline", "e2e-coref", "pair-features")
        }
        self.card = card.model_copy(update={"options": {**tuned, **card.options}})

    def examples(self, split: str) -> Iterator[Example]:
        for name, annotated in self._documents.items():
            if self._splits[name] == split:
                yield from annotated.pairs(self._max_gap)

    def readers(self) -> Mapping[str, Reader]:
        return {"clusters": read_predicted_clusters}
