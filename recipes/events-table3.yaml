summary: "Spiliopoulou et al., Table 3 and Figures 3 and 6: rare attributes"
task: openpi
slices: [frequency, attribute]
runs:
  - prompter: zero
    model: FacebookAI/roberta-large
    options: {model: {epochs: 20, train_batch_size: 32, lr: 1e-5}, decision: {threshold: 0.5}}
  - prompter: single-attr
    model: FacebookAI/roberta-base
    train: true
    options: {model: {epochs: 6, lr: 1e-5, label_smoothing: 0.1}}
  - prompter: all-attr
    model: google-t5/t5-base
    train: true
    options: {model: {epochs: 8, lr: 5e-5, label_smoothing: 0.1}}
small:
  runs:
    - name: MiniLM-L6 zero trained
      prompter: zero
      model: sentence-transformers/all-MiniLM-L6-v2
      options: {model: {train_batch_size: 32, lr: 2e-4, mixed_precision: bf16}}
    - name: MiniLM-L6 single-attr trained
      prompter: single-attr
      model: sentence-transformers/all-MiniLM-L6-v2
      options:
        prompter: {wording: "{last_step} The {attribute} of the {entity} is {blank}. "}
        model: {epochs: 1, max_steps: 1200, train_batch_size: 32, dropout: 0, mixed_precision: bf16}
        decision: {threshold: tune}
        fit: {tune_limit: 200}
    - prompter: all-attr
      model: google/flan-t5-small
      train: true
      options:
        prompter:
          wording: "Considering the following attributes: {attributes}. context: {last_step} What happens next to the {entity}?"
        model: {epochs: 1, max_steps: 300, lr: 1e-3, dropout: 0, mixed_precision: bf16}
        fit: {tune_on: held-out, hold_out: 0.02, tune_limit: 100}
