summary: Our best on openpi, which is an ensemble of two fine-tuned encoders, entity-kernel and logreg
name: MPNet + MiniLM-L12 + kernel + logreg
task: openpi
prompter: zero
model: ensemble
options:
  prompter: {wording: "{entity}: {last_step} What happens to the {entity}?"}
  model:
    members:
      sentence-transformers/all-mpnet-base-v2: {epochs: 2, train_batch_size: 32}
      sentence-transformers/all-MiniLM-L12-v2: {epochs: 4, train_batch_size: 32}
      entity-kernel: {}
      logreg: {features: fields}
    weights: [1, 1, 2, 1]
  decision: {threshold: tune}
