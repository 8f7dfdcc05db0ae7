"""CoNLL-U with `Entity=` in its last column, as CorefUD and GUM have it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import conllu
from conllu.exceptions import ParseException

from bench_harness import UserError, read_text
from bench_tasks.coref.formats.brackets import Bracket, bracket_marks
from bench_tasks.coref.formats.raw import MAX_BYTES, Raw
from bench_tasks.coref.pairs import Markable

_USUAL_FIELDS = "eid-etype-head-other"
_COLUMNS = 10
_MARK = re.compile(r"\((?P<fields>[^()]++)(?P<whole>\))?|(?P<closed>[^()]++)\)")
_PART = re.compile(r"(?P<chain>.+)\[(?P<number>\d+)/(?P<of>\d+)\]")


def read(path: Path) -> Iterator[Raw]:
    """The documents of a file. One that has no `# newdoc id` is named after the file."""
    fields = _USUAL_FIELDS.split("-")
    document = None
    count = 0
    for block in _blocks(path):
        sentence = _parse(block, path)
        if declared := sentence.metadata.get("global.Entity"):
            fields = declared.split("-")
        if document is None or "newdoc id" in sentence.metadata or "newdoc" in sentence.metadata:
            if document and document.raw.tokens:
                yield document.finish()
            count += 1
            unnamed = path.stem if count == 1 else f"{path.stem}-{count}"
            first_line, _ = block[0]
            document = _OpenDocument(sentence.metadata.get("newdoc id") or unnamed, f"{path}, line {first_line}")
        places = [f"{path}, line {number}" for number, line in block if not line.startswith("#")]
        document.add(sentence, places, fields)
    if document and document.raw.tokens:
        yield document.finish()


def _blocks(path: Path) -> Iterator[list[tuple[int, str]]]:
    """The numbered lines of each sentence. The library does not keep the numbers, which errors need."""
    numbered = enumerate(map(str.strip, read_text(path, max_bytes=MAX_BYTES).split("\n")), 1)
    for is_text, block in groupby(numbered, key=lambda item: bool(item[1])):
        if is_text:
            yield list(block)


def _parse(block: Sequence[tuple[int, str]], path: Path) -> conllu.TokenList:
    for number, line in block:
        if not line.startswith("#") and line.count("\t") != _COLUMNS - 1:
            raise UserError(f"{path}, line {number}: a line of CoNLL-U has ten columns, separated by tabs.")
    try:
        return conllu.parse("\n".join(line for _, line in block))[0]
    except ParseException as error:
        raise UserError(f"{path}, the sentence from line {block[0][0]}: {error}") from error


@dataclass(kw_only=True)
class _Mention:
    """A mention whose marks are being read. Its `nodes` grow as each of its parts is closed."""

    chain: str
    where: str
    head: str
    """The head as the file states it, counted from 1 within the mention. It is empty if the file states none."""
    nodes: list[int] = field(default_factory=list)


class _OpenDocument:
    """A document whose sentences are being read.

    Its nodes are its words and its empty nodes. An empty node is a token, with no text, only if it has `Entity=`.
    """

    def __init__(self, name: str, where: str) -> None:
        self.raw = Raw(name=name, where=where)
        self._token_of_node: list[int | None] = []
        self._opened: dict[str, list[tuple[int, _Mention]]] = {}
        self._lacking_parts: dict[str, list[_Mention]] = {}
        self._mentions: list[_Mention] = []

    def add(self, sentence: conllu.TokenList, places: Sequence[str], fields: Sequence[str]) -> None:
        """Read a sentence. `places` has the line of each node, and `fields` names the parts of an opening mark."""
        raw = self.raw
        raw.local_chains = "eid" not in fields
        number = raw.sentences[-1] + 1 if raw.sentences else 0
        positions = {}
        parents = []
        for node, where in zip(sentence, places, strict=True):
            is_word = isinstance(node["id"], int)
            is_empty_node = not is_word and "." in (node["id"] or ())
            if not is_word and not is_empty_node:
                continue  # A line such as `3-4` stands for words that have their own lines.
            entity = (node.get("misc") or {}).get("Entity") or ""
            if is_word or entity:
                positions[node["id"]] = len(raw.tokens)
                self._token_of_node.append(len(raw.tokens))
                raw.tokens.append(node["form"] if is_word else "")
                raw.sentences.append(number)
                parents.append(node.get("head"))
            else:
                self._token_of_node.append(None)
            self._read_marks(entity, fields, where)
        raw.parents += [positions.get(parent, -1) for parent in parents]

    def _read_marks(self, entity: str, fields: Sequence[str], where: str) -> None:
        """Open and close the mentions that the `Entity=` of the latest node marks."""
        marks = list(_MARK.finditer(entity))
        if "".join(mark[0] for mark in marks) != entity:
            raise UserError(f"{where}: `Entity=` must hold marks such as `(e1-person-1`, `e1)` or `(e1-person-1)`.")
        for mark in marks:
            name = mark["closed"]
            if mark["fields"]:
                values = dict(zip(fields, mark["fields"].split("-"), strict=False))
                name = values.get("eid") or values.get("GRP")
                if not name:
                    raise UserError(f"{where}: a mention has no `eid` or `GRP`. Its fields are {'-'.join(fields)}.")
                self._open(name, values.get("head", ""), where)
            if mark["whole"] or mark["closed"]:
                self._close(name, where)

    def _open(self, name: str, head: str, where: str) -> None:
        """Start a mention at the latest node or, for a name such as `e1[2/3]`, start its next part."""
        part = _PART.fullmatch(name)
        chain = part["chain"] if part else name
        waiting = self._lacking_parts.setdefault(chain, [])
        if part and part["number"] != "1":
            if not waiting:
                raise UserError(f"{where}: the part {name} of a mention has no first part before it.")
            mention = waiting.pop()
            mention.head = head or mention.head
        else:
            mention = _Mention(chain=chain, where=where, head=head)
            self._mentions.append(mention)
        if part and part["number"] != part["of"]:
            waiting.append(mention)
        self._opened.setdefault(name, []).append((len(self._token_of_node) - 1, mention))

    def _close(self, name: str, where: str) -> None:
        """End the part of a mention that was last opened under this name, at the latest node."""
        if not self._opened.get(name):
            raise UserError(f"{where}: a mention of chain {name} is closed and was never opened.")
        first, mention = self._opened[name].pop()
        mention.nodes += range(first, len(self._token_of_node))

    def finish(self) -> Raw:
        """The document, with its mentions."""
        unfinished = [mention for stack in self._opened.values() for _, mention in stack]
        unfinished += [mention for waiting in self._lacking_parts.values() for mention in waiting]
        if unfinished:
            mention = unfinished[0]
            raise UserError(f"{mention.where}: a mention of chain {mention.chain} was opened and never closed.")
        raw = self.raw
        if all(parent < 0 for parent in raw.parents):
            raw.parents = []
        for mention in self._mentions:
            tokens = {token for node in mention.nodes if (token := self._token_of_node[node]) is not None}
            gaps = [token for token in range(min(tokens), max(tokens)) if token not in tokens]
            head = self._head(mention, tokens)
            raw.mark(min(tokens), max(tokens), mention.chain, mention.where, head=head, gaps=gaps)
        return raw

    def _head(self, mention: _Mention, tokens: set[int]) -> int | None:
        """The head that the file states or, as GUM states none, the first word whose parent is outside the mention."""
        if mention.head:
            if not mention.head.isdecimal() or not 1 <= int(mention.head) <= len(mention.nodes):
                raise UserError(
                    f"{mention.where}: the head '{mention.head}' is not the number of a word in its mention."
                )
            stated = self._token_of_node[mention.nodes[int(mention.head) - 1]]
            if stated is not None:
                return stated
        if not self.raw.parents:
            return None
        words = [token for token in sorted(tokens) if self.raw.tokens[token]]
        return next((word for word in words if self.raw.parents[word] not in tokens), min(tokens))


def lines(raw: Raw) -> Iterator[str]:
    """The lines of a document whose chains are named by numbers. Only words, parents and `Entity=` are filled in."""
    marks = bracket_marks((part for markable in raw.markables for part in _parts(markable)), raw.name)
    yield f"# newdoc id = {raw.name}"
    yield f"# global.Entity = {_USUAL_FIELDS}"
    for number, sentence in enumerate(raw.by_sentence(), 1):
        yield f"# sent_id = {raw.name}-{number}"
        yield "# text = " + " ".join(raw.tokens[token] or "_" for token in sentence)
        for position, token in enumerate(sentence, 1):
            parent = "_"
            if raw.parents:  # The format counts from 1 within the sentence, and gives the root the parent 0.
                parent = str(max(0, raw.parents[token] - sentence[0] + 1))
            entity = "Entity=" + "".join(marks[token]) if token in marks else "_"
            yield f"{position}\t{raw.tokens[token] or '_'}\t_\t_\t_\t_\t{parent}\t_\t_\t{entity}"
        yield ""


def _parts(markable: Markable) -> Iterator[Bracket]:
    """A bracket for each unbroken run of a mention's tokens."""
    tokens = range(markable.first, markable.last + 1)
    runs = [list(run) for is_gap, run in groupby(tokens, key=markable.gaps.__contains__) if not is_gap]
    words = [token for run in runs for token in run]
    # An opening mark's fields are the chain, its type, which is left empty, and the head.
    fields = f"--{words.index(markable.head) + 1}" if markable.head in words else ""
    for number, run in enumerate(runs, 1):
        name = f"e{markable.chain}" if len(runs) == 1 else f"e{markable.chain}[{number}/{len(runs)}]"
        yield Bracket(first=run[0], last=run[-1], name=name, opening=name + fields)
