summary: LitBank's ten folds pooled into one score, as papers report it. Name another system with --model
task: litbank
model: same-lemma
grid: {task.fold: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
pool: [task.fold]
