"""What each kind of causal model gains from shared prefixes, on four-shot prompts of ecb dev."""

from dataclasses import replace
from random import Random

from measuring import alone, verdict
from scoring import CASES, agreement, queries_of, through_bench

MODELS = ("openai-community/gpt2", "EleutherAI/gpt-neo-125m", "HuggingFaceTB/SmolLM2-135M-Instruct")

if __name__ == "__main__":
    queries = queries_of(replace(CASES["4-shot"], limit=80))
    drawn = Random(0).sample(range(len(queries)), 12)
    for name in MODELS:
        (shared, fast, _), _ = alone(through_bench, name, queries, {"chat": False})
        few = [queries[i] for i in drawn]
        (plain, slow, _), _ = alone(through_bench, name, few, {"chat": False, "share_prefixes": False})
        shared_rate = len(queries) / fast
        plain_rate = len(few) / slow
        print(f"{name}: {shared_rate:.1f} prompts/s, {plain_rate:.1f} in plain batches,", end=" ")
        print(agreement([shared[i] for i in drawn], plain))
        verdict("gain", shared_rate / plain_rate, at_least=1)
