summary: "Spiliopoulou et al., section 6.3 and Figure 5: twins and semantic types"
grid: {task: [openpi, openpi-ood]}
slices: [semantic-type, twins]
runs:
  - prompter: k-attr
    model: google-t5/t5-base
    train: true
    options: {model: {epochs: 10, lr: 5e-5, label_smoothing: 0.1}}
small:
  runs:
    - prompter: k-attr
      model: google/flan-t5-small
      train: true
      options:
        prompter:
          wording: "Consider the following attributes: {attributes}. context: {last_step} What happens next to the {entity}?"
        model: {epochs: 1, max_steps: 1000, lr: 1e-3, negatives: 0.4, dropout: 0, mixed_precision: bf16}
        fit: {tune_on: held-out, hold_out: 0.02, tune_limit: 100}
