format: 1
task: card.yaml
model: logreg
grid:
  model.ngrams: [1, 2]
