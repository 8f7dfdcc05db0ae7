"""The same queries through lm-eval and llama.cpp. Loading the model is outside the timings, and tokenising inside."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bench_harness import Choose
from measuring import timed


def lm_eval(name: str, queries: Sequence[Any], batch_sizes: Sequence[int]) -> tuple[list[Any], float, int]:
    """The answers, the seconds at the best batch size, and that size."""
    import torch
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    model = HFLM(name, dtype="float32", device="cuda" if torch.cuda.is_available() else "cpu")
    if model.backend == "seq2seq":  # lm-eval 0.4.13 ties flan-t5's output layer to its embeddings, which ruins it.
        model._model = type(model.model).from_pretrained(name).to(model.device)

    def answer(part: Sequence[Any]) -> list[Any]:
        if isinstance(part[0], Choose):
            pairs = [(q.prompt.text, option.spellings[0]) for q in part for option in q.options]
            values = iter(model.loglikelihood([Instance("loglikelihood", {}, x, 0) for x in pairs], disable_tqdm=True))
            return [[next(values)[0] for _ in q.options] for q in part]
        asked = [(q.prompt.text, {"until": list(q.stop), "max_gen_toks": q.max_new_tokens}) for q in part]
        return model.generate_until([Instance("generate_until", {}, x, 0) for x in asked], disable_tqdm=True)

    answer(queries[:1])
    trials = []
    for model.batch_size_per_gpu in batch_sizes:
        trials.append((*timed(lambda: answer(queries)), model.batch_size))
    return min(trials, key=lambda trial: trial[1])


def llama_cpp(name: str, queries: Sequence[Choose]) -> tuple[list[list[float]], float]:
    """GPT-2 in fp32, given sorted prompts, each of which keeps what it shares with the one before."""
    import numpy as np
    import torch
    from llama_cpp import Llama
    from scipy.special import log_softmax

    from gpt2_gguf import convert

    with TemporaryDirectory() as folder:
        path, threads = str(convert(name, Path(folder, "model.gguf"))), torch.get_num_threads()
        model = Llama(path, n_ctx=1024, n_threads=threads, n_threads_batch=threads, use_mmap=False, verbose=False)

    def tokens(text: str) -> list[int]:
        return model.tokenize(text.encode(), add_bos=False)

    def answer(part: Sequence[Choose]) -> list[list[float]]:
        asked = []
        for i, query in enumerate(part):
            options = [tokens(option.spellings[0]) for option in query.options]
            asked.append((tokens(query.prompt.text), i, options))
        answers, held = {}, []
        for prompt, i, options in sorted(asked):
            answers[i] = [0.0] * len(options)
            for step in range(len(options[0])):  # The options differ in their last token alone.
                ids = prompt + options[0][:step]
                model.n_tokens = min(Llama.longest_token_prefix(held, ids), len(ids) - 1)
                model.eval(ids[model.n_tokens :])
                held, logprobs = (
                    ids,
                    log_softmax(np.ctypeslib.as_array(model._ctx.get_logits_ith(-1), [model.n_vocab()])),
                )
                answers[i] = [total + float(logprobs[x[step]]) for total, x in zip(answers[i], options, strict=True)]
        return [answers[i] for i in range(len(part))]

    answer(queries[:1])
    return timed(lambda: answer(queries))
