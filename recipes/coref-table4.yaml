summary: "Yang et al., Table 4: the source of shots"
task: ecb-paper
prompter: qa
options: {prompter: {temperature: 0.7, repeats: 5, combine: vote}}
grid:
  model: [openai-community/gpt2, EleutherAI/gpt-neo-125m]
  shots: [2, 4, 10]
  shots.source: [simple/train, wsc/train, ecb/train]
average: [model, shots]
small:
  # 300 pairs of ecb span 14 documents, which is enough for intervals. Those of ecb-paper span 3.
  task: ecb
  split: dev
  limit: 300
