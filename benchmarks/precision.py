"""How well GPT-2's log-odds in half precision agree with those in fp32, on zero-shot prompts of ecb dev."""

from dataclasses import replace
from random import Random

import numpy as np

from bench_harness import Context
from scoring import CASES, GPT2, queries_of

PROMPTS = 50


def log_odds(queries: list, dtype: str) -> np.ndarray:
    answers = dict(Context().model(GPT2, {"dtype": dtype}).answer(queries))
    return np.array([answers[i].logprobs[0] - answers[i].logprobs[1] for i in range(len(queries))])


def measure(*dtypes: str) -> None:
    queries = Random(0).sample(queries_of(replace(CASES["0-shot"], limit=None)), PROMPTS)
    exact = log_odds(queries, "float32")
    for dtype in dtypes:
        rounded = log_odds(queries, dtype)
        correlation = np.corrcoef(exact, rounded)[0, 1]
        print(f"{dtype}: correlation {correlation:.3f}, mean error {np.abs(exact - rounded).mean():.3f}")


if __name__ == "__main__":
    measure("bfloat16")
