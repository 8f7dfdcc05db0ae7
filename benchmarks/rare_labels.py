"""How often the interval of macro F1 holds the true value, as labels get rarer.

Each simulated system gives the gold label with a chance of its own for each label, and otherwise guesses by the
labels' frequencies. The true macro F1 follows from those chances.
"""

import numpy as np

import bench_harness as bench
from bench_harness._stats.bootstrap import measure

TRIALS = 400
CASES = [(20, 1, 2000), (10, 1, 300), (100, 0, 1000), (50, 1, 1000), (50, 1, 300)]
"""The number of labels, the exponent of their Zipf distribution, and the number of examples."""


def true_macro_f1(shares: bench.Array, skill: bench.Array) -> float:
    hits = shares * (skill + (1 - skill) * shares)
    predicted = shares * (skill + (shares * (1 - skill)).sum())
    return float(np.mean(2 * hits / (predicted + shares)))


def sample(rng: np.random.Generator, shares: bench.Array, skill: bench.Array, size: int) -> bench.Outcomes:
    space = bench.LabelSpace(kind="one-of", labels=tuple(bench.Label(name=str(n)) for n in range(len(shares))))
    gold, guessed = rng.choice(len(shares), size=(2, size), p=shares)
    predicted = np.where(rng.random(size) < skill[gold], gold, guessed)
    examples = [
        bench.Example(id=str(n), group=str(n), inputs={}, space=space, labels=(str(label),))
        for n, label in enumerate(gold)
    ]
    predictions = [bench.Prediction(id=str(n), labels=(str(label),)) for n, label in enumerate(predicted)]
    return bench.Outcomes.of(examples, predictions)


def simulate(labels: int, exponent: int, size: int) -> None:
    rng = np.random.default_rng(0)
    metric = bench.Context().metric("macro-f1")
    shares = 1 / np.arange(1, labels + 1) ** exponent
    shares /= shares.sum()
    skill = rng.uniform(0.4, 0.8, labels)
    truth = true_macro_f1(shares, skill)
    trials = []
    for _ in range(TRIALS):
        outcomes = sample(rng, shares, skill, size)
        measured = measure(outcomes, [metric], resamples=500)
        f1 = measured.estimates["macro_f1"]
        assert f1.low is not None and f1.high is not None
        low, high = np.quantile(np.array(measured.resamples["macro_f1"]), [0.025, 0.975])
        has_caveat = bool(metric.caveats_for(outcomes))
        trials.append([f1.value - truth, f1.low <= truth <= f1.high, low <= truth <= high, has_caveat])
    error, held, held_unmoved, warned = np.mean(trials, axis=0)
    print(
        f"{labels} labels, exponent {exponent}, {size:,} examples: off by {100 * error:.1f} points; the interval holds "
        f"{held:.0%}, and unmoved {held_unmoved:.0%}; {warned:.0%} have the caveat"
    )


if __name__ == "__main__":
    for case in CASES:
        simulate(*case)
