summary: "Spiliopoulou et al., Table 1: PiGLET"
task: piglet
slices: [attribute]
runs:
  - {model: majority}
  - {model: logreg}
  - prompter: zero
    model: FacebookAI/roberta-base
    options: {model: {epochs: 30, train_batch_size: 20, lr: 4e-5}}
  - prompter: all-attr
    model: google-t5/t5-base
    train: true
    options: {model: {epochs: 50, train_batch_size: 32, lr: 3e-5, label_smoothing: 0.1}}
small:
  runs:
    - {model: majority}
    - {model: logreg}
    - name: MiniLM-L6 zero trained
      prompter: zero
      model: sentence-transformers/all-MiniLM-L6-v2
      options:
        model: {epochs: 8, train_batch_size: 32, lr: 2e-4, dropout: 0, mixed_precision: bf16}
        fit: {tune_limit: 1400}
    - prompter: all-attr
      model: google/flan-t5-small
      train: true
      options:
        model: {epochs: 1, lr: 1e-3, dropout: 0, mixed_precision: bf16}
        fit: {tune_limit: 100}
