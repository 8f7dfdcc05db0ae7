summary: Our best on piglet, which is MiniLM-L6 in an ensemble with logreg
name: MiniLM-L6 + logreg
task: piglet
prompter: zero
model: ensemble
options:
  model:
    members:
      sentence-transformers/all-MiniLM-L6-v2: {epochs: 8, train_batch_size: 32, lr: 2e-4, dropout: 0, mixed_precision: bf16}
      logreg: {chain: true, c: 32, min_df: 5}
    weights: [4, 1]
  decision: {threshold: tune}
  fit: {tune_limit: 1400}
