"""Running a causal model over many sequences: through the trie where that is exact, and in plain batches elsewhere."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from random import Random

import torch

from bench_harness import log
from bench_plugins.models.hf.engine import Engine, Sample
from bench_plugins.models.hf.loading import is_out_of_memory
from bench_plugins.models.hf.tokens import Ids
from bench_plugins.models.hf.trie import Attention, Piece, Span, Trie

LONGEST_PROBE = 600
"""A window longer than this is too dear to probe, so prompts that pass it go the plain way."""

Reads = Iterator[tuple[int, torch.Tensor]]


class PrefixReader:
    """Gives the logits of sequences, and computes what they share once."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._attention = Attention.of(engine.network) if engine.options.share_prefixes else None

    @property
    def pack_size(self) -> int:
        """New nodes in a pass. Each attends over the whole pack, so a pack is smaller than a plain batch."""
        engine = self._engine
        if engine.options.batch_tokens:
            return engine.tokens
        packs_in_a_batch = 6 if engine.device.type == "cpu" else 16
        return max(1, engine.tokens // packs_in_a_batch)

    def new_trie(self) -> Trie:
        """An empty trie, for sequences no longer than `exact_up_to`."""
        assert self._attention
        return Trie(self._engine, self._attention)

    def recover(self, error: BaseException) -> Trie:
        """After an error in a pass, make packs smaller and start a new trie, or raise if that cannot help."""
        self._engine.shrink(error, self._engine.tokens if self.pack_size > 1 else 0)
        return self.new_trie()

    @cached_property
    def exact_up_to(self) -> int:
        """The longest sequence for the trie, once it has agreed with plain batches on a branching probe."""
        if self._attention is None:
            return 0
        limit = self._attention.exact_up_to
        window = self._attention.window or 0
        length = 24
        if window > LONGEST_PROBE:
            limit = min(limit, window)
        else:
            length += window
        if not self._agrees(min(length, self._engine.text.limit, limit)):
            log.info("shared prefixes are not exact for this model, so it runs in plain batches")
            return 0
        return limit

    def _agrees(self, length: int) -> bool:
        rng = Random(0)
        vocabulary = range(min(1000, len(self._engine.text.tokenizer)))
        trunk = tuple(rng.choices(vocabulary, k=length))
        twig = tuple(rng.choices(vocabulary, k=length))
        probe = sorted({trunk, trunk[: length // 2], trunk[:-3] + twig[:3], trunk[:2] + twig[: min(12, length - 2)]})
        try:
            shared = _in_order(self._ends_shared(probe))
            plain = _in_order(self._ends_plain(probe))
        except Exception as error:  # A network that cannot take a mask of its own fails in its own way.
            if is_out_of_memory(error):
                raise
            return False
        tolerance = 2e-4 if self._engine.network.dtype == torch.float32 else 0.05
        return bool((shared - plain).abs().mean() < tolerance * plain.std())

    def ends(self, sequences: Sequence[Ids]) -> Iterator[tuple[Ids, torch.Tensor]]:
        """The logits that follow each of some distinct sequences."""
        short = sorted(ids for ids in sequences if len(ids) <= self.exact_up_to)
        long = sorted(ids for ids in sequences if len(ids) > self.exact_up_to)
        if short:
            for i, logits in self._ends_shared(short):
                yield short[i], logits
        for i, logits in self._ends_plain(long):
            yield long[i], logits

    def _ends_shared(self, sequences: Sequence[Ids]) -> Reads:
        trie = self.new_trie()
        done = 0
        while done < len(sequences):
            try:
                with torch.inference_mode():
                    logits, _ = trie.grow(sequences, done, self.pack_size)
                    trie.prune(sequences[min(done + len(logits), len(sequences) - 1)])
            except (RuntimeError, MemoryError) as error:
                trie = self.recover(error)
                continue
            yield from enumerate(logits, done)
            done += len(logits)

    def _ends_plain(self, sequences: Sequence[Ids]) -> Reads:
        engine = self._engine
        rows: list[list[int]] = []  # A sequence that starts the next is read from that one's row.
        for i in reversed(range(len(sequences))):
            if not rows or sequences[rows[-1][0]][: len(sequences[i])] != sequences[i]:
                rows.append([])
            rows[-1].append(i)

        def work(batch: list[int]) -> Reads:
            ids, mask = engine.padded([sequences[rows[row][0]] for row in batch])
            reads = [(n, i) for n, row in enumerate(batch) for i in rows[row]]
            with engine.reading([(n, len(sequences[i]) - 1) for n, i in reads]):
                logits = engine.network(input_ids=ids, attention_mask=mask, use_cache=False).logits[0]
            return zip([i for _, i in reads], logits, strict=True)

        return engine.in_batches([len(sequences[row[0]]) for row in rows], work)

    def spans(self, spans: Sequence[Span]) -> Iterator[tuple[Span, Piece]]:
        """The logits of some distinct spans, in pieces."""
        short = sorted(span for span in spans if len(span.ids) <= self.exact_up_to)
        long = [span for span in spans if len(span.ids) > self.exact_up_to]
        if short:
            for piece in self._spans_shared(short):
                yield short[piece.span], piece
        for piece in self._spans_plain(long):
            yield long[piece.span], piece

    def _spans_shared(self, spans: Sequence[Span]) -> Iterator[Piece]:
        trie = self.new_trie()
        done = 0
        offset = 0
        while done < len(spans):
            try:
                with torch.inference_mode():
                    pieces = trie.grow_spans(spans, done, offset, self.pack_size)
                    last = pieces[-1]
                    reads = last.offset + len(last.logits)
                    is_whole = spans[last.span].first + reads == len(spans[last.span].ids)
                    following = last.span + 1 if is_whole else last.span
                    trie.prune(spans[min(following, len(spans) - 1)].ids)
            except (RuntimeError, MemoryError) as error:
                trie = self.recover(error)
                continue
            yield from (piece for piece in pieces if len(piece.logits))
            done = following
            offset = 0 if is_whole else reads

    def _spans_plain(self, spans: Sequence[Span]) -> Iterator[Piece]:
        def work(batch: list[int]) -> list[Piece]:
            # Only the number of a sample's targets matters here.
            samples = [Sample(spans[i].ids, spans[i].ids[spans[i].first :], spans[i].first) for i in batch]
            blocks = self._engine.logits(samples).split([len(sample.targets) for sample in samples])
            return [Piece(i, 0, block) for i, block in zip(batch, blocks, strict=True)]

        return self._engine.in_batches([len(span.ids) for span in spans], work)


def _in_order(reads: Reads) -> torch.Tensor:
    """The log-probabilities of some reads, a row for each sequence."""
    logits = dict(reads)
    return torch.stack([logits[i] for i in sorted(logits)]).float().log_softmax(1)
