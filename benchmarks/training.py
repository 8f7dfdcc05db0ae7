"""Training examples a second through bench and through transformers' Trainer: one epoch of `zero` on openpi."""

from tempfile import TemporaryDirectory

import bench_harness as bench
from measuring import alone, verdict

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
EXAMPLES = 800
BATCH = 16


def through_bench(examples: int) -> float:
    options = {"model.epochs": 1, "model.train_batch_size": BATCH, "fit.limit": examples, "fit.tune_limit": 1}
    facts = bench.run("openpi", prompter="zero", model=MODEL, limit=1, options=options).record.training
    return facts["lessons"] / facts["step_seconds"]


def through_trainer(examples: int, sampling: str) -> float:
    import transformers as t

    names = bench.Context().task("openpi").card.space.names
    tokenizer = t.AutoTokenizer.from_pretrained(MODEL)
    rows = [
        {**tokenizer(line["prompt"], truncation=True), "labels": [float(name in line["target"]) for name in names]}
        for line in bench.prompts("openpi", prompter="zero", split="train", limit=examples)
    ]
    network = t.AutoModelForSequenceClassification.from_pretrained(
        MODEL, num_labels=len(names), problem_type="multi_label_classification"
    )
    with TemporaryDirectory() as folder:
        settings = {"per_device_train_batch_size": BATCH, "train_sampling_strategy": sampling, "save_strategy": "no"}
        arguments = t.TrainingArguments(folder, num_train_epochs=1, disable_tqdm=True, **settings)
        trainer = t.Trainer(network, arguments, train_dataset=rows, processing_class=tokenizer)
        trainer.remove_callback(t.PrinterCallback)
        return trainer.train().metrics["train_samples_per_second"]


def measure(examples: int) -> None:
    ours, memory = alone(through_bench, examples)
    print(f"bench: {ours:.1f} examples/s, {memory:,.0f} MB")
    for sampling in ("random", "group_by_length"):
        theirs, memory = alone(through_trainer, examples, sampling)
        print(f"Trainer, {sampling}: {theirs:.1f} examples/s, {memory:,.0f} MB")
        verdict("times Trainer", ours / theirs, at_least=1)


if __name__ == "__main__":
    measure(EXAMPLES)
