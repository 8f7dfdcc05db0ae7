"""From prompts to token ids: always those of the whole string, with users' text kept as text."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import Any, TypeVar

from jinja2 import TemplateError
from transformers import AutoTokenizer

from bench_harness import BLANK, Choose, Generate, Likelihood, Prompt, Query, UserError
from bench_plugins.models.chat import messages
from bench_plugins.models.hf.loading import from_pretrained, position_limit
from bench_plugins.models.hf.options import TransformersOptions
from bench_plugins.models.hf.weights import Weights

T = TypeVar("T")
Ids = tuple[int, ...]

_WORDS = re.compile(r"(?<=\S)(?= \S)")
"""Where most tokenizers cut anyway: before a lone space."""
_PROBE = "Ann's  \"café\" cost $1,234.50... didn't it?\n\n Yes \tor no? Answer: 東京 (a) - b/c <d> 12 345 "
_AS_TEXT = "\U0010fffd"
"""Put inside a special token's spelling in a user's text, until the chat template has been applied."""


@dataclass(frozen=True, slots=True)
class Branches:
    """A prompt's ids up to where its spellings part, and for each option the distinct ids that follow."""

    stem: Ids
    options: tuple[tuple[Ids, ...], ...]

    def __len__(self) -> int:
        return len(self.stem) + max(len(ids) for spellings in self.options for ids in spellings)


@dataclass(frozen=True, slots=True)
class Cloze:
    """A prompt with one spelling's tokens masked."""

    ids: Ids
    start: int
    hidden: Ids


def shared_length(a: Sequence[int], b: Sequence[int]) -> int:
    """The length of the common prefix."""
    return bisect_left(range(1, min(len(a), len(b)) + 1), True, key=lambda n: a[:n] != b[:n])


class TextEncoder:
    def __init__(self, weights: Weights, options: TransformersOptions, *, family: str, chat: bool) -> None:
        self.tokenizer: Any = from_pretrained(AutoTokenizer, weights.source)
        self.limit = min(options.max_length or 10**9, position_limit(weights.config, self.tokenizer))
        self.pad: int = self.tokenizer.pad_token_id or 0
        self._options, self._family, self._chat = options, family, chat
        self.family = family
        added = self.tokenizer.added_tokens_decoder.values()
        specials = sorted({*self.tokenizer.all_special_tokens, *(x.content for x in added if x.special)}, key=len)
        self._special = re.compile(f"({'|'.join(map(re.escape, reversed(specials))) or '(?!)'})")
        wrapped, bare = self.tokenizer.encode("a"), self.tokenizer.encode("a", add_special_tokens=False)
        at = next(i for i in range(len(wrapped)) if wrapped[i : i + len(bare)] == bare)
        self._opening: Ids = tuple(wrapped[:at])
        # A chat template writes its own special tokens, and a causal model goes on from its prompt.
        self._before: Ids = () if chat else tuple(wrapped[:at])
        self._after: Ids = () if chat or family == "causal" else tuple(wrapped[at + len(bare) :])
        self._word = lru_cache(maxsize=100_000)(self._whole)
        self._words = lru_cache(maxsize=64)(self._piecewise)
        self._endings = lru_cache(maxsize=4096)(self._find_endings)
        probe = self.string(Prompt.of(_PROBE))
        has_cuts = getattr(getattr(self.tokenizer, "backend_tokenizer", None), "pre_tokenizer", None) is not None
        self._by_word = has_cuts and self._piecewise(probe) == self._whole(probe)

    def string(self, prompt: Prompt) -> str:
        if not self._chat:
            return prompt.text
        turns = messages(prompt, self._options)
        for turn in turns:
            turn["content"] = self._as_text(turn["content"])
        spaces = ""
        if turns[-1]["role"] == "assistant":
            reply = turns.pop()["content"]
            if words := reply.rstrip():
                turns.append({"role": "assistant", "content": words})
                spaces = reply[len(words) :]
        goes_on = turns[-1]["role"] == "assistant"
        try:
            settings = {"add_generation_prompt": not goes_on, "enable_thinking": self._options.thinking}
            text = self.tokenizer.apply_chat_template(turns, tokenize=False, continue_final_message=goes_on, **settings)
            return str(text) + spaces
        except TemplateError as error:
            raise UserError(f"the model's chat template refused the prompt: {error}") from error

    def _as_text(self, text: str) -> str:
        if not self._chat:
            return text
        return self._special.sub(lambda match: match[0][0] + _AS_TEXT + match[0][1:], text)

    def pair(self, query: Likelihood) -> tuple[Ids, Ids]:
        """The ids of the context and of the continuation, as lm-evaluation-harness splits them."""
        continuation = self._as_text(query.continuation)
        start = self._started(())
        if not query.prompt.text:
            targets = self._bare(continuation) if continuation else ()
            return start, self._opening + targets + self._after if query.rolling else targets
        text = self.string(query.prompt)
        stripped = text.rstrip()
        continuation = text[len(stripped) :] + continuation
        shared = min(len(query.prompt.preamble), len(stripped))
        context = self._bare(stripped, shared)
        opening = () if context[:1] == start else self._opening
        if self._family == "seq2seq":
            context += self._after
            targets = self._bare(continuation)
        else:
            whole = self._bare(stripped + continuation, shared)
            if len(whole) <= len(context):  # The continuation has merged into the context's last token.
                context = context[: shared_length(context, whole)]
            targets = whole[len(context) :]
        if query.continuation and not targets:
            raise UserError(f"the text {query.continuation!r} has no tokens for this model to score.")
        return self._started(opening + context), targets

    def _whole(self, text: str) -> Ids:
        if _AS_TEXT not in text:
            return tuple(self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=not self._chat))
        parts = enumerate(part.replace(_AS_TEXT, "") for part in self._special.split(text))
        encoded = (
            self.tokenizer.encode(part, add_special_tokens=False, split_special_tokens=i % 2 == 0) for i, part in parts
        )
        return tuple(chain.from_iterable(encoded))

    def _piecewise(self, text: str) -> Ids:
        return tuple(chain.from_iterable(map(self._word, _WORDS.split(text))))

    def _bare(self, text: str, shared: int = 0) -> Ids:
        """Word by word from a cache, which is far faster. The first `shared` characters recur in other prompts."""
        if not self._by_word:
            return self._whole(text)
        cut = self._last_cut(text, shared)
        return self._words(text[:cut]) + self._piecewise(text[cut:]) if cut else self._piecewise(text)

    def _last_cut(self, text: str, end: int) -> int:
        while self._by_word and (end := text.rfind(" ", 0, end)) > 0:
            if _WORDS.match(text, end):
                return end
        return 0

    def ids(self, prompt: Prompt) -> Ids:
        return self._started(self._before + self._bare(self.string(prompt), len(prompt.preamble)) + self._after)

    def _started(self, ids: Ids) -> Ids:
        start = self.tokenizer.bos_token_id if self.tokenizer.bos_token_id is not None else self.tokenizer.eos_token_id
        return ids or (start,)

    def spelt(self, spelling: str) -> str:
        """An answer that starts a turn or a sequence has no leading space."""
        return spelling.lstrip(" ") if self._chat or self._family == "seq2seq" else spelling

    def answer_ids(self, text: str) -> Ids:
        return self._bare(self.spelt(text))

    def _find_endings(self, tail: str, spellings: tuple[tuple[str, ...], ...], goes_on: bool = False) -> Branches:
        start = self._whole(tail)
        wholes = [[self._whole(tail + (s if goes_on else self.spelt(s))) for s in option] for option in spellings]
        for option, encoded in zip(spellings, wholes, strict=True):
            if start in encoded:
                raise UserError(f"the option {option[encoded.index(start)]!r} has no tokens for this model to score.")
        stem = min(min(shared_length(start, ids), max(0, len(ids) - 1)) for option in wholes for ids in option)
        return Branches(start[:stem], tuple(tuple(dict.fromkeys(ids[stem:] for ids in option)) for option in wholes))

    def branches(self, prompt: Prompt, spellings: tuple[tuple[str, ...], ...]) -> Branches:
        """For a causal model, a token may span the join, so the stem can stop short of the prompt's end."""
        if self._family == "seq2seq":
            return Branches(self.ids(prompt), self._endings("", spellings).options)
        text = self.string(prompt)
        cut = self._last_cut(text, len(text))
        ending = self._endings(text[cut:], spellings, bool(prompt.turns()[1].strip()))
        head = self._bare(text[:cut], min(cut, len(prompt.preamble))) if cut else ()
        return Branches(self._started(self._before + head + ending.stem), ending.options)

    def spans(self, text: str) -> tuple[Ids, list[tuple[int, int]]]:
        """Ids with each one's characters. Special tokens have none."""
        encoded = self.tokenizer(text, split_special_tokens=True, return_offsets_mapping=True)
        return tuple(encoded["input_ids"]), encoded["offset_mapping"]

    def cloze(self, prompt: Prompt, spelling: str) -> Cloze:
        """Without a blank, the answer goes at the end."""
        at = prompt.segments.index(BLANK) if BLANK in prompt.segments else len(prompt.segments)
        left, right = (
            replace(prompt, segments=prompt.segments[:at]).text,
            Prompt(segments=prompt.segments[at + 1 :]).text,
        )
        left = left.removesuffix(" ") if spelling.startswith(" ") else left
        ids, offsets = self.spans(left + spelling + right)
        inside = [i for i, (start, end) in enumerate(offsets) if end > len(left) and start < len(left + spelling)]
        if not inside:
            raise UserError(f"the option {spelling!r} has no tokens for a masked model to score.")
        start, end = inside[0], inside[-1] + 1
        return Cloze(ids[:start] + (self.tokenizer.mask_token_id,) * (end - start) + ids[end:], start, ids[start:end])

    def fitted(self, prompt: Prompt, encode: Callable[[Prompt], T], size: Callable[[T], int]) -> tuple[T, Prompt]:
        """The encoding of the prompt after the fewest cuts that make it fit, and that prompt."""
        if size(encoded := encode(prompt)) <= self.limit:
            return encoded, prompt
        cuts = range(prompt.possible_cuts + 1)
        fewest = bisect_left(cuts, True, lo=1, key=lambda n: size(encode(prompt.shortened(n))) <= self.limit)
        if fewest == len(cuts):
            raise UserError(
                f"a prompt and its answer do not fit in {self.limit} tokens even without shots and context. It ends: "
                f"{prompt.question[-80:]!r}. Only inputs named `context` or `text` can be cut."
            )
        return encode(shorter := prompt.shortened(fewest)), shorter

    def room(self, query: Generate) -> int:
        return self._options.max_new_tokens or query.max_new_tokens + (1024 if self._options.thinking else 0)

    def encode(self, query: Query) -> tuple[Any, Prompt]:
        """`Branches` or a masked LM's `Cloze`s for options, and else ids; with the prompt that they are of."""
        if not isinstance(query, Choose):
            room = self.room(query) if isinstance(query, Generate) and self._family == "causal" else 0
            return self.fitted(query.prompt, self.ids, lambda ids: len(ids) + room)
        spellings = tuple(choice.spellings for choice in query.options)
        if self._family in ("causal", "seq2seq"):
            size: Callable[[Branches], int] = len if self._family == "causal" else lambda branches: len(branches.stem)
            return self.fitted(query.prompt, lambda prompt: self.branches(prompt, spellings), size)
        return self.fitted(
            query.prompt,
            lambda prompt: [list(dict.fromkeys(self.cloze(prompt, s) for s in option)) for option in spellings],
            lambda options: max(len(cloze.ids) for option in options for cloze in option),
        )

    def render(self, query: Query) -> Query:
        if isinstance(query, Likelihood) and not query.prompt.text:
            return query
        prompt = query.prompt if isinstance(query, Likelihood) else self.encode(query)[1]
        if self.tokenizer.mask_token and self._family in ("masked", "encoder") and isinstance(query, Choose):
            segments = (
                prompt.segments if BLANK in prompt.segments else (*prompt.segments, *Prompt.of(" ").segments, BLANK)
            )
            masked = (replace(s, text=self.tokenizer.mask_token) if s == BLANK else s for s in segments)
            prompt = replace(prompt, segments=tuple(masked))
        return replace(query, prompt=Prompt.of(self.string(prompt).replace(_AS_TEXT, "")))
