summary: Our best on openpi-ood, which matches labels by meaning and always answers the top one (decision.at_least_one)
name: label-match, top label
task: openpi-ood
prompter: zero
model: label-match
options:
  prompter: {wording: "{entity}: {last_step}"}
  decision: {threshold: 1, at_least_one: true}
