"""10,000 resamples of F1 on ecb-paper, beside calling scikit-learn for each."""

import numpy as np
from sklearn.metrics import f1_score

import bench_harness as bench
from bench_harness._stats.bootstrap import draw, measure, number_blocks
from measuring import alone, timed, verdict

RESAMPLES = 10_000
THROUGH_SKLEARN = 500


def compare() -> None:
    run = bench.run("ecb-paper", model="string-match")
    metric = bench.Context().metric("f1")
    examples = run.examples
    predictions = run.predictions
    ours, fast = timed(lambda: measure(bench.Outcomes.of(examples, predictions), [metric], resamples=RESAMPLES))
    gold = run.outcomes.gold[:, 0]
    predicted = run.outcomes.predicted[:, 0]
    block_of = number_blocks(frozenset(example.group for example in examples))
    blocks = np.array([block_of[example.group] for example in examples])
    draws = draw(int(blocks.max()) + 1, RESAMPLES)[:THROUGH_SKLEARN].astype(int)
    rows = [np.repeat(np.arange(len(gold)), counts[blocks]) for counts in draws]
    theirs, slow = timed(lambda: [f1_score(gold[taken], predicted[taken]) for taken in rows])
    slow *= RESAMPLES / THROUGH_SKLEARN
    gap = np.abs(np.array(theirs) - ours.resamples["f1"][:THROUGH_SKLEARN]).max()
    print(f"bench: {fast:.3f} s. scikit-learn: {slow:.1f} s, from {THROUGH_SKLEARN}. Largest difference {gap:.0e}")
    verdict("times scikit-learn", slow / fast, at_least=100)


if __name__ == "__main__":
    alone(compare)
