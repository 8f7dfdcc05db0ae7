summary: Our best on openpi, which is MiniLM-L12 on the entity and the last step, in an ensemble with logreg
name: MiniLM-L12 + logreg
task: openpi
prompter: zero
model: ensemble
options:
  prompter: {wording: "{entity}: {last_step} What happens to the {entity}?"}
  model:
    members:
      sentence-transformers/all-MiniLM-L12-v2: {epochs: 4, train_batch_size: 32, mixed_precision: bf16}
      logreg: {features: fields}
    weights: [2, 1]
