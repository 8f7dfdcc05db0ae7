"""`corenlp`: the Multi-Pass Sieve (`dcoref`) on a server that the user starts. It finds its own mentions."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from bench_harness import Answer, Classify, Context, Document, Model, Query, UserError, import_extra
from bench_plugins.models.coref.options import CoreNlpOptions
from bench_plugins.models.coref.rules import pair_of, scored

PROPERTIES = {
    "annotators": "tokenize,ssplit,pos,lemma,ner,parse,dcoref",
    "tokenize.whitespace": "true",
    "ssplit.eolonly": "true",
    "outputFormat": "json",
}
START = "Start one with `java -mx8g -cp '*' edu.stanford.nlp.pipeline.StanfordCoreNLPServer`, or set model.url."


class CoreNlp(Model):
    """Nothing says which models a server has loaded, so its answers are not cached."""

    kinds = frozenset({Classify})
    inputs = ("a", "b")

    def __init__(self, options: CoreNlpOptions, context: Context) -> None:
        self._options, self._httpx = options, import_extra("httpx", extra="http")

    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        chains: dict[Document, dict[int, set[str]]] = {}
        with self._httpx.Client(timeout=self._options.timeout + 1) as client:
            for i, query in enumerate(queries):
                a, b = pair_of(query)
                if a.document not in chains:
                    chains[a.document] = self._chains(client, a.document)
                found = chains[a.document]
                yield i, scored(query, bool(found.get(a.index, set()) & found.get(b.index, set())))

    def _chains(self, client: Any, document: Document) -> dict[int, set[str]]:
        """The chains that each gold mention is in. The server drops blank tokens and splits at white space."""
        written = {i: "\u00a0".join(token.split()) for i, token in enumerate(document.tokens) if token.split()}
        lines = [list(line) for _, line in groupby(written, key=document.sentences.__getitem__)]
        reply = self._post(client, document, "\n".join(" ".join(written[i] for i in line) for line in lines))
        chains: dict[int, set[str]] = {}
        try:
            content = reply.json()
            if [len(sentence["tokens"]) for sentence in content["sentences"]] != list(map(len, lines)):
                raise UserError(f"CoreNLP tokenised {document.id} anew, so its mentions cannot be aligned.")
            for chain, mentions in content["corefs"].items():
                for m in mentions:
                    line = lines[m["sentNum"] - 1]
                    if (index := document.align(line[m["startIndex"] - 1], line[m["endIndex"] - 2])) is not None:
                        chains.setdefault(index, set()).add(chain)
        except (ValueError, LookupError, TypeError) as error:
            raise UserError(f"the reply of {self._options.url} for {document.id} is not CoreNLP's JSON.") from error
        return chains

    def _post(self, client: Any, document: Document, text: str) -> Any:
        url, timeout = self._options.url, self._options.timeout
        properties = json.dumps({**PROPERTIES, "timeout": str(round(1000 * timeout))})
        headers = {"Content-Type": "text/plain; charset=utf-8"}  # Without it the body is URL-decoded.
        try:
            reply = client.post(url, params={"properties": properties}, content=text.encode(), headers=headers)
        except self._httpx.TimeoutException as error:
            raise UserError(f"CoreNLP took over {timeout:g} s on {document.id}. Raise model.timeout.") from error
        except (self._httpx.HTTPError, self._httpx.InvalidURL) as error:
            raise UserError(f"no CoreNLP server answers at {url} ({error}). {START}") from error
        if reply.status_code != 200:
            raise UserError(
                f"CoreNLP refused {document.id} with status {reply.status_code}: {reply.text.strip()[:200]} "
                "It needs its English models, a long enough model.timeout and a large enough -maxCharLength."
            )
        return reply
