summary: "Yang et al., Table 1: the share of valid answers, by shots"
task: ecb-paper
prompter: qa
model: openai-community/gpt2
options: {prompter: {temperature: 0.7, repeats: 5, combine: vote}}
grid: {shots: [0, 2, 4, 10]}
columns: [valid]
small:
  limit: 300
  options: {prompter: {temperature: 1}}
