"""What each kind of causal model gains from shared prefixes, on four-shot prompts of ecb dev."""

from dataclasses import replace
from random import Random

from measuring import alone, verdict
from scoring import CASES, agreement, queries_of, through_bench

MODELS = ("openai-community/gpt2", "EleutherAI/gpt-neo-125m", "HuggingFaceTB/SmolLM2-135M-Instruct")

if __name__ == "__main__":
    queries = queries_of(replace(CASES["4-shot"], limit=80))
    drawn = Random(0).sample(range(len(queries)), 12)
    few = [queries[i] for i in drawn]
    for name in MODELS:
        (shared, _), _ = alone(through_bench, name, queries, {"chat": False})
        (plain, _), _ = alone(through_bench, name, few, {"chat": False, "share_prefixes": False})
        same = agreement([shared.answers[i] for i in drawn], plain.answers)
        print(f"{name}: {shared.rate:.1f} prompts/s, {plain.rate:.1f} in plain batches, {same}")
        verdict("gain", shared.rate / plain.rate, at_least=1)
