summary: "Yang et al., Figures 3 to 5 as tables; `bench report` draws these and Figure 2"
task: ecb-paper
slices: [mention-type, entity-type, similarity]
runs:
  - {model: corenlp}
  - {model: streamline, model.encoder: FacebookAI/roberta-large}
  - {model: e2e-coref, model.encoder: SpanBERT/spanbert-large-cased}
  - prompter: qa
    shots: 4
    options: {prompter: {temperature: 0.7, repeats: 5, combine: vote}}
    grid: {model: [openai-community/gpt2, EleutherAI/gpt-neo-125m]}
small:
  runs:
    - grid: {model: [sieve, streamline]}
    - {model: e2e-coref, model.epochs: 3}
    - prompter: qa
      shots: 4
      grid: {model: [openai-community/gpt2, EleutherAI/gpt-neo-125m]}
