"""`openai:NAME`: any OpenAI-compatible server."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import islice
from typing import Any

from bench_harness import Answer, Choose, Context, Generate, Model, Prompt, Query, UserError, import_extra
from bench_plugins.models.chat import messages, up_to_stop
from bench_plugins.models.served.http import Server, TooLong
from bench_plugins.models.served.options import OpenAiOptions

TOKENS_FOR_AN_OPTION = 16


class OpenAi(Model):
    kinds = frozenset({Choose, Generate})

    def __init__(self, options: OpenAiOptions, context: Context) -> None:
        import_extra("httpx", extra="http")
        if options.system and not options.chat:
            raise UserError("model.system needs model.chat=true.")
        try:
            self._extra: dict[str, Any] = {**json.loads(options.extra)}
        except (ValueError, TypeError) as error:
            raise UserError('model.extra must be a JSON object, such as {"top_p": 0.9}.') from error
        self._options, self._name = options, context.argument
        self.traits = frozenset({"causal", "chat"} if options.chat else {"causal"})

    def fingerprint(self) -> Mapping[str, Any]:
        return {"model": self._name}

    def describe(self) -> Mapping[str, Any]:
        return {"family": "served", "chat": self._options.chat}

    def render(self, query: Query) -> Query:
        if not self._options.chat:
            return query
        turns = (f"{turn['role']}: {turn['content']}" for turn in messages(query.prompt, self._options))
        return replace(query, prompt=Prompt.of("\n".join(turns)))

    def answer(self, queries: Sequence[Query]) -> Iterator[tuple[int, Answer]]:
        """When a request fails for good, those under way are still answered, and so cached, before the error."""
        waiting, failure = enumerate(queries), None
        running: dict[Future[Answer], int] = {}
        server, pool = Server(self._options), ThreadPoolExecutor(self._options.concurrency)
        try:
            while True:
                for i, query in islice(waiting, 0 if failure else self._options.concurrency - len(running)):
                    running[pool.submit(self._ask, server, query)] = i
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    i = running.pop(future)
                    if error := future.exception():
                        failure = failure or error
                        server.stopping.set()
                    else:
                        yield i, future.result()
        finally:
            server.close()
            pool.shutdown(wait=False)
        if failure:
            raise failure

    def _ask(self, server: Server, query: Query) -> Answer:
        """Only the server knows what fits, so a prompt that it refuses loses a shot, or a quarter of its context."""
        prompt, cuts = query.prompt, 0
        while True:
            try:
                reply = server.post(
                    "chat/completions" if self._options.chat else "completions", self._body(query, prompt)
                )
                return replace(self._read(query, reply), truncated=cuts > 0)
            except TooLong:
                if cuts == query.prompt.possible_cuts:
                    raise
                cuts += 1 if prompt.shots else math.ceil(prompt.possible_cuts / 4)
                prompt = query.prompt.shortened(cuts)

    def _stop(self, query: Generate) -> tuple[str, ...]:
        return query.stop if self._options.stop is None else self._options.stop

    def _body(self, query: Query, prompt: Prompt) -> dict[str, Any]:
        options = self._options
        body: dict[str, Any] = {"model": self._name, "temperature": 0}
        body |= {"messages": messages(prompt, options)} if options.chat else {"prompt": prompt.text}
        if isinstance(query, Generate):
            body |= {"max_tokens": options.max_new_tokens or query.max_new_tokens, "temperature": options.temperature}
            body |= {"seed": query.seed % 2**31} if options.temperature else {}
            body |= {"stop": self._stop(query)[:4]} if self._stop(query) else {}  # OpenAI takes four at most.
        elif options.read == "text":
            body["max_tokens"] = options.max_new_tokens or TOKENS_FOR_AN_OPTION
        elif options.chat:
            body |= {"max_tokens": 1, "logprobs": True, "top_logprobs": options.top_logprobs or 20}
        else:
            body |= {"max_tokens": 1, "logprobs": options.top_logprobs or 5}
        return body | self._extra

    def _read(self, query: Query, reply: Mapping[str, Any]) -> Answer:
        choice, counts = reply["choices"][0], reply.get("usage") or {}
        usage = {name: int(counts[name]) for name in ("prompt_tokens", "completion_tokens") if name in counts}
        text = (choice["message"].get("content") if "message" in choice else choice.get("text")) or ""
        if isinstance(query, Generate):
            return Answer(text=up_to_stop(text, self._stop(query)), usage=usage)
        assert isinstance(query, Choose)
        if self._options.read == "text":
            return Answer(text=text, logprobs=_from_text(query, text), usage=usage)
        return Answer(logprobs=self._from_tokens(query, _first_tokens(choice)), usage=usage)

    def _from_tokens(self, query: Choose, tokens: list[tuple[str, float]]) -> list[float | None]:
        """An option is scored by the tokens that spell it whole. One that the server did not list gets `None`."""
        if query.temperature != 1 or (query.top_k or 0) > len(tokens):
            raise UserError(f"the server lists {len(tokens)} tokens: too few to apply this temperature or top-k to.")
        if query.top_k:
            tokens = sorted(tokens, key=lambda token: -token[1])[: query.top_k]
            tokens = [(token, value - math.log(sum(math.exp(v) for _, v in tokens))) for token, value in tokens]
        logprobs: list[float | None] = []
        for option in query.options:
            if all(" " in spelling.strip() for spelling in option.spellings):
                raise UserError(f"a server scores one token, and '{option.name}' has more. Use -o model.read=text.")
            spellings = {spelling.lstrip(" ") if self._options.chat else spelling for spelling in option.spellings}
            total = sum(math.exp(value) for token, value in tokens if token in spellings)
            logprobs.append(math.log(total) if total else None)
        return logprobs


def _first_tokens(choice: Mapping[str, Any]) -> list[tuple[str, float]]:
    """The likeliest first tokens, from either shape of reply."""
    given = choice.get("logprobs") or {}
    if given.get("content") and given["content"][0].get("top_logprobs"):
        return [(entry["token"], entry["logprob"]) for entry in given["content"][0]["top_logprobs"]]
    if given.get("top_logprobs") and given["top_logprobs"][0]:
        return list(given["top_logprobs"][0].items())
    raise UserError("the server's reply has no log-probabilities. To read answers from text, use -o model.read=text.")


def _from_text(query: Choose, text: str) -> list[float | None]:
    """The longest spelling that the text starts with, as a whole word, is certain."""
    text = text.lstrip(" \n\"'*").casefold()
    spellings = [(s.strip().casefold(), n) for n, option in enumerate(query.options) for s in option.spellings]
    found = [(len(s), n) for s, n in spellings if text.startswith(s) and not text[len(s) : len(s) + 1].isalnum()]
    return [0.0 if found and max(found)[1] == n else None for n in range(len(query.options))]
