summary: "Spiliopoulou et al., A.2: RoBERTa-base against RoBERTa-large"
task: openpi
prompter: zero
options: {model: {epochs: 20, train_batch_size: 32, lr: 1e-5}, decision: {threshold: 0.5}}
grid: {model: [FacebookAI/roberta-base, FacebookAI/roberta-large]}
small:
  options:
    prompter: {wording: "{entity}: {last_step} What happens to the {entity}?"}
    model: {epochs: 4, lr: none, mixed_precision: bf16}
    decision: {threshold: tune}
  grid: {model: [sentence-transformers/all-MiniLM-L6-v2, sentence-transformers/all-MiniLM-L12-v2]}
