summary: "Yang et al., Table 1: the share of valid answers, by shots"
task: ecb-paper
prompter: qa
model: openai-community/gpt2
options: {prompter: {temperature: 0.7, repeats: 5, combine: vote}}
grid: {shots: [0, 2, 4, 10]}
columns: [valid]
small:
  # 300 pairs of ecb span 14 documents, which is enough for intervals. Those of ecb-paper span 3.
  task: ecb
  split: dev
  limit: 300
