"""Prompts a second through bench, lm-eval and llama.cpp, with the cache off. Needs the `peers` extra."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from random import Random
from typing import Any

import peers
from bench_harness import Choice, Choose, Context, Prompt, Registry
from bench_harness._api.data import take_groups
from bench_harness._engine.planning import make_plan
from bench_harness._engine.predicting import first_queries
from bench_harness._engine.request import make_request
from measuring import alone, timed, verdict

GPT2, FLAN = "openai-community/gpt2", "google/flan-t5-small"


@dataclass(frozen=True, kw_only=True)
class Case:
    task: str
    prompter: str
    model: str
    shots: int = 0
    limit: int | None = None
    sample: int
    """The random prompts that lm-eval is timed on."""
    batch_sizes: tuple[int, ...]
    target: float = 1


CASES = {
    "4-shot": Case(task="ecb", prompter="qa", model=GPT2, shots=4, sample=32, batch_sizes=(1, 4, 16), target=30),
    "0-shot": Case(task="ecb", prompter="qa", model=GPT2, limit=120, sample=64, batch_sizes=(1, 8, 32)),
    "single-attr": Case(
        task="openpi", prompter="single-attr", model=FLAN, limit=40, sample=256, batch_sizes=(8, 32, 64)
    ),
    "k-attr": Case(task="openpi", prompter="k-attr", model=FLAN, limit=32, sample=160, batch_sizes=(16, 32, 64)),
}


def queries_of(case: Case) -> list[Any]:
    """The run's queries on dev. An option keeps one spelling, and takes the prompt's final space as lm-eval does."""
    choices = {key: getattr(case, key) for key in ("task", "prompter", "model", "shots")}
    plan = make_plan(make_request(**choices, split="dev"), Registry())
    examples = take_groups(plan.data.read("dev"), case.limit)
    queries = [q for x in first_queries(examples, plan.prompter.value, plan.shot_picker(), 0) for q in x.queries]

    def alike(query: Choose) -> Choose:
        question = query.prompt.question.rstrip()
        gap = query.prompt.question[len(question) :]
        options = tuple(Choice(name=x.name, spellings=(gap + x.spellings[0],)) for x in query.options)
        return replace(query, prompt=replace(Prompt.of(question), shots=query.prompt.shots), options=options)

    return [alike(query) if isinstance(query, Choose) else query for query in queries]


def through_bench(name: str, queries: Sequence[Any], options: dict[str, Any]) -> tuple[list[Any], float, int]:
    """The answers, the seconds, and the floating-point operations of the linear layers."""
    model, operations = Context().model(name, options), []
    list(model.answer(queries[:1]))
    for module in next(iter(model._engines.values())).network.modules():
        if type(module).__name__ in ("Linear", "Conv1D"):
            module.register_forward_hook(
                lambda layer, _, out: operations.append(2 * layer.weight.numel() * out.numel() // out.shape[-1])
            )
    answers, seconds = timed(lambda: dict(model.answer(queries)))
    return [answers[i].logprobs or answers[i].text for i in range(len(queries))], seconds, sum(operations)


def matrix_rate() -> float:
    """The CPU's best rate of floating-point operations on one large product, by either of PyTorch's libraries."""
    import torch

    from bench_plugins.models.hf.kernels import use_fast_kernels

    plain, packed, rows = torch.nn.Linear(2048, 2048), torch.nn.Linear(2048, 2048), torch.randn(2048, 2048)
    use_fast_kernels(packed)
    with torch.inference_mode():
        return 2 * 2048**3 / min(timed(lambda layer=layer: layer(rows))[1] for layer in (plain, packed) * 10)


def agreement(ours: Sequence[Any], theirs: Sequence[Any]) -> str:
    pairs = list(zip(ours, theirs, strict=True))
    if isinstance(ours[0], str):
        return f"the same text for {sum(a.strip() == b.strip() for a, b in pairs)} of {len(pairs)}"
    return f"largest difference {max(abs(x - y) for a, b in pairs for x, y in zip(a, b, strict=True)):.1e}"


def measure(name: str, case: Case, *, on_cpu: bool = True) -> None:
    queries = queries_of(case)
    print(f"\n{name}: {case.model} on {len(queries):,} prompts of {case.task} dev")
    (ours, seconds, operations), memory = alone(
        through_bench, case.model, queries, {} if on_cpu else {"device": "cuda"}
    )
    rate = len(queries) / seconds
    print(f"bench: {rate:.1f} prompts/s, {memory:,.0f} MB, {operations / seconds / 1e9:.0f} GFLOP/s", flush=True)
    if on_cpu:
        print(f"share of the machine's matrix-multiply rate: {operations / seconds / alone(matrix_rate)[0]:.0%}")
    drawn = Random(0).sample(range(len(queries)), min(case.sample, len(queries)))
    (theirs, seconds, size), memory = alone(peers.lm_eval, case.model, [queries[i] for i in drawn], case.batch_sizes)
    same = agreement([ours[i] for i in drawn], theirs)
    print(f"lm-eval: {len(drawn) / seconds:.2f} prompts/s on {len(drawn)}, batch size {size}, {memory:,.0f} MB, {same}")
    verdict("times lm-eval", rate * seconds / len(drawn), at_least=case.target)
    if case.model == GPT2 and on_cpu and find_spec("llama_cpp"):
        (theirs, seconds), memory = alone(peers.llama_cpp, case.model, queries)
        print(f"llama.cpp: {len(queries) / seconds:.1f} prompts/s, {memory:,.0f} MB, {agreement(ours, theirs)}")
        verdict("times llama.cpp", rate * seconds / len(queries), at_least=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"Of {', '.join(CASES)}. All by default.")
    parser.add_argument("--limit", type=int, help="Take this many examples.")
    asked = parser.parse_args()
    for key in asked.cases or CASES:
        measure(key, replace(CASES[key], limit=asked.limit or CASES[key].limit))
