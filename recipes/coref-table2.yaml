summary: "Yang et al., Table 2: every system on the same pairs"
task: ecb-paper
runs:
  - grid: {model: [string-match, logreg, sieve, corenlp]}
  - {model: streamline, model.encoder: FacebookAI/roberta-large}
  - {model: e2e-coref, model.encoder: SpanBERT/spanbert-large-cased}
  - prompter: qa
    shots: 4
    options: {prompter: {temperature: 0.7, repeats: 5, combine: vote}}
    grid: {model: [openai-community/gpt2, EleutherAI/gpt-neo-125m]}
  - {task: wsc, prompter: qa, shots: 4, model: openai-community/gpt2, options: {prompter: {temperature: 0.7, repeats: 5, combine: vote}}}
small:
  # The vote is drawn from the same cached answers as the exact score, so it costs nothing more.
  runs:
    - grid: {model: [string-match, logreg, sieve, streamline, pair-features]}
    - {model: e2e-coref, model.epochs: 3}
    - prompter: qa
      shots: 4
      grid: {model: [openai-community/gpt2, EleutherAI/gpt-neo-125m]}
    - prompter: qa
      shots: 4
      options: {prompter: {repeats: 5, combine: vote}}
      grid: {model: [openai-community/gpt2, EleutherAI/gpt-neo-125m]}
    - {task: wsc, prompter: qa, shots: 4, model: openai-community/gpt2}
