summary: "Spiliopoulou et al., Table 2: OpenPI, in and out of domain"
# GPT-3 is retired, so an open instruction-tuned model stands in for it.
# The row of OpenPI's GPT-2 is `bench score openpi FILE --reader openpi`, on its released outputs.
grid: {task: [openpi, openpi-ood]}
runs:
  - {prompter: single-attr, model: FacebookAI/roberta-large}
  - {prompter: single-attr, model: google/flan-t5-xl, shots: 10, shots.method: nearest}
  - {prompter: all-attr, model: google/flan-t5-xl, shots: 10, shots.method: nearest, prompter.wording: question}
  - task: openpi
    prompter: zero
    model: FacebookAI/roberta-large
    options: {model: {epochs: 20, train_batch_size: 32, lr: 1e-5}, decision: {threshold: 0.5}}
  - prompter: single-attr
    model: FacebookAI/roberta-base
    train: true
    options: {model: {epochs: 6, lr: 1e-5, label_smoothing: 0.1}}
  - model: google-t5/t5-base
    train: true
    grid: {prompter: [single-attr, all-attr]}
    options: {model: {epochs: 8, lr: 5e-5, label_smoothing: 0.1}}
  - prompter: k-attr
    model: google-t5/t5-base
    train: true
    options: {model: {epochs: 10, lr: 5e-5, label_smoothing: 0.1}}
small:
  runs:
    - prompter: single-attr
      model: FacebookAI/roberta-base
      task: openpi
      limit: 150
      prompter.wording: "{last_step} The {attribute} of the {entity} is {blank}. "
    - prompter: single-attr
      model: FacebookAI/roberta-base
      task: openpi-ood
      prompter.wording: "{last_step} The {attribute} of the {entity} is {blank}. "
    - {task: openpi, limit: 150, prompter: all-attr, model: google/flan-t5-small, shots: 10, shots.method: nearest, prompter.wording: question}
    - {task: openpi-ood, prompter: all-attr, model: google/flan-t5-small, shots: 10, shots.method: nearest, prompter.wording: question}
    - name: MiniLM-L6 zero trained
      task: openpi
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
    - task: openpi-ood
      prompter: single-attr
      model: FacebookAI/roberta-base
      train: true
      options:
        prompter: {wording: "{last_step} The {attribute} of the {entity} is {blank}. "}
        model: {epochs: 1, max_steps: 1000, train_batch_size: 32, dropout: 0, mixed_precision: bf16}
        decision: {threshold: tune}
        fit: {tune_limit: 100}
    - prompter: all-attr
      model: google/flan-t5-small
      train: true
      options:
        prompter:
          wording: "Considering the following attributes: {attributes}. context: {last_step} What happens next to the {entity}?"
        model: {epochs: 1, max_steps: 300, lr: 1e-3, dropout: 0, mixed_precision: bf16}
        fit: {tune_on: held-out, hold_out: 0.02, tune_limit: 100}
    - prompter: k-attr
      model: google/flan-t5-small
      train: true
      options:
        prompter:
          wording: "Consider the following attributes: {attributes}. context: {last_step} What happens next to the {entity}?"
        model: {epochs: 1, max_steps: 1000, lr: 1e-3, negatives: 0.4, dropout: 0, mixed_precision: bf16}
        fit: {tune_on: held-out, hold_out: 0.02, tune_limit: 100}
    # k = 1 is the best on openpi-ood dev, by events-k. This reuses the checkpoint of the run above.
    - task: openpi-ood
      prompter: k-attr
      model: google/flan-t5-small
      train: true
      options:
        prompter:
          k: 1
          wording: "Consider the following attributes: {attributes}. context: {last_step} What happens next to the {entity}?"
        model: {epochs: 1, max_steps: 1000, lr: 1e-3, negatives: 0.4, dropout: 0, mixed_precision: bf16}
        fit: {tune_on: held-out, hold_out: 0.02, tune_limit: 100}
