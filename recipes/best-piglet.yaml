summary: Our best on piglet, which is a support vector machine on the context and the entity, with a frozen encoder
name: entity-kernel
task: piglet
prompter: zero
model: entity-kernel
options:
  model: {encoder: sentence-transformers/all-MiniLM-L6-v2, loss: hinge, context_weight: 3}
  decision: {threshold: tune}
