"""Causal models: through the trie where that is exact, and in plain batches elsewhere."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from random import Random
from typing import Any

import torch
from transformers import AutoModelForCausalLM, GenerationConfig

from bench_harness import Answer, Choose, Generate, Lesson, Likelihood, log
from bench_plugins.models.hf.choosing import Choosing
from bench_plugins.models.hf.engine import Answers, Engine, Sample, target_text
from bench_plugins.models.hf.likelihood import Scoring, lesson_window
from bench_plugins.models.hf.loading import is_out_of_memory
from bench_plugins.models.hf.text import Ids, shared_length
from bench_plugins.models.hf.trie import Attention, Pack, Piece, Span, Trie
from bench_plugins.models.hf.writing import Writing, advance, end_tokens

LONGEST_PROBE = 600
"""A window longer than this is too dear to probe, so prompts that pass it go the plain way."""
ROWS_WRITING = 48
Reads = Iterator[tuple[int, torch.Tensor]]


class Causal(Engine):
    auto = AutoModelForCausalLM
    _no_cache = {"use_cache": False}

    def describe(self) -> dict[str, Any]:
        probed = {"shared_prefixes": self._exact_up_to > 0} if "_exact_up_to" in self.__dict__ else {}
        return super().describe() | probed

    @property
    def _pack(self) -> int:
        """New nodes in a pass. Each attends over the whole pack, so a pack is smaller than a plain batch."""
        return (
            self.tokens
            if self.options.batch_tokens
            else max(1, self.tokens // (6 if self.device.type == "cpu" else 16))
        )

    @cached_property
    def _attention(self) -> Attention | None:
        return Attention.of(self.network) if self.options.share_prefixes else None

    @cached_property
    def _exact_up_to(self) -> int:
        """The longest sequence for the trie, once it has agreed with plain batches on a branching probe."""
        if (attention := self._attention) is None:
            return 0
        window, rng = attention.window or 0, Random(0)
        length = min(24 + (window if window <= LONGEST_PROBE else 0), self.text.limit, attention.exact_up_to)
        trunk, twig = (tuple(rng.choices(range(min(1000, len(self.text.tokenizer))), k=length)) for _ in range(2))
        probe = sorted({trunk, trunk[: length // 2], trunk[:-3] + twig[:3], trunk[:2] + twig[: min(12, length - 2)]})
        try:
            shared, plain = (
                torch.stack([logits for _, logits in sorted(reads, key=lambda read: read[0])]).float().log_softmax(1)
                for reads in (self._read_shared(probe), self._read_plain(probe))
            )
            tolerance = 2e-4 if self.network.dtype == torch.float32 else 0.05
            exact = bool((shared - plain).abs().mean() < tolerance * plain.std())
        except Exception as error:  # A network that cannot take a mask of its own fails in its own way.
            if is_out_of_memory(error):
                raise
            exact = False
        if not exact:
            log.info("shared prefixes are not exact for this model, so it runs in plain batches")
            return 0
        return min(attention.exact_up_to, window if window > LONGEST_PROBE else 10**9)

    def answer(self, queries: Sequence[Any]) -> Answers:
        if isinstance(queries[0], Likelihood):
            return self._score(queries)
        return self._choose(queries) if isinstance(queries[0], Choose) else self._generate(queries)

    def _choose(self, queries: Sequence[Choose]) -> Answers:
        readers: dict[Ids, list[tuple[int, Choosing, Ids]]] = {}
        for i, query in enumerate(queries):
            branches, prompt = self.text.encode(query)
            choosing = Choosing(query, branches, truncated=prompt is not query.prompt)
            for prefix in choosing.prefixes:
                readers.setdefault(choosing.stem + prefix, []).append((i, choosing, prefix))
        for sequence, logits in self.read(list(readers)):
            for i, choosing, prefix in readers[sequence]:
                if answer := choosing.read(prefix, logits):
                    yield i, answer

    def read(self, sequences: Sequence[Ids]) -> Iterator[tuple[Ids, torch.Tensor]]:
        """The logits that follow each of some distinct sequences."""
        for shares, read in ((True, self._read_shared), (False, self._read_plain)):
            part = sorted(ids for ids in sequences if (len(ids) <= self._exact_up_to) == shares)
            yield from ((part[i], logits) for i, logits in read(part))

    def _read_shared(self, sequences: Sequence[Ids]) -> Reads:
        done, trie = 0, None
        while done < len(sequences):
            assert self._attention
            trie = Trie(self, self._attention) if trie is None else trie
            try:
                with torch.inference_mode():
                    logits, _ = trie.grow(sequences, done, self._pack)
                    trie.prune(sequences[min(done + len(logits), len(sequences) - 1)])
            except (RuntimeError, MemoryError) as error:
                self.shrink(error, self.tokens if self._pack > 1 else 0)
                trie = None
                continue
            yield from enumerate(logits, done)
            done += len(logits)

    def _read_plain(self, sequences: Sequence[Ids]) -> Reads:
        rows: list[list[int]] = []  # A sequence that starts the next is read from that one's row.
        for i in reversed(range(len(sequences))):
            if not rows or sequences[rows[-1][0]][: len(sequences[i])] != sequences[i]:
                rows.append([])
            rows[-1].append(i)

        def work(batch: list[int]) -> Reads:
            ids, mask = self.padded([sequences[rows[r][0]] for r in batch])
            with self.reading([(n, len(sequences[i]) - 1) for n, r in enumerate(batch) for i in rows[r]]):
                logits = self.network(input_ids=ids, attention_mask=mask, use_cache=False).logits[0]
            return zip([i for r in batch for i in rows[r]], logits, strict=True)

        return self.in_batches([len(sequences[row[0]]) for row in rows], work)

    def _score(self, queries: Sequence[Likelihood]) -> Answers:
        scorings = [Scoring(query, self.text) for query in queries]
        readers: dict[Span, list[tuple[int, Ids]]] = {}
        for i, scoring in enumerate(scorings):
            if scoring.done:
                yield i, scoring.answer()
            for window in scoring.windows:
                span = Span(window.context + window.targets[:-1], len(window.context) - 1)
                readers.setdefault(span, []).append((i, window.targets))
        shared = sorted(span for span in readers if len(span.ids) <= self._exact_up_to)
        plain = [span for span in readers if len(span.ids) > self._exact_up_to]
        for spans, read in ((shared, self._spans_shared), (plain, self._spans_plain)):
            for piece in read(spans):
                logprobs = piece.logits.float().log_softmax(1)
                for i, targets in readers[spans[piece.span]]:
                    scorings[i].read(logprobs, targets[piece.offset : piece.offset + len(logprobs)])
                    if scorings[i].done:
                        yield i, scorings[i].answer()

    def _spans_shared(self, spans: Sequence[Span]) -> Iterator[Piece]:
        done = 0
        offset = 0
        trie = None
        while done < len(spans):
            assert self._attention
            if trie is None:
                trie = Trie(self, self._attention)
            try:
                with torch.inference_mode():
                    pieces = trie.grow_spans(spans, done, offset, self._pack)
                    last = pieces[-1]
                    reads = last.offset + len(last.logits)
                    is_whole = spans[last.span].first + reads == len(spans[last.span].ids)
                    following = last.span + 1 if is_whole else last.span
                    trie.prune(spans[min(following, len(spans) - 1)].ids)
            except (RuntimeError, MemoryError) as error:
                self.shrink(error, self.tokens if self._pack > 1 else 0)
                trie = None
                continue
            yield from (piece for piece in pieces if len(piece.logits))
            done = following
            offset = 0 if is_whole else reads

    def _spans_plain(self, spans: Sequence[Span]) -> Iterator[Piece]:
        def work(batch: list[int]) -> list[Piece]:
            samples = [Sample(spans[i].ids, spans[i].ids[spans[i].first :], spans[i].first) for i in batch]
            blocks = self.logits(samples).split([len(sample.targets) for sample in samples])
            return [Piece(i, 0, block) for i, block in zip(batch, blocks, strict=True)]

        return self.in_batches([len(span.ids) for span in spans], work)

    def _generate(self, queries: Sequence[Generate]) -> Answers:
        writings = [Writing(query, self) for query in queries]
        shared = [i for i, writing in enumerate(writings) if len(writing.ids) + writing.room <= self._exact_up_to]
        plain = sorted(set(range(len(writings))) - set(shared))
        shared.sort(key=lambda i: writings[i].ids)
        done, trie = 0, None
        while done < len(shared):
            assert self._attention
            trie = Trie(self, self._attention) if trie is None else trie
            batch = self._writing_together(
                [writings[i] for i in shared[done : done + (self.options.batch_size or ROWS_WRITING)]]
            )
            try:
                with torch.inference_mode():
                    self._write_shared(batch, trie)
                    trie.prune(writings[shared[min(done + len(batch), len(shared) - 1)]].ids)
            except (RuntimeError, MemoryError) as error:
                self.shrink(error, self.tokens if self._pack > 1 else 0)
                trie = None
                continue
            yield from ((i, writing.answer()) for i, writing in zip(shared[done:], batch, strict=False))
            done += len(batch)

        def work(batch: list[int]) -> Iterator[tuple[int, Answer]]:
            self._write_plain([writings[plain[n]] for n in batch])
            return ((plain[n], writings[plain[n]].answer()) for n in batch)

        yield from self.in_batches([len(writings[i].ids) + writings[i].room for i in plain], work, scale=2)

    def _writing_together(self, writings: list[Writing]) -> list[Writing]:
        """The first few, whose nodes and answers stay within twelve packs."""
        nodes = writings[0].room
        for n in range(1, len(writings)):
            nodes += len(writings[n].ids) - shared_length(writings[n - 1].ids, writings[n].ids) + writings[n].room
            if nodes > 12 * self._pack:
                return writings[:n]
        return writings

    def _write_shared(self, writings: list[Writing], trie: Trie) -> None:
        prompts, ends = sorted({writing.ids for writing in writings}), end_tokens(self)
        grown: list[tuple[torch.Tensor, list[int]]] = []
        while len(grown) < len(prompts):
            grown += zip(*trie.grow(prompts, len(grown), self._pack), strict=True)
        for writing in writings:
            writing.restart()
        starts = [grown[prompts.index(writing.ids)] for writing in writings]
        logits, paths = torch.stack([row for row, _ in starts]), [path for _, path in starts]
        while True:
            rows = [
                row for row in zip(writings, paths, advance(writings, logits, ends), strict=True) if not row[0].done
            ]
            if not rows:
                return
            pack = Pack(len(trie))
            writings, paths = [row[0] for row in rows], [pack.add(path, [token], read=True) for _, path, token in rows]
            logits = trie.forward(pack)

    def _write_plain(self, writings: list[Writing]) -> None:
        """The network's own loop knows how to carry its state. The tokens are still our choice."""
        ends = end_tokens(self)
        for writing in writings:
            writing.restart()

        def pick(ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            tokens = torch.tensor(advance(writings, logits, ends), device=logits.device)
            return torch.full_like(logits, -torch.inf).scatter_(1, tokens[:, None], 0)

        def finished(ids: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
            return torch.tensor([writing.done for writing in writings], device=ids.device)

        ids, mask = (tensor.flip(1) for tensor in self.padded([writing.ids[::-1] for writing in writings]))
        own, room = self.network.generation_config, max(writing.room for writing in writings)
        self.network.generation_config = GenerationConfig(max_new_tokens=room, pad_token_id=self.text.pad)
        try:
            self.network.generate(
                input_ids=ids, attention_mask=mask, logits_processor=[pick], stopping_criteria=[finished]
            )
        finally:
            self.network.generation_config = own

    def sample(self, lesson: Lesson) -> Sample:
        """The loss is on the target only."""
        if isinstance(lesson.query, Likelihood):
            window = lesson_window(lesson, self.text)
            return Sample(window.context + window.targets[:-1], window.targets, len(window.context) - 1)
        end = tuple(end_tokens(self)[:1]) if isinstance(lesson.query, Generate) else ()
        spelling = ((target_text(lesson),),)
        branches, _ = self.text.fitted(lesson.query.prompt, lambda prompt: self.text.branches(prompt, spelling), len)
        targets = branches.options[0][0] + end
        return Sample(branches.stem + targets[:-1], targets, len(branches.stem) - 1)
