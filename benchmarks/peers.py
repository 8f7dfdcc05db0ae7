"""The same queries through other programs. Loading the model is outside the timings, and tokenising is inside."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bench_harness import Choose, Generate
from measuring import timed


@dataclass(frozen=True)
class Trial:
    """A program's answers to some queries, how long they took, and with which settings."""

    answers: list[Any]
    seconds: float
    settings: str = ""

    @property
    def rate(self) -> float:
        """Queries a second."""
        return len(self.answers) / self.seconds


def fastest(trials: Sequence[Trial]) -> Trial:
    """The trial with the best settings."""
    return min(trials, key=lambda trial: trial.seconds)


def lm_eval(name: str, queries: Sequence[Any], batch_sizes: Sequence[int]) -> Trial:
    """lm-eval's back end for transformers, at the best of some batch sizes."""
    import torch
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    model = HFLM(name, dtype="float32", device="cuda" if torch.cuda.is_available() else "cpu")
    if model.backend == "seq2seq":  # lm-eval 0.4.13 ties flan-t5's output layer to its embeddings, which ruins it.
        model._model = type(model.model).from_pretrained(name).to(model.device)

    def score(part: Sequence[Choose]) -> list[list[float]]:
        pairs = [(query.prompt.text, option.spellings[0]) for query in part for option in query.options]
        requests = [Instance("loglikelihood", {}, pair, 0) for pair in pairs]
        results = iter(model.loglikelihood(requests, disable_tqdm=True))
        return [[next(results)[0] for _ in query.options] for query in part]

    def write(part: Sequence[Generate]) -> list[str]:
        requests = []
        for query in part:
            settings = {"until": list(query.stop), "max_gen_toks": query.max_new_tokens}
            requests.append(Instance("generate_until", {}, (query.prompt.text, settings), 0))
        return model.generate_until(requests, disable_tqdm=True)

    answer = score if isinstance(queries[0], Choose) else write
    answer(queries[:1])
    trials = []
    for size in batch_sizes:
        model.batch_size_per_gpu = size
        answers, seconds = timed(lambda: answer(queries))
        trials.append(Trial(answers, seconds, f"batch size {size}"))
    return fastest(trials)


def ctranslate2(name: str, queries: Sequence[Generate], batch_sizes: Sequence[int]) -> Trial:
    """A sequence-to-sequence model in fp32, at its best batch size, with the cores on one batch or on one each."""
    import ctranslate2
    import torch
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name)
    cores = torch.get_num_threads()

    def write(translator: Any, part: Sequence[Generate], size: int) -> list[str]:
        encoded = tokenizer([query.prompt.text for query in part])["input_ids"]
        prompts = [tokenizer.convert_ids_to_tokens(ids) for ids in encoded]
        results = translator.translate_batch(
            prompts, max_batch_size=size, beam_size=1, min_decoding_length=0, max_decoding_length=part[0].max_new_tokens
        )
        written = [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]
        return [tokenizer.decode(ids, skip_special_tokens=True) for ids in written]

    trials = []
    with TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(name).convert(folder, force=True)
        for workers, threads in ((1, cores), (cores, 1)):
            translator = ctranslate2.Translator(
                folder, compute_type="float32", inter_threads=workers, intra_threads=threads
            )
            write(translator, queries[:workers], 1)
            for size in batch_sizes:
                answers, seconds = timed(lambda translator=translator, size=size: write(translator, queries, size))
                trials.append(Trial(answers, seconds, f"batch size {size}, inter_threads {workers}"))
    return fastest(trials)


def llama_cpp(name: str, queries: Sequence[Choose]) -> Trial:
    """GPT-2 in fp32, given sorted prompts, each of which keeps what it shares with the one before."""
    import numpy as np
    import torch
    from llama_cpp import Llama
    from scipy.special import log_softmax

    from gpt2_gguf import convert

    threads = torch.get_num_threads()
    with TemporaryDirectory() as folder:
        path = str(convert(name, Path(folder, "model.gguf")))
        model = Llama(path, n_ctx=1024, n_threads=threads, n_threads_batch=threads, use_mmap=False, verbose=False)
    held: list[int] = []

    def tokens(text: str) -> list[int]:
        return model.tokenize(text.encode(), add_bos=False)

    def logprobs_after(ids: list[int]) -> Any:
        model.n_tokens = min(Llama.longest_token_prefix(held, ids), len(ids) - 1)
        model.eval(ids[model.n_tokens :])
        held[:] = ids
        return log_softmax(np.ctypeslib.as_array(model._ctx.get_logits_ith(-1), [model.n_vocab()]))

    def score(part: Sequence[Choose]) -> list[list[float]]:
        prompts = [tokens(query.prompt.text) for query in part]
        answers: list[Any] = [None] * len(part)
        for i in sorted(range(len(part)), key=prompts.__getitem__):
            options = np.array([tokens(option.spellings[0]) for option in part[i].options])
            totals = np.zeros(len(options))
            for step in range(options.shape[1]):  # The options differ in their last token alone.
                logprobs = logprobs_after(prompts[i] + options[0, :step].tolist())
                totals += logprobs[options[:, step]]
            answers[i] = totals.tolist()
        return answers

    score(queries[:1])
    return Trial(*timed(lambda: score(queries)))
