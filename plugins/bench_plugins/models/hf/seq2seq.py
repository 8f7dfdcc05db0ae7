"""Sequence-to-sequence models. A prompt is encoded once, whatever its options."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM
from transformers.modeling_outputs import BaseModelOutput

from bench_harness import Choose, Generate, Lesson, Likelihood
from bench_plugins.models.hf.choosing import Choosing
from bench_plugins.models.hf.engine import Answers, Engine, Sample, target_text
from bench_plugins.models.hf.likelihood import Scoring, lesson_window
from bench_plugins.models.hf.text import Ids
from bench_plugins.models.hf.writing import Writing, advance, end_tokens

DECODER_SCALE = 8
"""The decoder reads all its weights for each token, so it takes batches this many times the encoder's."""
TEXTS_TOGETHER = 8


class Seq2Seq(Engine):
    auto = AutoModelForSeq2SeqLM

    @property
    def _start(self) -> Ids:
        settings = self.network.generation_config
        start = settings.decoder_start_token_id
        forced = settings.forced_bos_token_id  # BART's answers begin with a token of their own.
        return (
            self.network.config.decoder_start_token_id if start is None else start,
            *([] if forced is None else [forced]),
        )

    def _encode(self, prompts: Sequence[Ids]) -> tuple[torch.Tensor, torch.Tensor]:
        """States and their mask, for prompts that come longest first."""
        ids, mask = self.padded(prompts)
        step, states = max(1, self.tokens // ids.shape[1]), []
        for row in range(0, len(prompts), step):
            part = (slice(row, row + step), slice(len(prompts[row])))
            hidden = self.network.get_encoder()(input_ids=ids[part], attention_mask=mask[part]).last_hidden_state
            states.append(torch.nn.functional.pad(hidden, (0, 0, 0, ids.shape[1] - hidden.shape[1])))
        return torch.cat(states), mask

    def _decode(self, states: Any, mask: torch.Tensor, rows: Sequence[Ids], **settings: Any) -> Any:
        encoded = BaseModelOutput(last_hidden_state=states)
        return self.network(
            encoder_outputs=encoded, attention_mask=mask, decoder_input_ids=self.padded(rows)[0], **settings
        )

    def answer(self, queries: Sequence[Any]) -> Answers:
        if isinstance(queries[0], Likelihood):
            return self._score(queries)
        return self._choose(queries) if isinstance(queries[0], Choose) else self._generate(queries)

    def _choose(self, queries: Sequence[Choose]) -> Answers:
        encoded = zip(queries, map(self.text.encode, queries), strict=True)
        pending = [
            Choosing(query, branches, truncated=prompt is not query.prompt) for query, (branches, prompt) in encoded
        ]
        start = self._start

        def work(batch: list[int]) -> Answers:
            states, mask = self._encode([pending[i].stem for i in batch])
            owners, rows, reads = list[int](), list[Ids](), []
            for n, i in enumerate(batch):
                for prefix in sorted(pending[i].prefixes, reverse=True):  # One that starts another shares its row.
                    if owners[-1:] != [n] or rows[-1][: len(start + prefix)] != start + prefix:
                        owners.append(n)
                        rows.append(start + prefix)
                    reads.append((i, prefix, (len(rows) - 1, len(start + prefix) - 1)))
            with self.reading([place for *_, place in reads]):
                logits = self._decode(states[owners], mask[owners], rows, use_cache=False).logits[0]
            answers = ((i, pending[i].read(prefix, row)) for (i, prefix, _), row in zip(reads, logits, strict=True))
            return ((i, answer) for i, answer in answers if answer)

        return self.in_batches([len(choosing.stem) for choosing in pending], work, scale=DECODER_SCALE // 2)

    def _score(self, queries: Sequence[Likelihood]) -> Answers:
        scorings = [Scoring(query, self.text) for query in queries]
        readers: dict[Ids, list[tuple[int, Ids]]] = {}
        for i, scoring in enumerate(scorings):
            if scoring.done:
                yield i, scoring.answer()
            for window in scoring.windows:
                readers.setdefault(window.context, []).append((i, window.targets))
        # A context with very many texts, as the empty one has, is taken a few texts at a time.
        jobs = [
            (context, rows[at : at + TEXTS_TOGETHER])
            for context, rows in readers.items()
            for at in range(0, len(rows), TEXTS_TOGETHER)
        ]
        start = self._start

        def work(batch: list[int]) -> Iterator[tuple[tuple[int, Ids], torch.Tensor]]:
            batch = sorted(batch, key=lambda job: -len(jobs[job][0]))
            states, mask = self._encode([jobs[job][0] for job in batch])
            owners = [n for n, job in enumerate(batch) for _ in jobs[job][1]]
            rows = [row for job in batch for row in jobs[job][1]]
            places = [(n, len(start) - 1 + at) for n, (_, targets) in enumerate(rows) for at in range(len(targets))]
            inputs = [start + targets[:-1] for _, targets in rows]
            with self.reading(places):
                logits = self._decode(states[owners], mask[owners], inputs, use_cache=False).logits[0]
            return zip(rows, logits.split([len(targets) for _, targets in rows]), strict=True)

        sizes = [len(context) + sum(len(targets) for _, targets in rows) for context, rows in jobs]
        for (i, targets), logits in self.in_batches(sizes, work):
            scorings[i].read(logits.float().log_softmax(1), targets)
            if scorings[i].done:
                yield i, scorings[i].answer()

    def _generate(self, queries: Sequence[Generate]) -> Answers:
        writings, ends = [Writing(query, self) for query in queries], end_tokens(self)

        def work(batch: list[int]) -> Answers:
            live = [writings[i] for i in batch]
            for writing in live:
                writing.restart()
            states, mask = self._encode([writing.ids for writing in live])
            rows, cache = [self._start] * len(live), None
            while True:
                output = self._decode(states, mask, rows, use_cache=True, **{self.cache_name: cache})
                rows, cache = (
                    [(token,) for token in advance(live, output.logits[:, -1], ends)],
                    getattr(output, self.cache_name),
                )
                kept = [n for n, writing in enumerate(live) if not writing.done]
                if not kept:
                    return ((i, writings[i].answer()) for i in batch)
                if len(kept) <= 0.75 * len(live):  # Dropping rows copies the cache, so it waits until it pays.
                    cache.batch_select_indices(torch.tensor(kept))
                    live, rows, states, mask = (
                        [live[n] for n in kept],
                        [rows[n] for n in kept],
                        states[kept],
                        mask[kept],
                    )

        return self.in_batches([len(writing.ids) for writing in writings], work, scale=DECODER_SCALE)

    def sample(self, lesson: Lesson) -> Sample:
        if isinstance(lesson.query, Likelihood):
            window = lesson_window(lesson, self.text)
            return Sample(window.context, window.targets)
        end = tuple(end_tokens(self)[:1]) if isinstance(lesson.query, Generate) else ()
        ids, _ = self.text.fitted(lesson.query.prompt, self.text.ids, len)
        return Sample(ids, self.text.answer_ids(target_text(lesson)) + end)

    def logits(self, samples: Sequence[Sample]) -> torch.Tensor:
        ids, mask = self.padded([sample.ids for sample in samples])
        start = self._start
        shifted, _ = self.padded([start + sample.targets[:-1] for sample in samples])
        with self.reading([(row, len(start) - 1 + i) for row, x in enumerate(samples) for i in range(len(x.targets))]):
            output = self.network(input_ids=ids, attention_mask=mask, decoder_input_ids=shifted, use_cache=False)
        logits: torch.Tensor = output.logits[0]
        return logits
