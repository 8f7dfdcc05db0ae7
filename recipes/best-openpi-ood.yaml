summary: Our best on openpi-ood, which matches labels by meaning and always answers the top one (decision.at_least_one)
name: label-match with questions
task: openpi-ood
prompter: zero
model: label-match
options:
  prompter: {wording: "{entity}: {last_step}"}
  model:
    questions:
      FacebookAI/roberta-base: "{last_step} This changes the {blank} of the {entity}."
      google/flan-t5-base: "{last_step} What property of the {entity} changes?"
  decision: {threshold: 1, at_least_one: true}
