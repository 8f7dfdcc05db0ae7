format: 1
name: chores
data: chores.csv
inputs: [context, entity]
label: change
group: room
labels:
  - {name: temperature, phrase: how hot it is}
  - location
  - cleanness
wording:
  k-attr: "Of {attributes}, what happens to the {entity}? {context}"
options:
  logreg: {model.c: 8}
