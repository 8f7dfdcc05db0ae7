summary: Our best on propara, which is a CRF and a ranker of places on words and a frozen RoBERTa-base's states
name: grid-tagger + RoBERTa-base
task: propara
model: grid-tagger
options:
  model: {encoder: FacebookAI/roberta-base, action_penalty: 15}
