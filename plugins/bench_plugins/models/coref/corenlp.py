"""`corenlp`: the Multi-Pass Sieve (`dcoref`) on a server that the user starts. It finds its own mentions."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from typing_extensions import override

from bench_harness import Annotate, Answer, Classify, Context, Document, Model, Query, UserError, import_extra
from bench_plugins.models.coref.options import CoreNlpOptions
from bench_plugins.models.coref.pair_queries import pair_of, scored
from bench_plugins.scopes import documents_of

PROPERTIES = {
    "annotators": "tokenize,ssplit,pos,lemma,ner,parse,dcoref",
    "tokenize.whitespace": "true",
    "ssplit.eolonly": "true",
    "outputFormat": "json",
}
PARSERS = {
    "server": {},
    "pcfg": {"parse.model": "edu/stanford/nlp/models/lexparser/englishPCFG.ser.gz"},
    "shift-reduce": {"parse.model": "edu/stanford/nlp/models/srparser/englishSR.ser.gz"},
}
HOW_TO_START = "Start one as docs/served.md says, or set model.url."


class _FoundMention(NamedTuple):
    """A mention that CoreNLP found, in the document's token positions."""

    first: int
    last: int
    head: int


class CoreNlp(Model):
    """Sends one request for each document. Nothing says which models a server has, so answers are not cached."""

    kinds = frozenset({Classify, Annotate})
    traits = frozenset({"ignores-group"})

    def __init__(self, options: CoreNlpOptions, context: Context) -> None:
        self._options = options
        self._httpx = import_extra("httpx", extra="http")
        self._has_answered = False

    @override
    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        memberships: dict[Document, list[set[int]]] = {}
        with self._httpx.Client() as client:
            for position, query in enumerate(queries):
                if isinstance(query, Annotate):
                    yield position, Answer(data=self._structure(client, documents_of(query.item)))
                    continue
                a, b = pair_of(query)
                if a.document not in memberships:
                    memberships[a.document] = _memberships(a.document, self._chains(client, a.document))
                chains = memberships[a.document]
                yield position, scored(query, bool(chains[a.index] & chains[b.index]))

    def _structure(self, client: Any, documents: Sequence[Document]) -> dict[str, Any]:
        """CoreNLP's own mentions and chains. Where mentions are given, those are grouped by its chains instead."""
        is_given_mentions = any(document.mentions for document in documents)
        chains = []
        for document in documents:
            found = self._chains(client, document)
            if is_given_mentions:
                chains += _given_mentions_by_chain(document, found)
            else:
                chains += [[[document.id, *mention] for mention in chain] for chain in found]
        return {"chains": chains}

    def _chains(self, client: Any, document: Document) -> list[list[_FoundMention]]:
        """The chains that the server finds in a document.

        The server drops blank tokens and splits the others at white space. Blank tokens are therefore not sent, and the
        white space within a token is sent as a no-break space.
        """
        written = {i: "\u00a0".join(token.split()) for i, token in enumerate(document.tokens) if token.split()}
        lines = [list(line) for _, line in groupby(written, key=document.sentences.__getitem__)]
        if not lines:
            return []
        text = "\n".join(" ".join(written[i] for i in line) for line in lines)
        reply = self._post(client, document, text)
        try:
            content = reply.json()
            if [len(sentence["tokens"]) for sentence in content["sentences"]] != list(map(len, lines)):
                raise UserError(f"CoreNLP tokenised {document.id} anew, so its mentions cannot be aligned.")
            return [[_found(mention, lines) for mention in chain] for chain in content["corefs"].values()]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise UserError(f"the reply of {self._options.url} for {document.id} is not CoreNLP's JSON.") from error

    def _post(self, client: Any, document: Document, text: str) -> Any:
        url = self._options.url
        timeout = self._options.timeout
        settings = {**PROPERTIES, **PARSERS[self._options.parser], "timeout": str(round(1000 * timeout))}
        if not self._options.fine_types:
            settings["ner.applyFineGrained"] = "false"
        properties = json.dumps(settings)
        headers = {"Content-Type": "text/plain; charset=utf-8"}  # Without it the body is URL-decoded.
        # A server loads its models on the first request, before its own timer starts.
        patience = timeout + 1 if self._has_answered else 3 * timeout + 1
        try:
            reply = client.post(
                url, params={"properties": properties}, content=text.encode(), headers=headers, timeout=patience
            )
        except self._httpx.TimeoutException as error:
            raise UserError(f"CoreNLP took over {timeout:g} s on {document.id}. Raise model.timeout.") from error
        except (self._httpx.HTTPError, self._httpx.InvalidURL) as error:
            raise UserError(f"no CoreNLP server answers at {url} ({error}). {HOW_TO_START}") from error
        if reply.status_code != 200:
            raise UserError(
                f"CoreNLP refused {document.id} with status {reply.status_code}: {reply.text.strip()[:200]} "
                "It needs its English models, a long enough model.timeout and a large enough -maxCharLength."
            )
        self._has_answered = True
        return reply


def _found(mention: dict[str, int], lines: Sequence[Sequence[int]]) -> _FoundMention:
    """A mention of the reply. CoreNLP counts sentences and tokens from 1, and its `endIndex` is past the mention."""
    line = lines[mention["sentNum"] - 1]
    first = line[mention["startIndex"] - 1]
    last = line[mention["endIndex"] - 2]
    head = line[mention["headIndex"] - 1] if "headIndex" in mention else last
    return _FoundMention(first, last, head if first <= head <= last else last)


def _memberships(document: Document, chains: Sequence[Sequence[_FoundMention]]) -> list[set[int]]:
    """For each given mention, the chains that have a mention which aligns with it."""
    exact = {(span.first, span.last): index for index, span in enumerate(document.mentions)}
    memberships: list[set[int]] = [set() for _ in document.mentions]
    for number, chain in enumerate(chains):
        for first, last, _ in chain:
            index = exact[first, last] if (first, last) in exact else document.align(first, last)
            if index is not None:
                memberships[index].add(number)
    return memberships


def _given_mentions_by_chain(document: Document, chains: Sequence[Sequence[_FoundMention]]) -> list[list[list[Any]]]:
    """The given mentions, grouped by CoreNLP's chains.

    A mention goes to the chain that has exactly its span. Failing that, it goes to the longest chain that aligns with
    it, or stands alone.
    """
    exact = {(found.first, found.last): number for number, chain in enumerate(chains) for found in chain}
    grouped: dict[int, list[list[Any]]] = {}
    for index, (span, numbers) in enumerate(zip(document.mentions, _memberships(document, chains), strict=True)):
        longest = max(sorted(numbers), key=lambda number: len(chains[number]), default=-1 - index)
        chain = exact.get((span.first, span.last), longest)
        grouped.setdefault(chain, []).append([document.id, span.first, span.last])
    return list(grouped.values())
