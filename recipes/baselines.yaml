summary: The baselines of openpi and ecb, on their test splits
runs:
  - task: openpi
    grid: {model: [majority, random, logreg]}
  - {task: openpi, model: logreg, model.features: fields, decision.at_least_one: true}
  - {task: openpi, prompter: k-attr}
  - {task: openpi-ood, model: random}
  - task: ecb
    grid: {model: [string-match, logreg, sieve, streamline, e2e-coref]}
