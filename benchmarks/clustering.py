"""The peak memory of clustering one generated document of 5,000 mentions, with the fitting that a model needs."""

import argparse
import json
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from measuring import alone, verdict

MENTIONS = {"train": 200, "dev": 100, "test": 5_000}
MENTIONS_IN_A_SENTENCE = 4
SYLLABLES = ("al", "bre", "cor", "den", "el", "fay", "gil", "har", "is", "jon")


def document(name, mentions):
    """Sentences such as `Alcor told Denfay that she had met Alcor .`, whose cast changes slowly."""
    rng = Random(name)
    cast = [(first + second + third).title() for first in SYLLABLES for second in SYLLABLES for third in SYLLABLES]
    rng.shuffle(cast)
    sentences = []
    chains = {}
    for number in range(mentions // MENTIONS_IN_A_SENTENCE):
        speaker, listener, third = rng.sample(cast[number // 5 : number // 5 + 8], 3)
        pronoun = "she" if len(speaker) % 2 else "he"
        words = [speaker, rng.choice(["told", "warned"]), listener, "that", pronoun, "had", "met", third, "."]
        start = number * len(words)
        for at, person in ((0, speaker), (2, listener), (4, speaker), (7, third)):
            chains.setdefault(person, []).append([start + at, start + at])
        sentences.append(words)
    return {"doc_key": name, "sentences": sentences, "clusters": list(chains.values())}


def cluster(model, options):
    import bench_harness as bench

    with TemporaryDirectory() as name:
        folder = Path(name)
        for split, mentions in MENTIONS.items():
            (folder / f"{split}.jsonl").write_text(json.dumps(document(split, mentions)) + "\n")
        card = {"name": "book", "kind": "clusters", "data": {split: f"{split}.jsonl" for split in MENTIONS}}
        (folder / "book.yaml").write_text(json.dumps(card))
        return bench.run(folder / "book.yaml", model=model, options=options).metrics["conll_f1"].value


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["sieve", "pair-features"])
    parser.add_argument("--encoder", help="The encoder of the models that have one, in place of their default.")
    asked = parser.parse_args()
    for model in asked.models:
        options = {"model.encoder": asked.encoder} if asked.encoder and model != "sieve" else {}
        conll_f1, megabytes = alone(cluster, model, options)
        verdict(f"{model}, GB (CoNLL F1 {100 * conll_f1:.1f})", megabytes / 1000, at_most=4)
