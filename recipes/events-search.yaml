summary: "Spiliopoulou et al., A.2: the search for learning rate and label smoothing"
# The paper gives six rates from 1e-6 to 1e-3, and does not list them.
task: openpi
prompter: k-attr
model: google-t5/t5-base
train: true
options: {model: {epochs: 10}, fit: {tune_on: held-out}}
grid:
  model.lr: [1e-6, 1e-5, 3e-5, 5e-5, 1e-4, 1e-3]
  model.label_smoothing: [0, 0.1, 0.2]
choose: f1
small:
  name: MiniLM-L6 zero, 100 steps
  prompter: zero
  model: sentence-transformers/all-MiniLM-L6-v2
  options:
    prompter: {wording: "{entity}: {last_step}"}
    model: {epochs: 1, max_steps: 100, train_batch_size: 32, dropout: 0, mixed_precision: bf16}
    fit: {hold_out: 0.05}
  grid:
    model.lr: [5e-5, 3e-4]
    model.label_smoothing: [0, 0.1]
