"""Made-up documents, in which `[Mara Quill|1|human]` is a mention with its chain and kind. A line is a sentence."""

import re
from collections.abc import Iterator
from pathlib import Path

from bench_harness import Record, read_yaml
from bench_tasks.coref.pairs import Markable


class Texts(Record):
    train: tuple[str, ...] = ()
    dev: tuple[str, ...] = ()
    test: tuple[str, ...] = ()


def read_markup(path: Path, split: str) -> Iterator[tuple[str, list[str], list[int], list[Markable]]]:
    """Each document's name, tokens, their sentence numbers, and markables."""
    for number, text in enumerate(getattr(read_yaml(path, Texts), split)):
        tokens: list[str] = []
        sentences: list[int] = []
        markables: list[Markable] = []
        for sentence, line in enumerate(text.splitlines()):
            for mention, chain, kind, word in re.findall(r"\[([^|]+)\|(\w+)\|?([\w-]*)\]|([\w']+|\S)", line):
                words = mention.split() or [word]
                if mention:
                    last = len(tokens) + len(words) - 1
                    markables.append(
                        Markable(id=str(len(markables)), first=len(tokens), last=last, chain=chain, kind=kind)
                    )
                tokens += words
                sentences += [sentence] * len(words)
        yield f"{path.stem}-{split}-{number}", tokens, sentences, markables
