"""Masked LMs. An option's score is the sum over its tokens, all masked at once."""

from collections.abc import Iterator, Sequence

from transformers import AutoModelForMaskedLM

from bench_harness import Answer, Choose, Lesson
from bench_plugins.models.hf.engine import Answers, Engine, Sample, log_probabilities, summed, target_text
from bench_plugins.models.hf.text import Cloze


class Masked(Engine):
    auto = AutoModelForMaskedLM

    def answer(self, queries: Sequence[Choose]) -> Answers:
        encoded = list(map(self.text.encode, queries))
        # Spellings of the same length share a row.
        rows = [
            {c.ids: Sample(c.ids, c.hidden, c.start) for option in options for c in option} for options, _ in encoded
        ]

        def work(batch: list[int]) -> Iterator[tuple[int, Answer]]:
            samples = [sample for i in batch for sample in rows[i].values()]
            blocks = iter(self.logits(samples).split([len(sample.targets) for sample in samples]))
            for i in batch:
                logits, (options, prompt) = {ids: next(blocks) for ids in rows[i]}, encoded[i]

                def score(cloze: Cloze) -> float:
                    pairs = zip(logits[cloze.ids], cloze.hidden, strict=True)  # noqa: B023
                    return sum(log_probabilities(row, [token], queries[i])[0] for row, token in pairs)  # noqa: B023

                usage, truncated = {"prompt_tokens": len(options[0][0].ids)}, prompt is not queries[i].prompt
                yield (
                    i,
                    Answer(
                        logprobs=[summed(map(score, option)) for option in options], truncated=truncated, usage=usage
                    ),
                )

        return self.in_batches([sum(map(len, row)) for row in rows], work)

    def sample(self, lesson: Lesson) -> Sample:
        spelling = target_text(lesson)
        cloze, _ = self.text.fitted(
            lesson.query.prompt, lambda prompt: self.text.cloze(prompt, spelling), lambda c: len(c.ids)
        )
        return Sample(cloze.ids, cloze.hidden, cloze.start)
