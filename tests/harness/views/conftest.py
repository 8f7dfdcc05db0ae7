import pytest

import bench_harness as bench
from support import write_card, write_lines


@pytest.fixture
def cluster_runs():
    """Twelve documents, scored against their gold, and against a response that merges the chains of six."""
    sentences = [["Ann", "'s", "dog", "barked", "."], ["She", "fed", "<b>it</b>", "."]]
    chains = [[[0, 0], [5, 5]], [[0, 2], [7, 7]]]
    gold = [{"doc_key": f"d{number}", "sentences": sentences, "clusters": chains} for number in range(12)]
    merged = [{**row, "clusters": [chains[0] + chains[1]]} for row in gold[:6]] + gold[6:]
    card = write_card(kind="clusters", data={"test": write_lines("gold.jsonl", gold)})
    files = {"gold": "gold.jsonl", "merged": write_lines("merged.jsonl", merged)}
    return [bench.score(card, file, reader="clusters", name=name) for name, file in files.items()]
